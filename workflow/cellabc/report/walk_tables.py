"""The last touches to a group's table of posteriors."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cellabc.estimates import in_column_order
from cellabc.report.verdicts import with_verdicts
from cellabc.tracks.contrasts import format_condition
from cellabc.tracks.groups import Group
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.parameters import rescaled
from cellabc.tracks.windows import Window
from cellabc.validation.synthetic_tracks import true_parameters

QUOTED = ("bias", "persistence", "speed")


def worded_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """From a group's fits, which still have their `doubts`, or from the table of all groups' means."""
    if "doubts" in table:
        return with_verdicts(table).drop(columns="doubts").assign(group=None)
    return table[table["parameter"].isin(QUOTED)].assign(analysis="walk_moments", simulations=0)


def labelled(table: pd.DataFrame, group: Group) -> pd.DataFrame:
    """`condition` names the group and the window."""
    condition = [format_condition(group.label, window) for window in table["window"]]
    table = table.assign(condition=condition, group=group.label, data=group.data)
    table = in_column_order(table.drop(columns="source"))
    counts = {name: "Int64" for name in ("animals", "cells", "pairs") if name in table}
    return table.assign(cv=table["sd"] / table["mean"].abs()).astype(counts)


def with_truth(
    table: pd.DataFrame, pairs: Pairs, windows: Sequence[Window], cells: Mapping[str, Any]
) -> pd.DataFrame:
    """True values vary within a window, so its truth is their mean over its pairs."""
    truth = {}
    for window in windows:
        inside = window.select(pairs)
        means = rescaled(true_parameters(cells, inside.distance, inside.time).T).mean()
        truth.update({(*window.labels.values(), name): mean for name, mean in means.items()})
    return table.assign(
        truth=[
            truth.get(row) for row in zip(table["period"], table["window"], table["parameter"], strict=True)
        ]
    )
