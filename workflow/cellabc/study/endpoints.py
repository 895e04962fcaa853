"""Which quantities are endpoints, and which contrasts are primary, secondary or exploratory.

Endpoints are chosen by what was measured, and never by how their comparisons came out.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from cellabc.inputs.batches import rows_by
from cellabc.inputs.config import FITTED_QUANTITIES, Analyses, PrimaryEndpoint
from cellabc.statistics.contrasts import Contrast, DiagnosticFlag
from cellabc.statistics.decisions import Decision, Role, decide_contrasts
from cellabc.study.closure import NO_GAP
from cellabc.study.readout_means import list_rows

# An assay has one endpoint from each: how far the cells got, and how many there are.
READOUT_FAMILIES = (
    (
        *("front_speed", "radius", "relative_wound_density", "wound_confluence"),
        *("gap_width", "field_confluence", "closure", "half_closure_time"),
    ),
    ("cell_count", "cell_density"),
)
# Beyond this a percentage has little room left, so that slower cells catch up with faster ones.
CEILING_PERCENT = 90
SELECTION_COLUMNS = ("assay", "quantity", "time_h", "group", "batch", "well", "value", "unit", "note")
AGAINST_CONTROL = ("readout", "treatment")
# The primary contrasts are of the first of these kinds that the experiment has.
PRIMARY_KINDS = (AGAINST_CONTROL, ("cell type",), ("density",))


class ReadoutEndpoint(NamedTuple):
    """`time_h` is a common time, or NaN for a quantity of the whole series."""

    assay: str
    quantity: str
    time_h: float

    @property
    def name(self) -> str:
        return f"{self.quantity}_{self.assay}"


def select_readout_endpoints(readouts: pd.DataFrame, primary: PrimaryEndpoint) -> list[ReadoutEndpoint]:
    """Select each assay's endpoints from readouts with common times. `primary` replaces a default."""
    endpoints = []
    for assay, rows in rows_by(list_rows(readouts[list(SELECTION_COLUMNS)]), lambda row: row.assay).items():
        unscratched = {row.well for row in rows if row.note == NO_GAP}
        half = len({row.group for row in rows if row.well not in unscratched}) / 2
        by_quantity = rows_by(rows, lambda row: row.quantity)
        for family in READOUT_FAMILIES:
            names = [name for name in family if name in by_quantity]
            is_named = primary.quantity in names
            # The first quantity that half of the groups have, at its best time.
            ranks = {}
            for name in [primary.quantity] if is_named else names:
                time_h, group_count = _select_time(by_quantity[name], primary.time_h if is_named else None)
                ranks[ReadoutEndpoint(assay, str(name), time_h)] = time_h != 0, group_count >= half
            endpoints += [max(ranks, key=ranks.__getitem__)] if ranks else []
    return endpoints


def _select_time(rows: Sequence[Any], stated_h: float | None) -> tuple[float, int]:
    """Return the time at which to compare one quantity's `rows`, and the groups that have it.

    It is the last time that the most groups and batches have in most of their wells, before a ceiling.
    """
    if math.isnan(rows[0].time_h):
        return math.nan, len({row.group for row in rows})
    by_time = rows_by(rows, lambda row: row.time_h)
    counts = {time_h: Counter((row.group, row.batch) for row in same) for time_h, same in by_time.items()}
    sizes: Counter[tuple[str, str]] = reduce(or_, counts.values())

    def rank_time(time_h: float) -> tuple[float, ...]:
        cells = [
            cell
            for cell, count in counts[time_h].items()
            if count >= max(sizes[cell] / 2, min(sizes[cell], 2))
        ]
        groups = rows_by(by_time[time_h], lambda row: row.group).values()
        is_saturated = (
            rows[0].unit == "%"
            and max(fmean(row.value for row in same) for same in groups) >= CEILING_PERCENT
        )
        return time_h > 0, len({group for group, _ in cells}), len(cells), not is_saturated, time_h

    time_h = (
        min(by_time, key=lambda time_h: abs(time_h - stated_h)) if stated_h else max(by_time, key=rank_time)
    )
    return time_h, len({row.group for row in by_time[time_h]})


def select_fitted_endpoints(parameters: Collection[str], primary: PrimaryEndpoint) -> list[str]:
    """λ is an endpoint only where no growth rate says the same under any model, or if it is the primary."""
    is_redundant = "growth_rate" in parameters and primary.quantity != "lambda"
    return [
        name for name in FITTED_QUANTITIES if name in parameters and not (name == "lambda" and is_redundant)
    ]


def assign_roles(contrasts: Sequence[Contrast], primary: PrimaryEndpoint) -> list[Role]:
    """By default the primary endpoint is the first in `contrasts`: readouts come before fits and tracks."""
    candidates = [
        index
        for index, contrast in enumerate(contrasts)
        if contrast.endpoint and primary.quantity in (None, contrast.parameter)
    ]
    by_kind = ([index for index in candidates if contrasts[index].kind in kinds] for kinds in PRIMARY_KINDS)
    indices = next(filter(None, by_kind), [])
    chosen = {
        index
        for index in indices
        if primary.quantity or contrasts[index].endpoint == contrasts[indices[0]].endpoint
    }
    return [
        Role.PRIMARY if index in chosen else Role.SECONDARY if contrast.endpoint else Role.EXPLORATORY
        for index, contrast in enumerate(contrasts)
    ]


def _share_exclusion_flags(contrasts: Sequence[Contrast]) -> list[Contrast]:
    """Fits rest on the readouts' images, so their contrasts remark on the same missing ones."""
    remarks: dict[tuple[str, str], list[DiagnosticFlag]] = defaultdict(list)
    for contrast in contrasts:
        if contrast.kind == "readout" and contrast.endpoint:
            remarks[contrast.tested.condition, contrast.reference.condition] += [
                flag for flag in contrast.flags if flag.code == "unequal_missing"
            ]
    return [
        contrast._replace(
            flags=(*contrast.flags, *remarks[contrast.tested.condition, contrast.reference.condition])
        )
        if contrast.kind == "treatment" and contrast.parameter in FITTED_QUANTITIES
        else contrast
        for contrast in contrasts
    ]


def decide_experiment(contrasts: Sequence[Contrast], analyses: Analyses) -> list[Decision]:
    contrasts = _share_exclusion_flags(contrasts)
    return decide_contrasts(contrasts, assign_roles(contrasts, analyses.primary), analyses.confidence_level)
