"""The time steps of the lattice and the sheet, and how active the cells are in each."""

from math import ceil

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Steps of this length understate a rate of division by under 1%.
MAX_STEP_H = 0.25
# The rows of `compute_active_hours`.
MOVEMENT, DIVISION, ELAPSED = range(3)
# Its arguments: from_h, to_h, lag_h and delay_h.
type Timing = tuple[float, float, float, float]


@njit(cache=True, nogil=True)
def compute_active_hours(from_h: float, to_h: float, lag_h: float, delay_h: float) -> NDArray[np.float64]:
    """Return (3, steps): the integrals of 1 − exp(−t / `lag_h`) over equal steps, and the steps' length.

    For movement t counts from 0, and for division from `delay_h`.
    """
    step_count = ceil((to_h - from_h) / MAX_STEP_H)
    hours = np.full((3, step_count), (to_h - from_h) / step_count)
    for row, start_h in ((MOVEMENT, 0.0), (DIVISION, delay_h)):
        times = np.maximum(np.linspace(from_h, to_h, step_count + 1) - start_h, 0)
        if lag_h:
            times += lag_h * np.exp(times / -lag_h)
        hours[row] = np.maximum(times[1:] - times[:-1], 0)
    return hours
