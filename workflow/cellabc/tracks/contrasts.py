"""Contrasts between sets of animals: conditions, cell types, periods and distances from the wound."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellabc.inputs.config import ANIMAL_QUANTITIES
from cellabc.statistics.comparisons import Design, compare_estimates
from cellabc.statistics.contrasts import (
    REMARK,
    UNBOUNDED,
    Comparison,
    Contrast,
    ContrastStatus,
    DiagnosticFlag,
    Side,
)
from cellabc.statistics.estimates import Estimate
from cellabc.tracks.groups import Group
from cellabc.tracks.measures import MEASURES
from cellabc.tracks.windows import ALL, Window


class Selection(NamedTuple):
    group: Group
    window: Window

    @property
    def side(self) -> Side:
        labels = self.window.labels
        return Side(format_condition(self.group.label, labels["window"]), labels["period"])


class Animals(NamedTuple):
    """One measure in one selection: the estimates of the animals with enough steps, and the counts of all.

    drift_shift: how far the mean would move if the cells' shared motion were drift.
    """

    estimates: dict[str, Estimate]
    tracks: int
    steps: int
    most_steps: int
    drift_remains: bool
    drift_shift: float
    omitted_count: int


type Measured = Mapping[Selection, Mapping[str, Animals]]


def format_condition(group: str, window: str) -> str:
    return group if window == ALL else f"{group}, {window}"


def get_unit(name: str, group: Group) -> str:
    return MEASURES[name].unit.replace("min", group.time_unit)


def collect_animals(
    tables: Mapping[Group, pd.DataFrame], is_registered: bool = False
) -> dict[Selection, dict[str, Animals]]:
    """Read each group's `Summary.animals`. Movies that the user has registered have no drift to doubt."""
    measured = {}
    for group, table in tables.items():
        rows: dict[tuple[str, ...], list[Any]] = defaultdict(list)
        for row in (
            table.assign(drift_remains=False, drift_shift=0) if is_registered else table
        ).itertuples():
            rows[row.period, row.window, row.parameter].append(row)
        for window in group.windows:
            measured[Selection(group, window)] = {
                name: _summarize_animals(rows[key])
                for name in MEASURES
                if (key := (*window.labels.values(), name)) in rows
            }
    return measured


def compare_tracks(groups: Sequence[Group], measured: Measured, control: str | None) -> list[Contrast]:
    """Contrast every measure, the endpoints first."""
    families = defaultdict(list)
    for kind, tested, reference in _list_pairs(groups, measured, control):
        families[kind, reference].append(tested)
    contrasts = [
        contrast
        for (kind, reference), tested in families.items()
        for name in MEASURES
        for contrast in _compare_measure(kind, name, tested, reference, measured)
    ]
    return sorted(contrasts, key=lambda contrast: [*ANIMAL_QUANTITIES, ""].index(contrast.endpoint))


def _summarize_animals(rows: Sequence[Any]) -> Animals:
    used = [row for row in rows if not np.isnan(row.mean)]
    return Animals(
        {row.animal: Estimate(row.mean, row.se, row.df) for row in used},
        sum(row.tracks for row in used),
        sum(row.steps for row in used),
        max(row.steps for row in rows),
        any(row.drift_remains for row in used),
        float(np.nansum([row.drift_shift for row in used])) / max(len(used), 1),
        len(rows) - len(used),
    )


def _compare_measure(
    kind: str, name: str, tested: Sequence[Selection], reference: Selection, measured: Measured
) -> Iterator[Contrast]:
    is_whole = not reference.window.distance_um and (kind == "period" or not reference.window.period_h)
    endpoint = name if name in ANIMAL_QUANTITIES and is_whole and kind != "window" else ""
    control = measured.get(reference, {}).get(name)
    for selection in tested if endpoint == "bias" and reference in measured else ():
        if selection in measured and (name in measured[selection]) == (control is None):
            unwounded = reference if control is None else selection
            flag = DiagnosticFlag("no_wound", ContrastStatus.NO_RESULT, unwounded.group.label)
            labels = kind, name, "", selection.side, reference.side
            yield Contrast(*labels, Comparison(), "animals", selection.group.synthetic, endpoint, (flag,))
    if control is None:
        return
    samples = {
        selection: animals
        for selection in tested
        if (animals := measured.get(selection, {}).get(name))
        and (endpoint or (animals.estimates and control.estimates))
    }
    comparable = {
        selection: animals.estimates
        for selection, animals in samples.items()
        if animals.estimates and control.estimates and selection.group.steps_like(reference.group)
    }
    is_log = MEASURES[name].is_positive and all(
        estimate.mean > 0 for side in (control.estimates, *comparable.values()) for estimate in side.values()
    )
    transform = _convert_to_log if is_log else dict
    comparisons = (
        compare_estimates(
            {selection: transform(estimates) for selection, estimates in comparable.items()},
            transform(control.estimates),
        )
        if comparable
        else {}
    )
    for selection, animals in samples.items():
        comparison = comparisons.get(selection, Comparison())
        if is_log:
            means = np.exp([comparison.tested_mean, comparison.reference_mean])
            comparison = comparison._replace(is_log=True, tested_mean=means[0], reference_mean=means[1])
        sides = (selection, animals), (reference, control)
        yield Contrast(
            *(kind, name, get_unit(name, selection.group), selection.side, reference.side, comparison),
            "tracks" if comparison.design == Design.SINGLE_ESTIMATES else "animals",
            selection.group.synthetic or reference.group.synthetic,
            endpoint,
            tuple(dict.fromkeys(_flag_sides(name, comparison, sides))),
            has_ratio=is_log,
        )


def _convert_to_log(estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {animal: Estimate(np.log(mean), se / mean, df) for animal, (mean, se, df) in estimates.items()}


def _flag_sides(
    name: str, comparison: Comparison, sides: Sequence[tuple[Selection, Animals]]
) -> Iterator[DiagnosticFlag]:
    if not sides[0][0].group.steps_like(sides[1][0].group):
        yield DiagnosticFlag("unlike_steps", ContrastStatus.UNLIKE_STEPS)
    elif comparison.design == Design.SINGLE_ESTIMATES:
        is_one_track = np.isnan(comparison.effect.se)
        status = ContrastStatus.ONE_TRACK if is_one_track else ContrastStatus.ONE_ANIMAL
        yield DiagnosticFlag(status.value, status)
    means = comparison.tested_mean, comparison.reference_mean
    for (selection, animals), mean, is_reference in zip(sides, means, (False, True), strict=True):
        subject = selection.group.label
        if not animals.estimates:
            yield DiagnosticFlag("too_few_steps", ContrastStatus.NO_RESULT, subject)
            continue
        if len(animals.estimates) == 1 and comparison.design == Design.SEPARATE_BLOCKS:
            yield DiagnosticFlag("lone_animal", ContrastStatus.ONE_ANIMAL, subject, REMARK)
        if animals.omitted_count:
            counts = animals.omitted_count, animals.omitted_count + len(animals.estimates)
            yield DiagnosticFlag("animals_omitted", ContrastStatus.DOUBTFUL, subject, REMARK, counts)
        if animals.drift_remains and MEASURES[name].feels_drift:
            # Drift can hide attraction as well as imitate it, so the cells' shared motion does not bound it.
            yield DiagnosticFlag("drift_remains", ContrastStatus.DOUBTFUL, subject, UNBOUNDED)
        elif animals.drift_shift and comparison.design:
            shift = (
                np.log(max(1 + animals.drift_shift / mean, 1e-9))
                if comparison.is_log
                else animals.drift_shift
            )
            flag = DiagnosticFlag(
                "shared_motion", ContrastStatus.DOUBTFUL, subject, (min(shift, 0), max(shift, 0))
            )
            yield flag.negate_shift() if is_reference else flag


def _list_pairs(
    groups: Sequence[Group], measured: Measured, control: str | None
) -> Iterator[tuple[str, Selection, Selection]]:
    for group in groups:
        conditions = [other for other in groups if other.cell_type == group.cell_type]
        references = {
            # A named control that this cell type lacks gives it no contrast.
            "treatment": next((other for other in conditions if control in (None, other.condition)), group),
            "cell type": next(other for other in groups if other.condition == group.condition),
        }
        for kind, reference in references.items():
            for window in group.windows if reference != group else ():
                yield kind, Selection(group, window), Selection(reference, window)
        periods = sorted({window.period_h for window in group.windows if window.period_h})
        spans = sorted({window.distance_um for window in group.windows if window.distance_um})
        for earlier, later in pairwise(periods):
            for span in (None, *spans):
                yield "period", Selection(group, Window(later, span)), Selection(group, Window(earlier, span))
        for period in (*periods,) or (None,):
            selections = {span: Selection(group, Window(period, span)) for span in spans}
            filled = [span for span in spans if _has_cells(measured.get(selections[span], {}))]
            for span in filled:
                # Windows that overlap share steps.
                if span[0] >= filled[0][1]:
                    yield "window", selections[span], selections[filled[0]]


def _has_cells(measures: Mapping[str, Animals]) -> bool:
    return "persistence" in measures and bool(measures["persistence"].estimates)
