"""Priors and proposals: anything that samples and gives a log density, up to a constant."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from cellabc.inference.arrays import Floats


class Prior(Protocol):
    names: tuple[str, ...]
    bounds: Floats  # (parameters, 2)

    def sample(self, count: int, rng: np.random.Generator) -> Floats: ...

    def log_density(self, theta: Floats) -> Floats: ...


class Independent:
    """A frozen scipy.stats distribution for each parameter."""

    def __init__(self, distributions: Mapping[str, Any]) -> None:
        for name, part in distributions.items():
            if not all(hasattr(part, method) for method in ("rvs", "logpdf", "support")):
                raise ValueError(
                    f"the prior of {name!r} must be a frozen, continuous scipy.stats distribution, not "
                    f"{part!r}. For a range from low to high, write stats.uniform(low, high - low)"
                )
        self.names = tuple(distributions)
        self.parts = list(distributions.values())
        self.bounds = np.array([part.support() for part in self.parts], float)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return np.column_stack([part.rvs(size=count, random_state=rng) for part in self.parts])

    def log_density(self, theta: Floats) -> Floats:
        return np.sum([part.logpdf(column) for part, column in zip(self.parts, theta.T, strict=True)], axis=0)


class Uniform:
    def __init__(self, ranges: Mapping[str, tuple[float, float]]) -> None:
        self.names, self.bounds = tuple(ranges), np.array(list(ranges.values()), float)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(self.bounds[:, 0], self.bounds[:, 1], (count, len(self.names)))

    def log_density(self, theta: Floats) -> Floats:
        return np.where(((theta >= self.bounds[:, 0]) & (theta <= self.bounds[:, 1])).all(axis=1), 0, -np.inf)


def as_prior(prior: Prior | Mapping[str, Any]) -> Prior:
    if not (prior if isinstance(prior, Mapping) else hasattr(prior, "log_density")):
        raise ValueError(
            f"the prior must name each parameter, as in {{'a': stats.norm(0, 1)}}, not {prior!r}"
        )
    return Independent(prior) if isinstance(prior, Mapping) else prior
