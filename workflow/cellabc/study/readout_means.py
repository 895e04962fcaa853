"""Each condition's mean readouts, and which condition is its control."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cellabc.inputs.config import TIME_TOLERANCE
from cellabc.statistics.comparisons import Blocks, get_replicates
from cellabc.statistics.estimates import estimate_mean
from cellabc.study.closure import NO_GAP, NOT_REACHED, OTHER_WINDOW
from cellabc.study.controls import select_controls
from cellabc.study.readouts import QUANTITIES

MEAN_COLUMNS = [
    *("condition", "group", "dose", "dose_unit", "quantity", "time_h", "mean", "q05", "q95"),
    *("wells", "batches", "unit", "note", "data", "ci_low", "ci_high", "period"),
]
GROUP_COLUMNS = ("group", "assay", "cells_seeded", "treatment", "dose", "curve", "data")
WHOLE_SERIES = "whole series"


def with_common_times(readouts: pd.DataFrame) -> pd.DataFrame:
    """23.9 and 24.1 h become one time, unless a well has both. A well's speed has no time, but an `end_h`."""
    is_timed = readouts["quantity"].isin([name for name, quantity in QUANTITIES.items() if quantity.is_timed])
    wells_by_time = defaultdict(set)
    for time_h, well in zip(
        readouts["time_h"][is_timed].tolist(), readouts["well"][is_timed].tolist(), strict=True
    ):
        wells_by_time[time_h].add(well)
    clusters: list[list[float]] = []
    cluster_wells: set[str] = set()
    for time_h, wells in sorted(wells_by_time.items()):
        if not clusters or cluster_wells & wells or time_h > clusters[-1][0] * (1 + TIME_TOLERANCE):
            clusters.append([])
            cluster_wells = set()
        clusters[-1].append(time_h)
        cluster_wells |= wells
    common = {time_h: float(np.median(cluster)) for cluster in clusters for time_h in cluster}
    return readouts.assign(time_h=readouts["time_h"].map(common).where(is_timed), end_h=readouts["time_h"])


def list_rows(table: pd.DataFrame) -> list[Any]:
    """Return `table`'s rows as named tuples, several times faster than `itertuples` with text columns."""
    row_type = _get_row_type(tuple(table.columns))
    return list(map(row_type._make, zip(*(column.tolist() for _, column in table.items()), strict=True)))


@cache
def _get_row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns)  # type: ignore[misc]


def group_by_batch(rows: Iterable[Any], column: str) -> Blocks:
    """Collect a `column` of the readouts' rows, which are named tuples, by batch."""
    blocks = defaultdict(list)
    for row in rows:
        blocks[row.batch].append(getattr(row, column))
    return blocks


def format_period(rows: Iterable[Any]) -> str:
    """Label the time or the window of one quantity's rows, such as "24 h" or "0-18 h"."""
    labels = (
        f"{row.start_h:.4g}-{row.end_h:.4g} h"
        if row.quantity == "front_speed"
        else WHOLE_SERIES
        if np.isnan(row.time_h)
        else f"{row.time_h:.4g} h"
        for row in rows
    )
    return " or ".join(sorted(set(labels)))


def mean_table(readouts: pd.DataFrame, confidence_level: float) -> pd.DataFrame:
    """The wells that reached half closure are the fast ones, so there is a mean time only if all did."""
    samples = defaultdict(list)
    for row in list_rows(with_common_times(readouts)):
        if row.note != OTHER_WINDOW:
            samples[row.group, row.quantity, np.nan_to_num(row.time_h)].append(row)
    order = {group: index for index, group in enumerate(readouts["group"].unique())}
    means = []
    for key in sorted(samples, key=lambda key: (order[key[0]], *key[1:])):
        rows = samples[key]
        blocks, notes = group_by_batch(rows, "value"), [row.note for row in rows]
        estimate = estimate_mean(get_replicates(blocks))
        note = next((note for note in (NOT_REACHED, NO_GAP) if note in notes), max(notes))
        means.append(
            rows[0]._asdict()
            | {"mean": estimate.mean, **estimate.describe_intervals(confidence_level)}
            | {"wells": len(rows), "batches": len(blocks), "period": format_period(rows)}
            | {"note": note and f"{note} in {notes.count(note)} of {len(rows)} wells"}
        )
    return pd.DataFrame(means, columns=MEAN_COLUMNS)


def list_groups(readouts: pd.DataFrame) -> list[Any]:
    """Return the labels of each group in `readouts`."""
    return list_rows(readouts[list(GROUP_COLUMNS)].drop_duplicates("group"))


def references(readouts: pd.DataFrame, control: str | None) -> dict[str, str]:
    return select_controls(list_groups(readouts), control)
