"""`robust`, with a pretrained encoder beside its descriptor."""
