"""The readouts' contrasts with the control, each with its diagnostic flags."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellabc.inputs.batches import rows_by
from cellabc.inputs.config import TIME_TOLERANCE, Analyses
from cellabc.statistics.comparisons import Design, compare_groups
from cellabc.statistics.contrasts import REMARK, Comparison, Contrast, ContrastStatus, DiagnosticFlag, Side
from cellabc.study.closure import AT_LEAST, AT_MOST, NO_GAP, OTHER_WINDOW
from cellabc.study.controls import select_controls
from cellabc.study.endpoints import select_readout_endpoints
from cellabc.study.readout_means import (
    format_period,
    group_by_batch,
    list_groups,
    list_rows,
    with_common_times,
)
from cellabc.study.readout_plan import Labels
from cellabc.study.readouts import QUANTITIES

MAX_EXPLORATORY_TIMES = 4
# The measurements that each derived readout comes from, and the kinds of image that give each measurement.
SOURCES = {
    "front_speed": ("gap_width", "radius"),
    "closure": ("gap_width",),
    "half_closure_time": ("gap_width",),
}
IMAGE_KINDS = {"gap_width": ("gap",), "radius": ("colony",), "cell_count": ("field", "transect")}

# A row of the readouts, as a named tuple.
type Row = Any


def compare_readouts(
    readouts: pd.DataFrame,
    flagged: pd.DataFrame,
    analyses: Analyses,
    includes_exploratory: bool = True,
    sheet_groups: Sequence[Labels] = (),
) -> list[Contrast]:
    """Contrast each group with its control, the endpoints first. `flagged` is the table of flagged images.

    With the labels of all `sheet_groups`, one whose every image was excluded gets a contrast that says so.
    """
    readouts = with_common_times(readouts)
    endpoints = select_readout_endpoints(readouts, analyses.primary)
    rows = rows_by(list_rows(readouts), lambda row: row.group)
    excluded = rows_by(
        (image for image in list_rows(flagged) if image.used == "no"), lambda image: image.group
    )
    all_labels = sheet_groups or list_groups(readouts)
    groups = {
        labels.group: _Group(labels, rows.get(labels.group, ()), excluded.get(labels.group, ()))
        for labels in all_labels
    }
    controls = {
        group: control
        for group, control in select_controls(all_labels, analyses.control).items()
        if group != control
    }
    contrasts: list[Contrast] = []
    for control, names in rows_by(controls, controls.__getitem__).items():
        reference, tested = groups[control], [groups[name] for name in names]
        planned = {
            (endpoint.quantity, np.nan_to_num(endpoint.time_h)): endpoint.name
            for endpoint in endpoints
            if endpoint.assay == reference.assay
        }
        exploratory = {
            (quantity, time_h): ""
            for quantity, description in QUANTITIES.items()
            if includes_exploratory
            for time_h in (_select_times(reference, tested, quantity) if description.is_timed else [0])
        }
        for (quantity, time_h), endpoint in (planned | exploratory | planned).items():
            contrasts += _compare_with_control(tested, reference, quantity, time_h, endpoint)
    order = {endpoint.name: index for index, endpoint in enumerate(endpoints)}
    return sorted(contrasts, key=lambda contrast: order.get(contrast.endpoint, len(order)))


class _Group:
    """One group's rows, by quantity and time. A quantity of the whole series has the time 0."""

    def __init__(self, labels: Labels, rows: Sequence[Row], excluded_images: Sequence[Row]) -> None:
        self.name, self.assay, self.excluded_images = labels.group, labels.assay, excluded_images
        self.is_synthetic = labels.data == "synthetic"
        self.samples = rows_by(rows, lambda row: (row.quantity, 0 if math.isnan(row.time_h) else row.time_h))
        self.unscratched_count = sum(row.note == NO_GAP for row in rows)
        self.batches = {row.batch for row in rows}
        self.well_count = len({row.well for row in rows})

    def get_times(self, quantity: str) -> set[float]:
        return {time_h for name, time_h in self.samples if name == quantity}

    def get_compared(self, quantity: str, time_h: float) -> list[Row]:
        return [row for row in self.samples.get((quantity, time_h), ()) if row.note != OTHER_WINDOW]

    def find_last_time(self, quantity: str) -> float:
        """Return when the measurement behind `quantity` was last made, or excluded."""
        times_h = [time_h for name in SOURCES.get(quantity, [quantity]) for time_h in self.get_times(name)]
        return max([*times_h, *(image.time_h for image in self.excluded_images)], default=0)

    def get_schedules(self, quantity: str, end_h: float) -> Mapping[str, Mapping[str, set[float]]]:
        """Return the times at which each well has the measurement behind `quantity` by `end_h`, by batch."""
        schedules: dict[str, dict[str, set[float]]] = defaultdict(lambda: defaultdict(set))
        for (name, time_h), rows in self.samples.items():
            for row in rows if name in SOURCES.get(quantity, [quantity]) and time_h <= end_h else ():
                schedules[row.batch][row.well].add(time_h)
        return schedules


def _select_times(reference: _Group, tested: Sequence[_Group], quantity: str) -> list[float]:
    """Select a few times, spread evenly up to the last that each group shares with the control."""
    selected = set()
    for group in tested:
        if times := sorted(reference.get_times(quantity) & group.get_times(quantity) - {0}):
            steps = np.arange(1, MAX_EXPLORATORY_TIMES + 1)
            selected |= {times[index] for index in -(-len(times) * steps // MAX_EXPLORATORY_TIMES) - 1}
    return sorted(selected)


def _compare_with_control(
    tested: Sequence[_Group], reference: _Group, quantity: str, time_h: float, endpoint: str
) -> Iterator[Contrast]:
    """An endpoint gets a contrast even where it cannot be compared, so that the page can say why."""
    control = reference.get_compared(quantity, time_h)
    samples = {group.name: _match_windows(group.get_compared(quantity, time_h), control) for group in tested}
    blocks = {
        name: group_by_batch(rows, "compared_value")
        for name, rows in samples.items()
        if _is_complete(rows) and _is_complete(control)
    }
    comparisons = compare_groups(blocks, group_by_batch(control, "compared_value"))
    for group in tested:
        if comparison := comparisons.get(group.name):
            sides = samples[group.name], _select_compared_batches(control, samples[group.name])
            flags = [*_flag_design(comparison, sides), *_flag_bounds(sides, quantity)]
        elif endpoint:
            comparison, sides = Comparison(), (group.get_compared(quantity, time_h), control)
            flags = [_explain_missing_comparison((group, reference), sides, quantity)]
        else:
            continue
        if comparison.design:
            flags += _flag_exclusions((group, reference), quantity, time_h)
            flags += _flag_omitted_batches((group, reference), sides[0])
        periods = [format_period(rows or [*sides[0], *sides[1]]) for rows in sides]
        yield Contrast(
            *("readout", quantity, QUANTITIES[quantity].unit),
            *(Side(group.name, periods[0]), Side(reference.name, periods[1]), comparison),
            _name_replicates(comparison),
            group.is_synthetic or reference.is_synthetic,
            endpoint,
            tuple(flags),
        )


def _is_complete(rows: Sequence[Row]) -> bool:
    """The wells that reached half closure are the fast ones, so a group counts only if all did."""
    return bool(rows) and not any(np.isnan(row.compared_value) for row in rows)


def _select_compared_batches(rows: Sequence[Row], others: Sequence[Row]) -> Sequence[Row]:
    batches = {row.batch for row in others}
    return [row for row in rows if row.batch in batches] or rows


def _match_windows(rows: Sequence[Row], control: Sequence[Row]) -> Sequence[Row]:
    """Keep the rows in the batches that are compared, and of speeds only those over the control's window."""
    rows = _select_compared_batches(rows, control)
    if not rows or rows[0].quantity != "front_speed":
        return rows
    windows = {row.batch: (row.start_h, row.end_h) for row in control}
    if rows[0].batch in windows:
        return [row for row in rows if (row.start_h, row.end_h) == windows[row.batch]]
    return rows if len({*windows.values(), *((row.start_h, row.end_h) for row in rows)}) == 1 else []


def _name_replicates(comparison: Comparison) -> str:
    if min(comparison.tested_count, comparison.reference_count) == 1:
        return "one well"
    return "batches" if comparison.design in (Design.PAIRED_BLOCKS, Design.SEPARATE_BLOCKS) else "wells"


def _explain_missing_comparison(
    groups: Sequence[_Group], sides: Sequence[Sequence[Row]], quantity: str
) -> DiagnosticFlag:
    for group, rows in zip(groups, sides, strict=True):
        if not _is_complete(rows):
            is_unscratched = group.unscratched_count and quantity in SOURCES
            code = "not_reached" if rows else "no_gap" if is_unscratched else "not_measured"
            return DiagnosticFlag(code, ContrastStatus.NO_RESULT, group.name)
    return DiagnosticFlag("unlike_times", ContrastStatus.UNLIKE_TIMES)


def _flag_design(comparison: Comparison, sides: Sequence[Sequence[Row]]) -> Iterator[DiagnosticFlag]:
    for rows in sides:
        if len(rows) == 1:
            yield DiagnosticFlag("one_well", ContrastStatus.ONE_WELL, rows[0].group)
    if comparison.design == Design.CONFOUNDED:
        yield DiagnosticFlag("confounded", ContrastStatus.CONFOUNDED)


def _flag_bounds(sides: Sequence[Sequence[Row]], quantity: str) -> Iterator[DiagnosticFlag]:
    """A well whose gap had closed might have gone further: to 100% in closure, and by any amount in speed."""
    for rows, is_reference in zip(sides, (False, True), strict=True):
        bounds = Counter(row.bound for row in rows)
        if not (bounds[AT_LEAST] or bounds[AT_MOST]):
            continue
        shift, code = (0.0, np.inf) if bounds[AT_LEAST] else (-np.inf, 0.0), "closed_unseen"
        if quantity == "closure":
            shift, code = (
                (0.0, sum(100 - row.compared_value for row in rows if row.bound) / len(rows)),
                "closed",
            )
        flag = DiagnosticFlag(code, ContrastStatus.UNDECIDED, rows[0].group, shift)
        yield flag.negate_shift() if is_reference else flag


def _flag_omitted_batches(groups: Sequence[_Group], compared: Sequence[Row]) -> Iterator[DiagnosticFlag]:
    shared = groups[0].batches & groups[1].batches
    if omitted := shared - {row.batch for row in compared}:
        yield DiagnosticFlag(
            "batches_omitted", ContrastStatus.DOUBTFUL, groups[0].name, REMARK, (len(omitted), len(shared))
        )


def _flag_exclusions(groups: Sequence[_Group], quantity: str, time_h: float) -> Iterator[DiagnosticFlag]:
    """Remark where the sides lack different fractions of their measurements, or of their scratches."""
    end_h = np.inf
    if quantity == "front_speed":
        # A speed's window ends before either side's follow-up does, so later images are not missing from it.
        end_h = (1 + TIME_TOLERANCE) * min(group.find_last_time(quantity) for group in groups)
    schedules = [group.get_schedules(quantity, end_h) for group in groups]
    kinds = {kind for name in SOURCES.get(quantity, [quantity]) for kind in IMAGE_KINDS.get(name, ())}
    missing_counts, planned_counts = [], []
    for group, schedule in zip(groups, schedules, strict=True):
        missing, planned, seen = 0, 0, set()
        for batch, wells in schedule.items():
            # Images are counted, as clock times may differ from well to well.
            lengths = [len(times) for side in schedules for times in side.get(batch, {}).values()]
            # Wells that were each fixed at one time were never meant to have the others.
            is_followed = max(lengths) > 1
            for well, times in wells.items():
                due = (is_followed or time_h in times) if time_h else max(lengths) if is_followed else 1
                missing, planned = missing + due - (time_h in times if time_h else len(times)), planned + due
                seen.add(well)
        lost = sum(
            image.well not in seen
            and image.kind in kinds
            and (not time_h or np.isclose(image.time_h, time_h, TIME_TOLERANCE))
            for image in group.excluded_images
        )
        missing_counts.append(missing + lost)
        planned_counts.append(planned + lost)
    if missing_counts[0] * planned_counts[1] != missing_counts[1] * planned_counts[0]:
        yield DiagnosticFlag(
            "unequal_missing", ContrastStatus.DOUBTFUL, groups[0].name, REMARK, tuple(missing_counts)
        )
    for group, missing in zip(groups, missing_counts, strict=True) if quantity in SOURCES else ():
        uncompared = len(group.samples.get((quantity, time_h), ())) - len(
            group.get_compared(quantity, time_h)
        )
        if uncompared > missing:
            counts = uncompared, group.well_count
            yield DiagnosticFlag("wells_omitted", ContrastStatus.DOUBTFUL, group.name, REMARK, counts)
        if group.unscratched_count:
            counts = group.unscratched_count, group.well_count
            yield DiagnosticFlag("some_without_gap", ContrastStatus.DOUBTFUL, group.name, REMARK, counts)
