"""The two assays for the sheet. Its solution is exact, so the noise of counting cells is added to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellabc.assays.bench import EDGE, SEEDING, Bench
from cellabc.assays.discrepancy import in_colony, in_scratch
from cellabc.inputs.geometry import Barrier, Field
from cellabc.inputs.profiles import Profile
from cellabc.models.continuum import Sheet
from cellabc.models.density import (
    BEYOND_UM,
    GRID_UM,
    Floats,
    Front,
    beyond_frame,
    in_strips,
    middle_um,
    monolayer_density,
    overlaps,
    regridded,
)
from cellabc.quantities import Summary

RINGS, VIEWS = 8, 4
# A front is ragged, and the grid places it only to a part of a strip, so it is never known better than this.
RAGGED_UM = 15


class Counted(Sheet):
    """A sheet with the way to trace its front, and the random numbers for its noise."""

    def __init__(self, start: Profile, margin: int, front: Front, rng: np.random.Generator) -> None:
        super().__init__(start, front.middle_um is None, margin)
        self.front, self.rng = front, rng

    def draw_views(self, weights: Floats) -> Floats:
        """Return (VIEWS, 1 + counts): the covered length, and the counts that `weights` (mm²) give."""
        profile, noise = self.profile(), self.rng.standard_normal((VIEWS // 2, 1 + len(weights)))
        return _add_noise(self.front.covered_um(profile), weights @ profile.densities, noise)


@njit(cache=True, nogil=True)
def _add_noise(covered_um: float, counts: Floats, noise: Floats) -> Floats:
    """The views come in pairs, whose noise cancels in a regression."""
    exact, sds = np.append(covered_um, counts), np.append(float(RAGGED_UM), np.sqrt(counts + 1))
    return exact + np.concatenate((noise, -noise)) * sds


@dataclass(frozen=True, eq=False)
class SheetScratch:
    """A well starts from its `profile` at 0 h or, without one, from its gap and the density beside it."""

    field: Field
    name: str
    profile: Profile | None = None
    gap_um: float = 0
    density_per_mm2: float = 0
    views = VIEWS, 0

    @property
    def is_start_seen(self) -> bool:
        return self.profile is not None

    def summaries(self, time_h: float, bench: Bench) -> list[Summary]:
        miscount, bands = 2**0.5 * bench.count_cv, self.field.bands
        *inner, outer = (bench.count("band", band, "", time_h, miscount) for band in range(1, bands + 1))
        total = bench.count("count", 0, "cell count", time_h, miscount)
        every = [bench.length("gap", "gap width", time_h), total, *inner, outer._replace(is_implied=True)]
        monolayer = self.density_per_mm2 if self.profile is None else self._seen_start[1]
        return in_scratch(every, self.field, float(np.ptp(self._edges)), monolayer)

    def start(self, errors: Mapping[str, float], rng: np.random.Generator) -> Counted:
        if self.profile is not None:
            whole, monolayer = self._seen_start
        else:
            edges, monolayer = self._whole_edges, self.density_per_mm2 * errors.get(SEEDING, 1)
            half = max(self.gap_um + errors.get(EDGE, 0), 0) / 2
            bare = overlaps(edges, edges.mean() + np.array([-half, half]))[:, 0] / np.diff(edges)
            whole = Profile(edges, monolayer * (1 - bare))
        return Counted(whole, BEYOND_UM // GRID_UM, Front(monolayer, self._middle_um), rng)

    def measure(self, sheet: Counted, is_wanted: NDArray[np.bool_]) -> Floats:
        views = sheet.draw_views(self._weights)
        gap, bands = self._edges[-1] - self._edges[0] - views[:, :1], views[:, 1:]
        return np.concatenate((gap, bands.sum(axis=1, keepdims=True), bands), axis=1).round(2)

    def measure_profile(self, profile: Profile | None) -> Floats:
        """The cells in all and by band. A band that is mostly outside this profile is missing."""
        if profile is None:
            return np.full(self.field.bands + 1, np.nan)
        areas, whole = self._band_areas(profile.edges_um), self._weights.sum(axis=1)
        seen = np.where(areas.sum(axis=1) > whole / 2, areas.sum(axis=1), np.nan)
        bands = np.where(whole > 0, areas @ profile.densities * whole / seen, 0)
        return np.append(bands.sum(), bands)

    @cached_property
    def _edges(self) -> Floats:
        ends = Profile(np.array([0, self.field.size_um[0]]), np.zeros(1))
        return in_strips(self.profile or ends, GRID_UM).edges_um

    @cached_property
    def _whole_edges(self) -> Floats:
        beyond = np.arange(1, BEYOND_UM // GRID_UM + 1) * (self._edges[1] - self._edges[0])
        return np.concatenate([self._edges[0] - beyond[::-1], self._edges, self._edges[-1] + beyond])

    @cached_property
    def _seen_start(self) -> tuple[Profile, float]:
        assert self.profile
        inner = regridded(self.profile, self._edges).densities
        ends = tuple(beyond_frame(self.profile))
        whole = np.pad(inner, BEYOND_UM // GRID_UM, constant_values=ends)
        return Profile(self._whole_edges, whole), monolayer_density(self.profile)

    @cached_property
    def _middle_um(self) -> float:
        return float(self._edges.mean()) if self.profile is None else middle_um(self.profile)

    @cached_property
    def _weights(self) -> Floats:
        return self._band_areas(self._edges)

    def _band_areas(self, edges_um: Floats) -> Floats:
        """(bands, strips): the mm² that they share, within the frame of 0 h."""
        reach = np.append(np.arange(self.field.bands) * np.ptp(self._edges) / 2 / self.field.bands, np.inf)
        within = np.clip(edges_um, *self._edges[[0, -1]]) - self._middle_um
        lengths = overlaps(reach, within) + overlaps(reach, -within[::-1])[:, ::-1]
        return lengths * self.field.size_um[1] / 1e6


@dataclass(frozen=True, eq=False)
class SheetBarrier:
    """A well starts from its `profile` at 0 h, or as an even disc. Its rings reach to `reach_um`."""

    barrier: Barrier
    cells: int
    name: str = "colony"
    profile: Profile | None = None
    reach_um: float = 0
    views = VIEWS, 0

    @property
    def is_start_seen(self) -> bool:
        return self.profile is not None

    def summaries(self, time_h: float, bench: Bench) -> list[Summary]:
        miscount = 2**0.5 * bench.count_cv
        regions, rings = range(1, len(self.barrier.regions) + 1), self._ring_edges.round(-1)
        every = [
            bench.length("radius", "radius", time_h, is_ranked=True),
            *(bench.count("count", place, f"cell count in region {place}", time_h) for place in regions),
            *(
                bench.count(
                    "ring",
                    n,
                    f"cell count {rings[n - 1]:g}–{rings[n]:g} µm from the centre",
                    time_h,
                    miscount,
                )._replace(inner_um=float(self._ring_edges[n - 1]), outer_um=float(self._ring_edges[n]))
                for n in range(1, len(rings))
            ),
        ]
        return in_colony(every, self.barrier, self.cells)

    def start(self, errors: Mapping[str, float], rng: np.random.Generator) -> Counted:
        if self.profile is not None:
            return Counted(regridded(self.profile, self._edges), 0, Front.of(self.profile, True), rng)
        radius = max(self.barrier.radius_um + errors.get(EDGE, 0), GRID_UM)
        density = self.cells * errors.get(SEEDING, 1) / (np.pi * radius**2) * 1e6
        filled = np.diff(np.minimum(self._edges, radius) ** 2) / np.diff(self._edges**2)
        return Counted(Profile(self._edges, density * filled), 0, Front(density), rng)

    def measure(self, sheet: Counted, is_wanted: NDArray[np.bool_]) -> Floats:
        return sheet.draw_views(self._weights)

    def measure_profile(self, profile: Profile | None) -> Floats:
        """The cells in each ring. A ring that is mostly outside this profile is missing."""
        whole = np.pi * np.diff(self._ring_edges**2) / 1e6
        if profile is None:
            return whole * np.nan
        areas = self._ring_areas(profile.edges_um)
        return areas @ profile.densities * whole / np.where(areas.sum(1) > whole / 2, areas.sum(1), np.nan)

    @cached_property
    def _edges(self) -> Floats:
        return np.arange(0.0, self.barrier.well_diameter_um / 2 + GRID_UM, GRID_UM)

    @cached_property
    def _ring_edges(self) -> Floats:
        return np.linspace(0, min(self.reach_um, self._edges[-1]), 1 + RINGS * (self.reach_um > 0))

    def _ring_areas(self, edges_um: Floats) -> Floats:
        return np.pi * overlaps(self._ring_edges**2, np.maximum(edges_um, 0) ** 2) / 1e6

    @cached_property
    def _weights(self) -> Floats:
        """The mm² that each region, and then each ring, shares with each ring of the grid."""
        barrier, fractions = self.barrier, (np.arange(100) + 0.5) / 100
        width, height = barrier.region_width_um, barrier.region_height_um
        regions = [
            np.histogram(
                np.hypot(left + width * fractions, height * (fractions[:, None] - 0.5)), self._edges
            )[0]
            for left in barrier.region_left_edges_um
        ]
        shares = np.reshape(regions, (-1, len(self._edges) - 1)) / len(fractions) ** 2
        return np.vstack([shares * width * height / 1e6, self._ring_areas(self._edges)])
