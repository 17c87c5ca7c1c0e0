"""One experiment: its design, fold models, outputs and metrics."""
