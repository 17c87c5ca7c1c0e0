"""earmark's own classifier, for noise that training never heard."""
