"""Front speeds over a window that the wells share.

Real fronts lag and then slow down, so slopes over different times cannot be compared.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellabc.statistics.estimates import Floats

# A time t between images at a and b is interpolated if (t - a)(b - t) is under this fraction of t².
# The error is then under 2% for a front whose speed doubles or halves in that time.
INTERPOLATION_TOLERANCE = 0.03
# A well's series is extrapolated back to the start by at most this fraction of the window.
MAX_EXTRAPOLATION = 0.05
# The window shrinks to include every well, but to no less than this fraction of the longest possible one.
MIN_WINDOW_FRACTION = 2 / 3
# Clock times that differ from well to well give far more candidates than are worth trying.
MAX_CANDIDATES = 500


class Front(NamedTuple):
    """One well's front, at two or more times.

    cell: the same for replicates, that is for the wells of one condition and batch.
    closed_at_h: the first image in which its gap was closed, or infinity.
    is_outlier: it was far narrower than its replicates or closed far sooner, so it does not end the window.
    """

    cell: Hashable
    times_h: Floats
    positions_um: Floats
    closed_at_h: float = np.inf
    is_outlier: bool = False

    @property
    def limit_h(self) -> float:
        """The latest end of a window. A gap that had closed by its second image still gives a bound."""
        open_times_h = self.times_h[self.times_h < self.closed_at_h]
        return max(open_times_h[-1], self.times_h[1])

    def is_timed_at(self, times_h: Floats) -> NDArray[np.bool_]:
        """Return whether the gap may have been open at `times_h`, or they are no later than its bound."""
        return (times_h < self.closed_at_h) | (times_h <= self.times_h[1])


class Speed(NamedTuple):
    """`is_compared` is false for a well that misses its replicates' window, and so has one of its own."""

    um_per_h: float
    start_h: float
    end_h: float
    is_lower_bound: bool
    is_compared: bool


def measure_speeds(fronts: Sequence[Front], max_end_h: float = np.inf) -> list[Speed]:
    """Return each front's slope over the window of its cell, which is the same for all where times allow."""
    speeds: dict[int, Speed] = {}
    remaining = list(range(len(fronts)))
    while remaining and (window := _select_window([fronts[index] for index in remaining], max_end_h)):
        times_h, is_covered, cells = window
        for index in np.compress(is_covered, remaining):
            speeds[index] = _fit_speed(fronts[index], times_h, is_compared=True)
        remaining = [index for index in remaining if fronts[index].cell not in cells]
    return [
        speeds.get(index)
        or _fit_speed(front, front.times_h[front.times_h <= front.limit_h], is_compared=False)
        for index, front in enumerate(fronts)
    ]


def _select_window(
    fronts: Sequence[Front], max_end_h: float
) -> tuple[Floats, NDArray[np.bool_], set[Hashable]] | None:
    """Return the times of the window that serves the most cells, the fronts that span it, and those cells."""
    start_h = Counter(sorted(front.times_h[0] for front in fronts)).most_common(1)[0][0]
    candidates = np.unique(np.concatenate([front.times_h for front in fronts]))
    candidates = candidates[(candidates > start_h) & (candidates <= max_end_h)]
    # To leave out the wells that closed would be to leave out the fastest.
    for front in fronts:
        if not front.is_outlier and front.closed_at_h > start_h:
            candidates = candidates[front.is_timed_at(candidates)]
    if not len(candidates):
        return None
    candidates = candidates[::-1][:: len(candidates) // MAX_CANDIDATES + 1][::-1]
    is_covered = np.array([_find_covered_ends(front, start_h, candidates) for front in fronts])

    cells = list(dict.fromkeys(front.cell for front in fronts))
    cell_indices = {cell: index for index, cell in enumerate(cells)}
    cell_of_front = np.array([cell_indices[front.cell] for front in fronts])
    covered_counts, sizes = np.zeros((len(cells), len(candidates))), np.bincount(cell_of_front)[:, None]
    np.add.at(covered_counts, cell_of_front, is_covered)
    # A cell is served if it keeps half of its wells, and two if it has them.
    is_served = covered_counts >= np.maximum(sizes / 2, np.minimum(sizes, 2))
    if not is_served.any():
        is_served = covered_counts > 0
    if not is_served.any():
        return None
    best = np.flatnonzero(is_served.sum(axis=0) == is_served.sum(axis=0).max())
    best = best[candidates[best] - start_h >= MIN_WINDOW_FRACTION * (candidates[best[-1]] - start_h)]
    end = max(best, key=lambda index: (is_covered[:, index].sum(), index))
    served = is_served[:, end]
    is_shared = is_served[served, : end + 1].all(axis=0)
    return (
        np.append(start_h, candidates[: end + 1][is_shared]),
        is_covered[:, end] & served[cell_of_front],
        {cells[index] for index in np.flatnonzero(served)},
    )


def _find_covered_ends(front: Front, start_h: float, ends_h: Floats) -> NDArray[np.bool_]:
    """Return whether `front` is open and imaged from `start_h` to each of `ends_h`."""
    times_h, durations_h = front.times_h, ends_h - start_h

    def measure_interpolation(at_h: Floats | float) -> Floats:
        after = np.searchsorted(times_h, at_h).clip(1, len(times_h) - 1)
        return (at_h - times_h[after - 1]) * (times_h[after] - at_h)

    interpolation = np.maximum(measure_interpolation(start_h), measure_interpolation(ends_h))
    return (
        (times_h[0] - start_h <= MAX_EXTRAPOLATION * durations_h)
        & (ends_h <= front.limit_h)
        & (interpolation <= INTERPOLATION_TOLERANCE * durations_h**2)
    )


def _fit_speed(front: Front, times_h: Floats, is_compared: bool) -> Speed:
    positions_um = np.interp(times_h, front.times_h, front.positions_um)
    first_speed = np.diff(front.positions_um[:2])[0] / np.diff(front.times_h[:2])[0]
    positions_um += first_speed * np.minimum(times_h - front.times_h[0], 0)
    centered_h = times_h - times_h.mean()
    slope = centered_h @ (positions_um - positions_um[0]) / (centered_h @ centered_h)
    return Speed(slope, times_h[0], times_h[-1], front.closed_at_h <= front.times_h[1], is_compared)
