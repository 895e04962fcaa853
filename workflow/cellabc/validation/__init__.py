"""The synthetic example, calibration, and the papers' studies of their own methods."""
