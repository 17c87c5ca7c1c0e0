"""Classifiers of clips. A method of several parts has a folder."""
