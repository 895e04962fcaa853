"""Whether the files that the sheet names can be used. A file that passed is not opened again."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellabc.errors import InputError
from cellabc.files import code_hash, content_digest, digest
from cellabc.imaging.sources import nuclei_source
from cellabc.inputs.config import Config
from cellabc.inputs.geometry import Barrier, Field
from cellabc.inputs.positions import read_positions
from cellabc.inputs.profiles import read_profile
from cellabc.inputs.room import crowding_faults, spacing_remedy
from cellabc.inputs.sample import EXAMPLE_IMAGES, Sample
from cellabc.inputs.wells import place

# Each thread holds a whole table, and this runs on login nodes too.
MAX_THREADS = 4
# With fewer cells than this, a lopsided spread can be chance.
MANY_CELLS = 50


def missing_file_problems(rows: list[Sample], config: Config) -> Iterator[str]:
    for row in rows:
        for column, name in row.files.items():
            if fault := _absence(column, name, row, config):
                yield f"{place(config, row)}, column '{column}': {fault}"


def content_problems(rows: list[Sample], config: Config) -> list[str]:
    """What is wrong inside the tables that exist. Rows that pass leave a mark under the results folder."""
    marks = Path(config.results) / ".checked"
    settings = [code_hash(__file__), config.model_dump(include={"lattice", "barrier", "scratch"})]

    def check(row: Sample) -> list[str]:
        absent = {column: None for column, path in row.files.items() if not os.path.isfile(path)}
        row = row.model_copy(update=absent)
        tables = [path for path in (row.positions, row.profile) if path]
        if not tables:
            return []
        contents = [content_digest(path) for path in tables]
        mark = marks / digest([settings, row.model_dump(exclude={"line", "batch"}), contents])[:32]
        if mark.exists():
            return []
        faults = list(_content_faults(row, config))
        if not faults:
            # A folder that cannot be written to costs only time.
            with suppress(OSError):
                marks.mkdir(parents=True, exist_ok=True)
                mark.touch()
        return [f"{place(config, row)}: {fault}" for fault in faults]

    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        return [problem for found in pool.map(check, rows) for problem in found]


def _absence(column: str, name: str, row: Sample, config: Config) -> str | None:
    if os.path.isfile(name):
        return None
    if name.startswith("example:"):
        if name != EXAMPLE_IMAGES.get(column) or row.assay != "barrier":
            allowed = " and ".join(f"{value} in '{where}'" for where, value in EXAMPLE_IMAGES.items())
            return f"'{name}' cannot be rendered here. Barrier wells may have {allowed}."
        return None if config.example else f"'{name}' needs the true values in the setting 'example'."
    if os.path.isdir(name):
        return f"{name} is a folder. Name one file."
    path = Path(name)
    with suppress(OSError):
        for other in sorted(os.listdir(path.parent)):
            if path.stem.casefold() == os.path.splitext(other)[0].casefold():
                return f"there is no file {name}. Did you mean '{other}'?"
    return f"there is no file {name}. Paths start from the setting 'data_dir', now '{config.data_dir}'."


def _content_faults(row: Sample, config: Config) -> Iterator[str]:
    if row.profile:
        try:
            read_profile(row.profile)
        except InputError as error:
            yield from error.problems
    if row.positions:
        try:
            pixel_um = nuclei_source(row.as_dict())["pixel_size_um"]
            positions = read_positions(row.positions, time_h=row.time_h, pixel_size_um=pixel_um)
        except InputError as error:
            yield from error.problems
            return
        if row.assay == "barrier":
            faults = _colony_position_faults(positions, config.barrier_geometry)
        elif config.scratch.is_complete:
            faults = _field_position_faults(positions, config.field_geometry)
        else:
            return
        yield from (f"{row.positions}: {fault}" for fault in faults)


def _outside(positions: NDArray[np.float64], is_outside: Any) -> str:
    x, y = positions[is_outside.argmax()]
    return f"{is_outside.sum():,} of {len(positions):,} positions, such as ({x:g}, {y:g}), lie outside"


def _colony_position_faults(positions: NDArray[np.float64], barrier: Barrier) -> Iterator[str]:
    remedy = "Give x and y in µm from the colony's centre."
    half_um = barrier.well_diameter_um / 2
    if (is_outside := (np.abs(positions) > half_um).any(axis=1)).any():
        yield f"{_outside(positions, is_outside)} the well (±{half_um:g} µm). {remedy}"
    elif len(positions) >= MANY_CELLS and (positions >= 0).all():
        yield f"no x or y is negative, so they seem to start from the image's corner. {remedy}"
    else:
        yield from crowding_faults(positions, barrier)


def _field_position_faults(positions: NDArray[np.float64], field: Field) -> Iterator[str]:
    size = np.array([field.field_width_um, field.field_height_um])
    name = f"the field of {size[0]:g} × {size[1]:g} µm"
    remedy = "Give x and y in µm from its top left corner, and its size under 'scratch'."
    # The centre of a cell on the frame may be marked just beyond it.
    margin = field.scale.spacing_um
    cells, sites = len(positions), field.shape[0] * field.shape[1]
    if (is_outside := ((positions < -margin) | (positions > size + margin)).any(axis=1)).any():
        yield f"{_outside(positions, is_outside)} {name}. {remedy}"
    elif cells >= MANY_CELLS and (positions.max(axis=0) < 0.8 * size).all():
        x, y = positions.max(axis=0)
        yield f"the positions reach only ({x:g}, {y:g}) in {name}, as if in pixels or mm. {remedy}"
    if cells > sites:
        yield (
            f"{cells:,} cells do not fit on the field's {sites:,} sites. "
            + spacing_remedy(field, lambda finer: finer.shape[0] * finer.shape[1] >= cells)
        )
