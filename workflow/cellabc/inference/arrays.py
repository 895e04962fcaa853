"""Weighted moments, whitening and the normal distribution, shared by the stages of inference."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))


def moments(values: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The mean and covariance of the rows."""
    covariance = np.cov(values, rowvar=False, aweights=weights, ddof=0)
    return np.average(values, axis=0, weights=weights), np.atleast_2d(covariance)


def quantiles(values: Floats, weights: Floats, levels: list[float]) -> Floats:
    order = np.argsort(values)
    mass = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    return np.interp(levels, mass, values[order])


def spread(values: Floats) -> Floats:
    """Each column's standard deviation, or 1 where it is constant: a safe divisor."""
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)


def whitener(covariance: Floats) -> Floats:
    """A matrix A such that |d A|² = dᵀ C⁻¹ d. Directions in which nothing varies are left out."""
    scale = np.sqrt(np.diag(covariance))
    scale = np.where(scale > 0, scale, np.inf)
    variances, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = variances > 1e-10
    return axes[:, kept] / np.sqrt(variances[kept]) / scale[:, None]


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between each row of `first` and each row of `second`; both should be centred near 0."""
    return (first**2).sum(axis=1)[:, None] - 2 * first @ second.T + (second**2).sum(axis=1)


class Normal(NamedTuple):
    centre: Floats
    covariance: Floats

    @property
    def sds(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def reach(self) -> float:
        """The radius of the ellipsoid that holds about 99.9% of the mass."""
        return float(np.sqrt(len(self.centre)) + 2.3)

    def standard(self, points: Floats) -> Floats:
        return (points - self.centre) / self.sds

    def radius(self, points: Floats) -> Floats:
        white = np.linalg.inv(np.linalg.cholesky(self.covariance)) @ (points - self.centre).T
        return np.sqrt(np.einsum("i...,i...", white, white))

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Return `points` standardised and moved to within `reach`, and by what fraction each lay beyond."""
        stretch = np.maximum(self.radius(points) / self.reach, 1)
        return self.standard(points) / stretch[:, None], stretch - 1

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return (
            self.centre
            + rng.standard_normal((count, len(self.centre))) @ np.linalg.cholesky(self.covariance).T
        )
