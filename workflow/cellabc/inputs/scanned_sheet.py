"""`cellabc scan`: from what the user asks for to a sample sheet, and an account of what was understood."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from cellabc.errors import InputError
from cellabc.files import write_tsv
from cellabc.inputs.batches import Cells, rows_by
from cellabc.inputs.frames import OpenStacks
from cellabc.inputs.plate_map import is_column, read_plate_map
from cellabc.inputs.sample import COLUMNS, FILE_COLUMNS, IMAGE_COLUMNS
from cellabc.inputs.scan import Scan
from cellabc.inputs.tables import file_of, nearest
from cellabc.inputs.wide_table import QUANTITIES

LEADING = ("well", "field", "condition", "assay", "time_h")
MOST_LISTED = 40


class Request(NamedTuple):
    """The command's options."""

    sources: Sequence[str]
    pattern: str | None
    assay: str
    pixel_size_um: float | None
    plate_map: str | None
    interval_h: float | None
    control: str | None
    column: str | None
    also: Sequence[str]
    set: Sequence[str]


def scanned(request: Request) -> Scan:
    scan, shared = Scan(), _shared_cells(request)
    for source in request.sources:
        is_folder = os.path.isdir(source)
        if not is_folder and not os.path.isfile(file_of(source)):
            raise InputError(f"{source}: there is no such folder or file.")
        if request.column not in (None, *(choices := FILE_COLUMNS if is_folder else QUANTITIES)):
            raise InputError(f"--column cannot be '{request.column}' here. Choose from {', '.join(choices)}.")
        if not is_folder:
            scan.add_table(source, request.pattern, request.column)
        elif request.pattern:
            patterns = {request.column or "image": request.pattern} | _assigned(
                "--also", request.also, FILE_COLUMNS
            )
            scan.add_folder(Path(source), patterns, request.interval_h)
        else:
            raise InputError(
                'Say what the names mean, as in --pattern "{condition}_{replicate}_{time_h}h.tif".'
            )
    if not scan.rows:
        raise InputError(f"{request.sources[0]}: the wells' columns are empty.")
    if request.plate_map:
        scan.lay_out(read_plate_map(request.plate_map))
    scan.rows = [shared | row for row in scan.rows]
    scan.finish(request.control)
    _check_pixel_size(scan.rows[0])
    return scan


def _shared_cells(request: Request) -> Cells:
    cells: Cells = {"assay": request.assay}
    cells |= {"pixel_size_um": request.pixel_size_um} if request.pixel_size_um else {}
    return cells | _assigned("--set", request.set)


def _assigned(option: str, typed: Sequence[str], choices: Sequence[str] = ()) -> dict[str, str]:
    """Values by column: any that the sheet knows, or one of the `choices`."""
    pairs = {column: value for column, _, value in (each.partition("=") for each in typed)}
    for column, value in pairs.items():
        if not value or not (column in choices if choices else is_column(column)):
            hint = nearest(column, choices or COLUMNS)
            raise InputError(f"{option} {column}: give a column of the sheet, = and a value.{hint}")
    return pairs


def _check_pixel_size(row: Cells) -> None:
    path = next(filter(None, map(row.get, IMAGE_COLUMNS)), None)
    if path and not row.keys() & {"pixel_size_um", "nuclei_pixel_size_um"}:
        with OpenStacks() as stacks:
            if not stacks.read(path, row.get("stack_position"), row.get("stack_frame")).pixel_size_um:
                raise InputError(f"{path} records no pixel size. Give it with --pixel-size-um.")


def write_sheet(rows: Sequence[Cells], path: Path, data_dir: Path) -> None:
    """Files within `data_dir` are named from there, so that the project can move."""

    def text(cell: object) -> str:
        if isinstance(cell, Path):
            whole, start = Path(os.path.abspath(cell)), os.path.abspath(data_dir)
            return (whole.relative_to(start) if whole.is_relative_to(start) else whole).as_posix()
        return f"{cell:.12g}" if isinstance(cell, float) else str(cell)

    table = pd.DataFrame(
        [{name: text(cell) for name, cell in row.items() if name != "source"} for row in rows]
    )
    write_tsv(table[[*dict.fromkeys([*(name for name in LEADING if name in table), *table])]], path)


def describe(scan: Scan) -> str:
    rows = scan.rows
    conditions = rows_by(rows, lambda row: row["condition"])
    table = [
        [name, _listed([*dict.fromkeys(row["well"] for row in same)], 6), _times(same), len(same)]
        for name, same in conditions.items()
    ]
    parts = [tabulate(table, ["Condition", "Wells", "Times (h)", "Rows"], disable_numparse=True)]
    if len(conditions) > 1:
        parts.append(
            f"The control is '{rows[0]['condition']}'. To change it, set analyses.control in the config."
        )
    short = [
        f"{well} (has {_times(own)} h)"
        for same in conditions.values()
        for times in [{row["time_h"] for row in same}]
        for well, own in rows_by(same, lambda row: row["well"]).items()
        if {row["time_h"] for row in own} < times
    ]
    for heading, names in ({"Wells that lack a time": short} | scan.left_out).items():
        shown = [
            *names[:MOST_LISTED],
            *([f"and {len(names) - MOST_LISTED:,} more"] * (len(names) > MOST_LISTED)),
        ]
        parts += ["\n  ".join([f"{heading}:", *shown])] if names else []
    return "\n\n".join(parts)


def _times(rows: Sequence[Cells]) -> str:
    return _listed([f"{time:g}" for time in sorted({row["time_h"] for row in rows})], 6)


def _listed(names: Sequence[str], most: int) -> str:
    return (
        ", ".join(names) if len(names) <= most else f"{', '.join(names[:3])}, …, {names[-1]} ({len(names)})"
    )
