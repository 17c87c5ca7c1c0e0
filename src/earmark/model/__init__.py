"""The model and its file; training, calibration and thresholds."""
