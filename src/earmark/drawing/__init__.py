"""Figures, spectrograms and sounds for pages."""
