"""earmark's own classifier, for noise unseen in training."""
