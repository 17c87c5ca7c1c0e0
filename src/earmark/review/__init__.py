"""The page on which people check a search's events, and give the verdicts that retrain it."""
