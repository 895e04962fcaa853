"""The rows of a sample sheet, from a folder of images or from wide tables, and a plate map."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cellabc.errors import InputError
from cellabc.inputs.batches import Cells, rows_by
from cellabc.inputs.design_columns import role
from cellabc.inputs.doses import CONTROL, DOSE_COLUMN
from cellabc.inputs.frames import frame_times_h
from cellabc.inputs.name_pattern import TIME_FIELDS, Fields, match_names
from cellabc.inputs.plate_map import PlateMap
from cellabc.inputs.sample import IMAGE_COLUMNS, SHARE_COLUMNS
from cellabc.inputs.stacks import Position, open_stack
from cellabc.inputs.tables import key, nearest
from cellabc.inputs.well_names import plain_well, well_in
from cellabc.inputs.wide_table import read_wide_table

UNNAMED = "all wells"
UNMATCHED = "Left out, as they do not match the pattern"


@dataclass
class Scan:
    """Rows with the file or column that each came from under `source`, and what was left out, by reason."""

    rows: list[Cells] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def leave_out(self, reason: str, names: Iterable[str]) -> None:
        for name in names:
            self.left_out.setdefault(reason, []).append(name)

    def add_folder(self, folder: Path, patterns: dict[str, str], interval_h: float | None) -> None:
        """`patterns` has one for each column of files. A file belongs to the last that it matches."""
        names = _file_names(folder, depth=max(len(re.findall(r"[/\\]", each)) for each in patterns.values()))
        for column, pattern in reversed(patterns.items()):
            names = self._add_files(folder, names, pattern, column, interval_h)
        self.leave_out(UNMATCHED, names)

    def _add_files(
        self, folder: Path, names: list[str], pattern: str, column: str, interval_h: float | None
    ) -> list[str]:
        """Returns the names that do not match."""
        matched = match_names(pattern, names)
        if not matched:
            seen = f"Its files are named like {', '.join(names[:3])}." if names else "It has no files there."
            raise InputError(f"{folder}: no file matches the pattern {pattern}. {seen}")
        numbers = [_number(fields["frame"]) for fields in matched.values() if "frame" in fields]
        if numbers and not interval_h:
            raise InputError("The pattern numbers the frames. Give the hours between them with --interval-h.")
        for name, fields in matched.items():
            row: Cells = {"source": name, column: folder / name, **fields}
            if hours := [_number(row.pop(part)) * size for part, size in TIME_FIELDS.items() if part in row]:
                row["time_h"] = round(sum(hours), 6)
            elif "frame" in row:
                row["time_h"] = round((_number(row.pop("frame")) - min(numbers)) * (interval_h or 0), 6)
            self.rows += self._rows_of_file(row, column, interval_h) if column in IMAGE_COLUMNS else [row]
        if not self.rows:
            raise InputError(*(name for names in self.left_out.values() for name in names[:3]))
        return [name for name in names if name not in matched]

    def _rows_of_file(self, row: Cells, column: str, interval_h: float | None) -> list[Cells]:
        try:
            with open_stack(row[column]) as positions:
                pass
        except InputError as error:
            self.leave_out("Left out, as they cannot be read", [str(error)])
            return []
        rows = []
        for number, position in enumerate(positions, 1):
            placed = row | (_position_cells(row, positions, number) if len(positions) > 1 else {})
            if position.frames == 1:
                rows.append(placed)
                continue
            times = frame_times_h(position, interval_h, "Give it with --interval-h.")
            start_h = row.get("time_h", 0)
            rows += [placed | {"time_h": start_h + time, "stack_frame": n} for n, time in enumerate(times, 1)]
        return rows

    def add_table(self, path: str, pattern: str | None, quantity: str | None) -> None:
        table = read_wide_table(path, quantity)
        named = match_names(pattern, table.headings) if pattern else _wells_of_headings(table.headings)
        if not named:
            raise InputError(
                f"{path}: no heading, such as '{table.headings[0]}', names a well. Export each well "
                'apart, or say what the headings mean, as in --pattern "{condition} {replicate}".'
            )
        self.leave_out(
            "Left out, as they name no well", (name for name in table.headings if name not in named)
        )
        column = f"{table.quantity} (%)" if table.quantity in SHARE_COLUMNS else table.quantity
        self.rows += [
            {"source": f"{path}, column '{name}'", **fields, "time_h": time, column: value}
            for name, fields in named.items()
            for time, value in table.values(name).items()
        ]

    def lay_out(self, plate: PlateMap) -> None:
        for row in self.rows:
            if "well" not in row:
                raise InputError(
                    f"{row['source']}: a plate map needs to know its well. Put {{well}} in the pattern."
                )
            row["well"] = plain_well(row["well"])
        seen = dict.fromkeys(row["well"] for row in self.rows)
        if not seen.keys() & plate.keys():
            raise InputError(f"None of the wells, such as '{next(iter(seen))}', is on the plate map.")
        has_conditions = any("condition" in held for held in plate.values())
        used = {well for well, held in plate.items() if "condition" in held or not has_conditions}
        self.leave_out(
            "Left out, as the plate map has nothing there", (well for well in seen if well not in used)
        )
        self.leave_out(
            "On the plate map, but not found", (well for well in plate if well in used - seen.keys())
        )
        self.rows = [row | plate[row["well"]] for row in self.rows if row["well"] in used]

    def finish(self, control: str | None) -> None:
        """Name the wells, join what several tables say of one time, and put the control first."""
        for row in self.rows:
            if "time_h" not in row:
                raise InputError(
                    f"{row['source']} is no stack, so its name must give its time: use {{time_h}}."
                )
            treatments = [cell for name, cell in row.items() if role(key(name)) == "treatment"]
            drugs = [row[name] for name in row if role(key(name)) == "treatment" and not _is_dose(name)]
            parts = dict.fromkeys([row["condition"], *drugs] if "condition" in row else drugs or treatments)
            row["condition"] = " ".join(parts) or UNNAMED
            if "well" not in row:
                replicates = [row.pop(name) for name in list(row) if role(name) == "replicate"]
                row["well"] = " ".join([*dict.fromkeys([*(parts or [UNNAMED]), *treatments]), *replicates])
        self.rows = [_joined(same) for same in rows_by(self.rows, _place).values()]
        conditions = sorted({row["condition"] for row in self.rows}, key=_natural)
        if control and control not in conditions:
            hint = nearest(control, conditions) or f" Choose from {', '.join(conditions)}."
            raise InputError(f"There is no condition '{control}' to be the control.{hint}")
        undosed = [row["condition"] for row in self.rows if CONTROL.fullmatch(_dose(row))]
        first = control or next(filter(CONTROL.fullmatch, conditions), min(undosed, default=None))
        self.rows.sort(
            key=lambda row: (
                row["condition"] != first,
                _natural(row["condition"]),
                _natural("0" if CONTROL.fullmatch(_dose(row)) else _dose(row)),
                [_natural(str(part)) for part in _place(row)[:-1]],
                row["time_h"],
            )
        )


def _file_names(folder: Path, depth: int) -> list[str]:
    """Those as deep as the pattern reaches. What systems hide in folders is passed over."""
    names = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        inside = Path(parent).relative_to(folder)
        folders[:] = [name for name in folders if len(inside.parts) < depth and not name.startswith(".")]
        names += [(inside / name).as_posix() for name in files if not name.startswith(".")]
    return sorted(names, key=_natural)


def _position_cells(row: Cells, positions: Sequence[Position], number: int) -> Cells:
    """A position is a field of the well that the file's name gives, and otherwise a well."""
    cells: Cells = {"stack_position": number, "source": f"{row['source']}, position {number}"}
    wells = [well_in(position.name) for position in positions]
    if "well" in row or any(role(name) == "replicate" for name in row):
        return cells | {"field": str(number)}
    if not all(wells):
        return cells | {"replicate": str(number)}
    well = wells[number - 1]
    has_fields = max(Counter(wells).values()) > 1
    return cells | {"well": well} | ({"field": str(wells[:number].count(well))} if has_fields else {})


def _wells_of_headings(headings: Iterable[str]) -> dict[str, Fields]:
    """Incucyte writes "B2", ": B2", "B2, Image 1" or "HT1080 (B2)"."""
    named = {}
    for heading in headings:
        name, _, image = heading.partition(", Image ")
        if well := well_in(name):
            about = name.removesuffix(f"({well})").removesuffix(f": {well}").strip()
            cells = {"well": well, "field": image, "condition": about if about != name.strip() else ""}
            named[heading] = {column: cell for column, cell in cells.items() if cell}
    return named


def _place(row: Cells) -> tuple[Any, ...]:
    apart = [row[name] for name in sorted(row) if role(key(name)) in ("batch", "day", "replicate")]
    return *apart, row["well"], row.get("field", ""), row["time_h"]


def _joined(rows: list[Cells]) -> Cells:
    joined = rows[0]
    for row in rows[1:]:
        if row.keys() <= joined.keys():
            raise InputError(
                f"{joined['source']} and {row['source']} are both well '{row['well']}' at {row['time_h']:g} "
                "h. Tell them apart in the pattern: {replicate}, {plate}, or {field} within one well."
            )
        joined = row | joined
    return joined


def _is_dose(column: str) -> bool:
    return bool(DOSE_COLUMN.fullmatch(key(column)))


def _dose(row: Cells) -> str:
    return next((cell for name, cell in row.items() if _is_dose(name)), "")


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _natural(text: str) -> list[Any]:
    """An order in which 2 comes before 10."""
    parts = re.split(r"(\d+(?:\.\d+)?)", text.casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]
