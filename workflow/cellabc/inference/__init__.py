"""Approximate Bayesian computation for any simulator. Knows nothing of cells."""
