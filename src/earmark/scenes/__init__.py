"""Noise, rooms, augmentation, and scenes mixed from them."""
