"""Grow the wells of a `Foreign` scenario, and find their true values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellabc.inference.arrays import Floats
from cellabc.inputs.geometry import Barrier, Field, Scale
from cellabc.inputs.profiles import Profile
from cellabc.models.cells import Cells
from cellabc.models.density import GRID_UM, Front
from cellabc.models.walk import Lattice, site_addresses
from cellabc.validation.discs import Discs
from cellabc.validation.foreign_scenarios import Foreign

ACROSS_UM, ALONG_UM, GAP_UM, BEYOND_UM = 1400, 900, 600, 600
FIELD = Field(Scale(), ALONG_UM, ACROSS_UM, "horizontal")
BARRIER = Barrier(Scale(), 3600, 800, 400, 500, (-1200, -700, -200, 500, 900))
TIMES_H = (0.0, 12.0, 30.0)
WIDTHS_UM = 14, 30
# A colony's number of cells varies by this fraction between wells.
SEEDING_CV = 0.1
# Discs of this fraction of a site's width jam at about the density of a full lattice.
DISC_FRACTION = 0.85
# The wells that are averaged for a true value. Its error lowers the coverage. Discs cost 20 times as much.
TRUTH_WELL_COUNT, DISC_TRUTH_WELL_COUNT = 60, 12


class Grown(NamedTuple):
    """At each time, the positions of the cells in view, from a scratch's corner or a colony's centre."""

    frames: list[Floats]
    growth: float


def draw_cells(scenario: Foreign, rng: np.random.Generator) -> dict[str, float]:
    """Return true values, but for `cover`: the fraction of the seeded area that the cells start on."""
    ranges = {"width": WIDTHS_UM, "D": scenario.motility, "lambda": scenario.division, "q": scenario.adhesion}
    ranges |= {"delay": scenario.delay_h, "crowding": scenario.crowding, "loss": scenario.loss}
    values = {name: rng.uniform(*limits) for name, limits in ranges.items()}
    if scenario.is_colony and not scenario.as_profiles:
        # A colony with more cells than the lattice has sites is refused as input.
        values["width"] = max(values["width"], BARRIER.scale.spacing_um)
    return values


def count_seeded(scenario: Foreign, cells: Mapping[str, float]) -> int:
    scratch_um2 = (ACROSS_UM + 2 * BEYOND_UM - GAP_UM) * ALONG_UM
    area_um2 = np.pi * BARRIER.radius_um**2 if scenario.is_colony else scratch_um2
    return round(cells["cover"] * area_um2 / cells["width"] ** 2)


def grow(scenario: Foreign, cells: Mapping[str, float], start_seed: int, rng: np.random.Generator) -> Grown:
    """Nothing happens until the delay is over, and then everything at once."""
    width, start_rng = cells["width"], np.random.default_rng(start_seed)
    count = round(count_seeded(scenario, cells) * start_rng.lognormal(0, SEEDING_CV * scenario.is_colony))
    size = np.array([BARRIER.well_diameter_um] * 2 if scenario.is_colony else [ACROSS_UM, ALONG_UM])
    margin_um, frames = BEYOND_UM * (not scenario.is_colony), []

    def is_seeded(positions: Floats) -> NDArray[np.bool_]:
        offsets = positions - size / 2
        return (
            np.hypot(*offsets.T) < BARRIER.radius_um
            if scenario.is_colony
            else abs(offsets[:, 0]) > GAP_UM / 2
        )

    durations_h = np.diff(np.maximum(TIMES_H, cells["delay"]), prepend=cells["delay"])
    if scenario.is_on_lattice:
        margin = round(margin_um / width)
        shape = 2 * margin + round(size[0] / width), int(np.ceil(size[1] / width))
        centres = (np.argwhere(np.ones(shape)) - [margin, 0] + 0.5) * width
        lattice = Lattice(shape)
        lattice.seed(site_addresses(np.flatnonzero(is_seeded(centres)), shape), count, start_rng)
        walk = Cells(lattice, width, False, margin)
        for hours in durations_h:
            if hours:
                rates = (cells[name] for name in ("D", "q", "lambda", "crowding", "loss"))
                walk.advance_state((0, hours, 0, 0), *rates, rng=rng)
            positions = centres[lattice.occupied.ravel()]
            frames.append(positions + width * rng.uniform(-0.3, 0.3, positions.shape))
        growth = walk.tally.growth
    else:
        discs = Discs(
            (size[0] + 2 * margin_um, size[1]), DISC_FRACTION * width, (margin_um, margin_um + size[0])
        )
        discs.seed(count, lambda positions: is_seeded(positions - [margin_um, 0]), start_rng)
        for hours in durations_h:
            if hours:
                discs.advance_state(hours, cells["D"], cells["lambda"], cells["crowding"], cells["loss"], rng)
            frames.append(discs.positions - [margin_um, 0])
        growth = discs.growth
    origin = size / 2 * scenario.is_colony
    return Grown([frame[((frame >= 0) & (frame < size)).all(axis=1)] - origin for frame in frames], growth)


def compute_profile(scenario: Foreign, frames: Iterable[Floats], strip_um: float = GRID_UM) -> Profile:
    """Return the mean density of `frames` across a scratch, or outwards from a colony's centre."""
    edges = np.arange(0.0, (BARRIER.well_diameter_um / 2 if scenario.is_colony else ACROSS_UM) + 1, strip_um)
    distances = (np.hypot(*frame.T) if scenario.is_colony else frame[:, 0] for frame in frames)
    areas_um2 = np.diff(np.pi * edges**2 if scenario.is_colony else ALONG_UM * edges)
    return Profile(
        edges, np.mean([np.histogram(row, edges)[0] for row in distances], axis=0) / areas_um2 * 1e6
    )


def find_true_values(
    scenario: Foreign, cells: dict[str, float], starts: Sequence[int], rng: np.random.Generator
) -> dict[str, float]:
    """Of wells that start as the experiment's did, and have the condition's own rates."""
    # A population that shrinks is cheap to grow, and its few cells give a noisy rate.
    is_cheap = scenario.is_on_lattice or cells["loss"] > cells["lambda"]
    seeds = np.resize(starts, TRUTH_WELL_COUNT if is_cheap else DISC_TRUTH_WELL_COUNT).tolist()
    full = [grow(scenario, cells, seed, rng) for seed in seeds]
    truth = {
        "growth_rate": float(np.mean([well.growth for well in full])) / TIMES_H[-1],
        "lambda": cells["lambda"],
    }
    if truth["growth_rate"] > 0:
        static = [grow(scenario, cells | {"lambda": 0, "loss": 0}, seed, rng) for seed in seeds]
        profiles = [
            compute_profile(scenario, (well.frames[index] for well in wells))
            for wells, index in ((full, 0), (full, -1), (static, -1))
        ]
        before, after, without = map(Front.of(profiles[0], scenario.is_colony).covered_um, profiles)
        truth["division_share"] = (after - without) / (after - before)
    # The sheet's D is a crowd's, which is a lone cell's only where cells on a lattice do not adhere.
    has_motility = not scenario.as_profiles or (scenario.is_on_lattice and cells["q"] == 0)
    return truth | ({"D": cells["D"]} if has_motility else {})
