"""Estimates, contrasts, multiplicity and dose–response curves. Nothing here knows of cells."""
