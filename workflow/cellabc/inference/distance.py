"""Distances between simulated and observed summaries."""

from collections.abc import Callable

import numpy as np

from cellabc.inference.arrays import Floats, spread, whitener

Distance = Callable[[Floats, Floats], Floats]


def mahalanobis(covariance: Floats) -> Distance:
    """ρ = dᵀ W⁻¹ d."""
    axes = whitener(covariance)
    return lambda summaries, observed: (((summaries - observed) @ axes) ** 2).sum(axis=1)


class ScaledEuclidean:
    """Each summary counts in units of its spread in the first simulations that it sees."""

    scale: Floats | None = None

    def __call__(self, summaries: Floats, observed: Floats) -> Floats:
        finite = summaries[np.isfinite(summaries).all(axis=1)]
        if self.scale is None:
            if len(finite) < 2:
                return np.full(len(summaries), np.inf)
            # The median deviation resists heavy tails, but is zero for a summary that seldom varies.
            deviation = 1.4826 * np.median(np.abs(finite - np.median(finite, axis=0)), axis=0)
            self.scale = np.where(deviation > 0, deviation, spread(finite))
        return np.linalg.norm((summaries - observed) / self.scale, axis=1)
