"""Classifiers of clips, one folder each."""
