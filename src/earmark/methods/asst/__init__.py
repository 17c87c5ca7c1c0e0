"""Ng et al.'s home-sound recogniser."""
