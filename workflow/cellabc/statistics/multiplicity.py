"""Simultaneous inference for a family of contrasts.

Each contrast's own p-value is taken as a normal score. Contrasts that share a reference are equicorrelated,
as in Dunnett's test. Those that do not are multiplied as if independent, which is conservative (Šidák 1967).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, roots_hermitenorm

from cellabc.statistics.estimates import Floats

NODES, NODE_WEIGHTS = roots_hermitenorm(64)
# The quadrature loses accuracy above this; a lower correlation errs towards wider intervals.
MAX_CORRELATION = 0.9


class ContrastSet(NamedTuple):
    """The contrasts that share one reference, with the correlation between their errors."""

    size: int
    correlation: float


def adjust_p_values(p_values: ArrayLike, family: Sequence[ContrastSet]) -> Floats:
    """Return the probability that any null contrast of `family` has a p-value as small as each of these."""
    p_values = np.asarray(p_values, float)
    scores, log_probability = -ndtri(p_values / 2)[..., None], np.zeros(p_values.shape)
    for size, correlation in family:
        correlation = min(correlation, MAX_CORRELATION) * (size > 1)
        shared, scale = np.sqrt(correlation) * NODES, np.sqrt(1 - correlation)
        tails = ndtr((shared - scores) / scale) + ndtr((-shared - scores) / scale)
        with np.errstate(divide="ignore"):
            exceeds = -np.expm1(size * np.log1p(-np.minimum(tails, 1))) @ NODE_WEIGHTS / NODE_WEIGHTS.sum()
            log_probability += np.log1p(-np.minimum(exceeds, 1))
    return np.maximum(-np.expm1(log_probability), p_values)


def find_pointwise_level(confidence_level: float, family: Sequence[ContrastSet]) -> float:
    """Return the level at which the intervals of `family` hold jointly with `confidence_level`."""
    error_rate, contrast_count = 1 - confidence_level, sum(size for size, _ in family)
    if contrast_count < 2:
        return confidence_level
    return 1 - brentq(
        lambda p_value: adjust_p_values(p_value, family) - error_rate,
        error_rate / contrast_count / 2,
        error_rate,
        xtol=1e-15,
    )
