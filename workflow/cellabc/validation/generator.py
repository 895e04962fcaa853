"""The synthetic example's colonies."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.design import trajectory
from cellabc.files import digest
from cellabc.inputs.geometry import Barrier
from cellabc.models.lattice import LatticeModel


def well_rng(seed: int, well: str) -> np.random.Generator:
    """The example's images were fixed with this seeding before any fit, so it must not change."""
    return np.random.default_rng([seed, int(digest(well)[:15], 16)])


def grow_colony(
    barrier: Barrier,
    cells: int,
    periods: Sequence[Mapping[str, float]],
    times_h: Sequence[float],
    rng: np.random.Generator,
) -> Iterator[NDArray[np.bool_]]:
    """One well on a perfect bench, at each of the rising times."""
    start, stages = BarrierAssay(barrier, cells).start({}, rng), [(each["until_h"], each) for each in periods]
    for lattice in trajectory(LatticeModel(barrier.scale), start, stages, times_h, rng):
        yield lattice.occupied.copy()
