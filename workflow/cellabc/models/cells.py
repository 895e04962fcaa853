"""The state of the flexible lattice, and the width of its sites as the cells' positions show it."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from cellabc.inputs.profiles import Profile
from cellabc.models.activity import Timing, compute_active_hours
from cellabc.models.density import GRID_UM, Floats, Tally, in_strips
from cellabc.models.walk import Lattice

# The area that an adherent cell keeps to itself, in µm²: its usual value and sd, and its least.
USUAL_AREA, AREA_SD, LEAST_AREA = 400, 200, 100
KERNELS_UM = (10, 15, 20, 25)


class Cells(Lattice):
    """It takes over a lattice, of which `margin` rows at each end are out of view."""

    # The power to which a colony's isolated shares are raised; see CLUMPING in flexible.py.
    clumping = 1.0

    def __init__(self, lattice: Lattice, spacing_um: float, is_radial: bool, margin: int = 0) -> None:
        self.sites, self.positions, self.cells = lattice.sites, lattice.positions, lattice.cells
        self.spacing_um, self.is_radial, self.margin, self.tally = spacing_um, is_radial, margin, Tally()

    @property
    def occupied(self) -> NDArray[np.bool_]:
        whole = super().occupied
        return whole[self.margin : len(whole) - self.margin]

    def profile(self) -> Profile:
        """What is in view."""
        if not self.is_radial:
            return row_profile(self.occupied, self.spacing_um)
        rings, sites = _rings(len(self.occupied), self.spacing_um)
        cells = np.bincount(rings[self.positions[: self.cells]], minlength=len(sites))[: len(sites)]
        return Profile(np.arange(len(sites) + 1.0) * GRID_UM, cells / sites * (1000 / self.spacing_um) ** 2)

    def advance_state(
        self, timing: Timing, diffusivity: float, *rates: float, rng: np.random.Generator
    ) -> None:
        """Advance at `diffusivity` (µm²/h) and the adhesion, rate, crowding and loss of `advance_freely`."""
        adhesion, rate, crowding, loss = rates
        hours, hops = compute_active_hours(*map(float, timing)), 4 * diffusivity / self.spacing_um**2
        growth, attempts, divisions = self.advance_freely(
            hours, hops, adhesion, rate, crowding, loss, self.margin, rng
        )
        self.tally.growth += growth
        self.tally.attempts += attempts
        self.tally.divisions += divisions


def row_profile(occupied: NDArray[np.bool_], spacing_um: float) -> Profile:
    edges = np.arange(len(occupied) + 1.0) * spacing_um
    return in_strips(Profile(edges, occupied.mean(axis=1) * (1000 / spacing_um) ** 2), GRID_UM)


@cache
def _rings(side: int, spacing_um: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The ring of each address, and the sites in each of the rings that the well holds whole."""
    rows, columns = np.ogrid[:side, -1 : side + 1]
    rings = (np.hypot(rows - side // 2, columns - side // 2) * spacing_um // GRID_UM).astype(np.intp).ravel()
    return rings, np.maximum(np.bincount(rings)[: max(2, int(side // 2 * spacing_um // GRID_UM))], 1)


def cell_width_um(times: Iterable[Sequence[Floats]], along_um: float) -> float:
    """From each time's fields of (n, 2) positions across and along a scratch.

    Around a cell, an area of about its own is short of other cells. Clumping hides some of it, so the
    distance and the time that show most clearly are taken.
    """
    found = [_excluded_area(fields, along_um, sd) for fields in times for sd in KERNELS_UM]
    area, error = max(found, key=lambda each: each[0] - 2 * each[1], default=(0, np.inf))
    weight = 1 / (1 + (error / AREA_SD) ** 2)
    return float(np.sqrt(max(weight * area + (1 - weight) * USUAL_AREA, LEAST_AREA)))


def _excluded_area(fields: Sequence[Floats], along_um: float, sd_um: float) -> tuple[float, float]:
    """And its standard error. Pairs are weighted by a Gaussian, and set against cells shuffled lengthwise."""
    pairs = expected = 0.0
    for positions in fields:
        one, other = KDTree(positions).query_pairs(4 * sd_um, output_type="ndarray").T
        pairs += np.exp(-((positions[one] - positions[other]) ** 2).sum(axis=1) / (2 * sd_um**2)).sum()
        counts = np.bincount(np.maximum(positions[:, 0], 0).round().astype(int), minlength=1).astype(float)
        reach = np.sqrt(2 * np.pi) * sd_um
        across = (reach * counts @ gaussian_filter1d(counts, sd_um, mode="constant") - len(positions)) / 2
        expected += across * (reach / along_um - 2 * (sd_um / along_um) ** 2)
    if expected < 1:
        return 0, np.inf
    kernel_area = 2 * np.pi * sd_um**2
    return kernel_area * (1 - pairs / expected), kernel_area / np.sqrt(2 * expected)
