"""Observed cells on the lattice, and the count and isolated share of each region."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellabc.errors import InputError
from cellabc.inputs.geometry import Barrier
from cellabc.inputs.room import by_region, region_faults

Floats = NDArray[np.float64]


def place_cells(sites: Floats, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """A site for each of the (n, 2) rows and columns: its own or, if that is taken, the nearest free one."""
    if len(sites) > shape[0] * shape[1]:
        raise ValueError(f"{len(sites)} cells do not fit on {shape[0] * shape[1]} sites")
    sites = np.clip(np.reshape(sites, (-1, 2)), -0.5, np.subtract(shape, 0.5 + 1e-9))
    nearest = np.floor(sites + 0.5).astype(np.int64)
    # The cell nearest to a site's middle keeps it, so the order of the rows changes nothing.
    order = np.lexsort((sites[:, 1], sites[:, 0], np.hypot(*(sites - nearest).T)))
    _, keepers = np.unique(np.ravel_multi_index(tuple(nearest[order].T), shape), return_index=True)
    occupied = np.zeros(shape, bool)
    occupied[tuple(nearest.T)] = True
    for cell in np.delete(order, keepers):
        occupied[_nearest_free(occupied, sites[cell], nearest[cell])] = True
    return occupied


def _nearest_free(occupied: NDArray[np.bool_], point: Floats, site: NDArray[np.int64]) -> tuple[int, int]:
    reach = 2
    while True:
        top, left = np.maximum(site - reach, 0)
        free = np.argwhere(~occupied[top : site[0] + reach + 1, left : site[1] + reach + 1]) + (top, left)  # noqa: RUF005
        distances = np.hypot(*(free - point).T)
        if distances.min(initial=np.inf) <= reach:
            return tuple(free[distances.argmin()])
        reach *= 2


def region_summaries(
    occupied: NDArray[np.bool_], rectangles: NDArray[np.int64], owners: NDArray[np.int64] | None = None
) -> tuple[Floats, Floats]:
    """Each region's cells, and the share of them with no neighbour (0 for an empty region).

    Each rectangle is a region, unless `owners` gives the number of the region of which it is a part.
    """
    counts, isolated = _count(occupied.view(np.uint8), rectangles)
    if owners is not None:
        counts, isolated = (np.bincount(owners, each).astype(float) for each in (counts, isolated))
    return counts, isolated / np.maximum(counts, 1)


def transect_summaries(positions_um: Floats, barrier: Barrier) -> tuple[Floats, Floats]:
    """`region_summaries` of the cells at (n, 2) positions x, y from the colony's centre."""
    regions = list(by_region(positions_um, barrier))
    if faults := list(region_faults([int(inside.sum()) for _, inside in regions], barrier)):
        raise InputError(*faults)
    counts, shares = np.zeros((2, len(regions)))
    for index, (local, inside) in enumerate(regions):
        height, width = barrier.regions[index, 2:]
        # Cells just outside are neighbours, but none may be pushed across the border into the count.
        near = ((local >= -1.5) & (local < (height + 0.5, width + 0.5))).all(axis=1) & ~inside
        occupied = np.pad(place_cells(local[inside], (height, width)), 1)
        occupied[tuple(np.floor(local[near] + 1.5).astype(int).T)] = True
        (counts[index],), (shares[index],) = region_summaries(occupied, np.array([[1, 1, height, width]]))
    return counts, shares


@njit(cache=True, nogil=True)
def _count(cells: NDArray[np.uint8], regions: NDArray[np.int64]) -> tuple[Floats, Floats]:
    counts, isolated = np.zeros(len(regions)), np.zeros(len(regions))
    last_row, last_column = cells.shape[0] - 1, cells.shape[1] - 1
    for index in range(len(regions)):
        top, left, height, width = regions[index]
        total = alone = 0
        first, stop = max(left, 0), min(left + width, last_column + 1)
        for row in range(max(top, 0), min(top + height, last_row + 1)):
            # A neighbour beyond the border reads the cell itself, times 0.
            above, has_above = np.uint64(max(row - 1, 0)), row > 0
            below, has_below = np.uint64(min(row + 1, last_row)), row < last_row
            row_index = np.uint64(row)
            for column in range(first, stop):
                around = (
                    cells[above, np.uint64(column)] & has_above | cells[below, np.uint64(column)] & has_below
                )
                around |= cells[row_index, np.uint64(max(column - 1, 0))] & (column > 0)
                around |= cells[row_index, np.uint64(min(column + 1, last_column))] & (column < last_column)
                total += cells[row_index, np.uint64(column)]
                alone += cells[row_index, np.uint64(column)] > around
        counts[index], isolated[index] = total, alone
    return counts, isolated
