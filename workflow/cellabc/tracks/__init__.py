"""Cell tracks and the biased persistent walk of Jones et al. (2015)."""
