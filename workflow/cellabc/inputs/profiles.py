"""Tables of cell density across a scratch, or outwards from a colony's centre."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellabc.errors import InputError
from cellabc.files import PathLike
from cellabc.inputs.tables import read_table

COLUMNS = ("position_um", "density_per_mm2")
LEAST_ROWS, LEAST_SPAN_UM = 4, 50
# The densest strip of a monolayer lies between these, so anything else is in another unit.
PLAUSIBLE_PER_MM2 = (20, 50_000)


class Profile(NamedTuple):
    """Strips or rings between rising `edges_um`, and the cells per mm² in each."""

    edges_um: NDArray[np.float64]
    densities: NDArray[np.float64]


def count_colony_cells(profile: Profile) -> float:
    """Integrate a profile whose positions are distances from a colony's centre."""
    return float(np.pi * np.diff(profile.edges_um.clip(min=0) ** 2) @ profile.densities / 1e6)


def read_profile(path: PathLike) -> Profile:
    """A row stands for the strip that reaches halfway to its neighbours."""
    wanted = f"the columns {' and '.join(COLUMNS)}"
    table = read_table(path, lambda keys: set(COLUMNS) <= set(keys), wanted=wanted, whole_file=True)
    positions, densities = map(table.numbers, COLUMNS)
    for is_wrong, fault in (
        (np.isnan(positions + densities), "a number is missing. Complete or remove the row."),
        (densities < 0, "a density cannot be negative. Correct it."),
    ):
        if is_wrong.any():
            raise InputError(f"{table.place(int(is_wrong.argmax()))}: {fault}")
    middles, rows = np.unique(positions, return_index=True)
    if len(middles) < len(positions):
        repeated = np.setdiff1d(np.arange(len(positions)), rows)[0]
        raise InputError(
            f"{table.place(repeated)}: position {positions[repeated]:g} comes twice. "
            "Give each well and time a file of its own."
        )
    if len(middles) < LEAST_ROWS or np.ptp(middles) < LEAST_SPAN_UM:
        raise InputError(
            f"{path}: a profile needs {LEAST_ROWS} or more positions that span {LEAST_SPAN_UM} µm or more. "
            "Check that they are in µm."
        )
    if not PLAUSIBLE_PER_MM2[0] <= densities.max() <= PLAUSIBLE_PER_MM2[1]:
        raise InputError(f"{path}: the highest density is {densities.max():g}. Give it in cells per mm².")
    padded = np.pad(middles, 1, "reflect", reflect_type="odd")
    return Profile((padded[1:] + padded[:-1]) / 2, densities[rows])
