"""Listening to live sources for ever, and telling people what is heard."""
