"""What the rules look up: each job's inputs and settings, from the plan and the layout."""
