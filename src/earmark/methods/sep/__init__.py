"""Lei and Mak's scream detector."""
