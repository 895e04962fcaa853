"""Counts and seeds, as people pass them to the public functions."""

from numbers import Real
from typing import Any

import numpy as np

Seed = int | np.random.Generator | None


def whole(value: Any, name: str, least: int = 1) -> int:
    """A count, which may be written as 1e4."""
    if not isinstance(value, Real) or not float(value).is_integer() or float(value) < least:
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def as_seed(seed: Seed) -> int:
    """A number as it is; otherwise one drawn from the generator or, for None, afresh."""
    if isinstance(seed, Real):
        return whole(seed, "seed", 0)
    return int(np.random.default_rng(seed).integers(2**62))
