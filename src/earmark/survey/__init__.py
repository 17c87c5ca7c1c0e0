"""Surveys: many recordings searched in batches, and counted by site and day."""
