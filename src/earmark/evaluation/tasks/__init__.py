"""What an experiment measures: labels of clips, or events in time."""
