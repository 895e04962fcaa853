"""Name, in a table, the fits that are missing from it because a job failed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from cellabc.report.readable import Section, Tabulated

# A fit's labels, such as `condition` and `analysis`, and the `log` of the job that failed.
Failure = Mapping[str, str]


def _rows(failures: Sequence[Failure]) -> pd.DataFrame:
    rows = pd.DataFrame(list(failures))
    return rows.assign(verdict="No result: a job failed. See " + rows.pop("log"))


def with_failed_rows(table: pd.DataFrame, failures: Sequence[Failure]) -> pd.DataFrame:
    """A table that has verdicts gains a row without numbers for each failure."""
    if not failures or "verdict" not in table:
        return table
    # As objects, whole numbers stay whole beside empty cells.
    return pd.concat([table.astype(object), _rows(failures)], ignore_index=True)[table.columns]


def with_failures(tabulated: Tabulated, failures: Sequence[Failure]) -> Tabulated:
    if not failures:
        return tabulated
    shown = _rows(failures).rename(columns=str.capitalize).assign(data="")
    section = Section("Failed", "Whatever rests on these fits is missing below.", shown)
    return replace(
        tabulated, table=with_failed_rows(tabulated.table, failures), sections=[section, *tabulated.sections]
    )
