"""Counts and isolated shares that are kept in a table of their own, with a row for each well and time."""

import math

import numpy as np
from pydantic import ValidationError

from cellabc.errors import InputError
from cellabc.inputs.batches import Cells, rows_by
from cellabc.inputs.design_columns import labels, role, side_by_side_problems
from cellabc.inputs.sample import Regions, column_at, region_column, region_fields
from cellabc.inputs.tables import Table, read_table
from cellabc.inputs.validation import faults


class CountsTable:
    def __init__(self, path: str, sheet: Table, regions: int) -> None:
        self.regions = regions
        self.table = table = read_table(
            path,
            lambda keys: "time_h" in keys and any(map(region_column, keys)),
            wanted="the columns time_h and count_1 or isolated_1",
        )
        if problems := side_by_side_problems(table):
            raise InputError(*problems)
        naming = {
            column: labels(table, column)
            for column in table.columns
            if column in ("well", "condition") or role(column) in ("batch", "replicate", "treatment")
        }
        self.shared = [column for column in naming if column in sheet]
        if unmatched := [name for name in naming if name not in sheet and len(set(naming[name]) - {""}) > 1]:
            raise InputError(
                f"{path}, column '{table.names[unmatched[0]]}': it tells wells apart, but the sample sheet "
                "has no such column. Add it there, or give each well a table of its own."
            )
        filled = {column: _filled(table, column, naming[column]) for column in self.shared}
        self.shared = [column for column in self.shared if any(filled[column])]
        self.rows = rows_by(range(len(table)), lambda row: tuple(filled[name][row] for name in self.shared))
        self.times_h = table.numbers("time_h")

    def values(self, typed: Cells) -> dict[str, float]:
        """The values for a row of the sample sheet, under the names of that sheet's columns."""
        table, time_h = self.table, typed["time_h"]
        rows = np.array(self._rows_of(typed))
        table = table.select(rows[abs(self.times_h[rows] - time_h) < 1e-6])
        if len(table) != 1:
            raise InputError(
                f"{table.path}: it has {len(table)} rows at {time_h:g} h. Give one for each well and time."
            )
        values = {}
        for column in table.columns:
            if (name := region_column(column)) is None:
                continue
            value = table.numbers(column, whole=name.startswith("count")).item()
            if math.isnan(value):
                continue
            if name in values or not 1 <= int(name.split("_")[1]) <= self.regions:
                raise InputError(
                    f"{table.path}, column '{table.names[column]}': give one column for each of the regions "
                    f"1 to {self.regions}, which the setting 'barrier.region_left_edges_um' lists."
                )
            values[name] = value
        try:
            Regions.model_validate(region_fields(values, self.regions))
        except ValidationError as error:
            raise InputError(
                *(f"{table.place(0)}, column '{column_at(where)}': {how}" for where, how in faults(error))
            ) from None
        return values

    def _rows_of(self, typed: Cells) -> list[int]:
        def worded(values: tuple[str, ...]) -> str:
            return " and ".join(f"{name} '{value}'" for name, value in zip(self.shared, values, strict=True))

        wanted = tuple(typed.get(column, "") for column in self.shared)
        if wanted not in self.rows:
            others = "; ".join(map(worded, list(self.rows)[:3]))
            raise InputError(
                f"{self.table.path}: it has no row of {worded(wanted)}, but has {others}. "
                "Name the well alike in both tables."
                if others
                else f"{self.table.path}: it has 0 rows under the header."
            )
        return self.rows[wanted]


def _filled(table: Table, column: str, cells: list[str]) -> list[str]:
    """A label that is the only one in its column need be typed only once."""
    typed = set(cells) - {""}
    if len(typed) == 1:
        return [*typed] * len(cells)
    if typed and "" in cells:
        raise InputError(
            f"{table.place(cells.index(''))}, column '{table.names[column]}': it is empty. Fill it in."
        )
    return cells
