"""The result tables that a run has so far, in rows that remember where they came from."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from cellabc.estimates import TEXT_COLUMNS
from cellabc.files import read_tsv
from cellabc.report.failures import Failure
from cellabc.report.summary.setup import Setup, file_of
from cellabc.study.readouts import TEXT, read_readouts

TEXT_EVERYWHERE = (
    *TEXT,
    *TEXT_COLUMNS,
    "reference_condition",
    "reference_period",
    "animal",
    "film",
    "status",
    "endpoint",
    "change",
)


class Row(dict[str, Any]):
    """`line` counts as a spreadsheet does, with the header as line 1."""

    def __init__(self, cells: Mapping[Any, Any], table: str, line: int) -> None:
        super().__init__(cells)
        self.table, self.line = table, line


@dataclass
class Results:
    """`current` are the files that today's inputs would give. Any other counts as absent."""

    setup: Setup
    current: Collection[str]
    failed: Sequence[Failure] = ()
    _tables: dict[str, pd.DataFrame | None] = field(default_factory=dict)

    def path(self, table: str) -> str | None:
        path = str(Path(self.setup.results, file_of(table)))
        return path if path in self.current else None

    def table(self, name: str) -> pd.DataFrame | None:
        """None if it is absent or empty. Missing text is "", and rows that name failures are left out."""
        if name not in self._tables:
            table = _read(path, name) if (path := self.path(name)) else pd.DataFrame()
            self._tables[name] = table if len(table) else None
        return self._tables[name]

    def rows(self, name: str, where: str = "") -> list[Row]:
        """`where` is a query, which never holds a user's text."""
        if (table := self.table(name)) is None:
            return []
        table = table.query(where) if where else table
        cells = zip(table.index, table.to_dict("records"), strict=True)
        return [Row(row, file_of(name), index + 2) for index, row in cells]

    @cached_property
    def estimates(self) -> list[Row]:
        """Of wells: one for each group, period and parameter, from the fit that is contrasted."""
        chosen: dict[tuple[str, ...], Row] = {}
        rows = self.rows("posteriors")
        for kinds in (("uniform", "joint"), ("first_look",)):
            for row in (row for kind in kinds for row in rows if row["analysis"] == kind):
                chosen.setdefault((row["condition"], row["period"], row["parameter"]), row)
            if chosen:
                break
        return sorted(chosen.values(), key=lambda row: row.line)

    @cached_property
    def kinds_of_data(self) -> set[str]:
        tables = map(self.table, ("readouts", "posteriors", "tracks"))
        return {kind for table in tables if table is not None for kind in table["data"]}

    @property
    def is_synthetic(self) -> bool:
        """In whole or in part."""
        return "synthetic" in self.kinds_of_data

    def shorten_paths(self, text: str) -> str:
        """Remove absolute directories, which may hold a user's name, as the page is made to be sent."""
        for directory in self.setup.directories:
            text = text.replace(directory + os.sep, "")
        return text

    def name(self, group: str) -> str:
        """Without the treatment, assay, density or cell type that all groups share."""
        return self._names.get(group, group)

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {}
        if (wells := self.table("readouts")) is not None:
            assays, densities = wells["assay"].nunique(), wells["cells_seeded"].nunique()
            dosed_curves = set(wells["curve"][wells["dose"] > 0])
            for row in wells.drop_duplicates("group").itertuples():
                parts = [
                    _with_dose_unit(row, dosed_curves),
                    *["scratch"] * (assays > 1 and row.assay == "scratch"),
                ]
                if densities > 1 and row.cells_seeded:
                    parts = [
                        *parts[wells["treatment"].nunique() == 1 :],
                        f"{row.cells_seeded:.0f} cells seeded",
                    ]
                names[row.group] = ", ".join(parts)
        if (films := self.table("quality")) is not None and films["cell_type"].nunique() == 1:
            names |= {row.group: row.condition for row in films.itertuples() if row.condition}
        return names


def _with_dose_unit(well: Any, dosed_curves: Collection[str]) -> str:
    """Only a number that is the dose gets its unit, and not the 2 of "compound 2" or "Y27632"."""
    typed_dose = well.treatment.removeprefix(f"{well.condition} ")
    if well.dose_unit and re.fullmatch(r"\d+(\.\d*)?", typed_dose) and float(typed_dose) == well.dose:
        return f"{well.treatment} {well.dose_unit}"
    if well.dose == 0 and well.treatment in dosed_curves:
        return f"{well.treatment} at dose 0"
    is_bare_dose = well.dose > 0 and re.fullmatch(r"[\d.,]+", well.treatment)
    return f"dose {well.treatment}" if is_bare_dose else str(well.treatment)


def well_label(condition: str, well: str) -> str:
    """A scanned well's name, such as "control 1", already holds its condition."""
    return well if well.startswith(f"{condition} ") else f"{condition}, well {well}"


def _read(path: str, name: str) -> pd.DataFrame:
    if name == "readouts":
        return read_readouts(path)
    table = read_tsv(path, TEXT_EVERYWHERE)
    table = table.fillna({column: "" for column in TEXT_EVERYWHERE if column in table})
    return table.dropna(subset="data") if "data" in table else table
