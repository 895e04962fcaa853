"""The table of all estimates."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from cellabc.files import PathLike, read_tsv

LEADING_COLUMNS = [
    *("analysis", "condition", "period", "parameter", "unit"),
    *("mean", "sd", "q05", "q95", "cv", "ess", "mcse"),
    *("simulations", "verdict", "truth", "data"),
]
TEXT_COLUMNS = ("analysis", "condition", "period", "treatment", "group", "window", "unit", "verdict")


def in_column_order(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that colonies and tracks share come first."""
    return table.reindex(columns=list(dict.fromkeys([*LEADING_COLUMNS, *table.columns])))


def read_estimates(paths: Iterable[PathLike], more: Sequence[Mapping[str, str]] = ()) -> pd.DataFrame:
    """The tables' rows, and `more`."""
    parts = [read_tsv(path, TEXT_COLUMNS) for path in paths]
    table = in_column_order(pd.concat([*parts, pd.DataFrame(list(more))], ignore_index=True))
    return table.astype(
        {name: "Int64" for name in table if name.endswith(("simulations", "cells_seeded", "wells"))}
    )
