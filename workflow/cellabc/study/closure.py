"""What the wells' series of gap widths and radii give: closure, half closure and front speed."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellabc.inputs.batches import rows_by
from cellabc.statistics.estimates import Floats
from cellabc.study.front_speed import MAX_EXTRAPOLATION, Front, measure_speeds

AT_LEAST, AT_MOST, NOT_REACHED = "at least", "at most", "not reached"
NO_GAP, OTHER_WINDOW = "no gap at the start", "not over the shared window"
# Rough fronts meet in places when this fraction of the gap is left, and from then on it narrows more slowly.
CLOSED_FRACTION = 0.1
# A first width under one cell's, or under this fraction of the experiment's wider scratches, is no scratch.
MIN_GAP_UM, MIN_GAP_FRACTION, WIDE_QUANTILE = 20, 0.2, 0.9
# A well with under this fraction of its replicates' median first width, or time to close, is an outlier.
OUTLIER_FRACTION = 0.5


class Reading(NamedTuple):
    """`compared_value` is what contrasts use, NaN for none; `bound` is AT_LEAST or AT_MOST if it is one."""

    time_h: float
    quantity: str
    value: float
    compared_value: float
    note: str = ""
    bound: str = ""
    start_h: float = np.nan


class WellSeries(NamedTuple):
    """One quantity of one well: `values` are means over its fields, and `fields` has a column for each."""

    cell: Hashable
    times_h: Floats
    values: Floats
    fields: Floats


def derive_colony_readings(radii: Sequence[WellSeries], max_end_h: float) -> list[list[Reading]]:
    fronts = {
        index: Front(series.cell, series.times_h, series.values)
        for index, series in enumerate(radii)
        if len(series.times_h) > 1
    }
    speeds = _read_speeds(fronts, max_end_h)
    return [[speeds[index]] if index in speeds else [] for index in range(len(radii))]


def find_scratched(widths: Sequence[WellSeries]) -> list[bool]:
    """Return whether each well has a gap in its first image. Without one at the start, it may have closed."""
    first_widths = np.array([series.values[0] for series in widths])
    threshold = max(MIN_GAP_UM, MIN_GAP_FRACTION * np.quantile(first_widths, WIDE_QUANTILE))
    starts_h = {
        cell: min(series.times_h[0] for series in replicates)
        for cell, replicates in rows_by(widths, lambda series: series.cell).items()
    }
    return [
        bool(series.values[0] >= threshold)
        or not _has_start(series, starts_h[series.cell] if len(series.values) > 1 else 0)
        for series in widths
    ]


def _has_start(series: WellSeries, start_h: float) -> bool:
    return bool(series.times_h[0] - start_h <= MAX_EXTRAPOLATION * (series.times_h[-1] - start_h))


def derive_scratch_readings(
    widths: Sequence[WellSeries], start_h: float, max_end_h: float
) -> list[list[Reading]]:
    """Derive the readings of wells that have a gap. Closures count from `start_h`, the sheet's first time."""
    closed_at_h = list(map(_find_closing_time, widths))
    is_outlier = _find_outliers(widths, closed_at_h)
    fronts = {
        index: Front(
            *(series.cell, series.times_h, -series.values / 2),
            *(closed_at_h[index], is_outlier[index]),
        )
        for index, series in enumerate(widths)
        if len(series.times_h) > 1
    }
    speeds = _read_speeds(fronts, max_end_h)
    started = {
        index: series
        for index, series in enumerate(widths)
        if _has_start(series, start_h) and series.values[0] > 0
    }
    common_width_um = float(np.mean([series.values[0] for series in started.values()] or np.nan))
    return [
        [
            *(_read_closures(series, closed_at_h[index], common_width_um) if index in started else ()),
            *([speeds[index]] if index in speeds else ()),
        ]
        for index, series in enumerate(widths)
    ]


def _find_outliers(widths: Sequence[WellSeries], closed_at_h: Sequence[float]) -> list[bool]:
    sizes = [
        (series.values[0], min(closing_h, series.times_h[-1]))
        for series, closing_h in zip(widths, closed_at_h, strict=True)
    ]
    by_cell = defaultdict(list)
    for series, size in zip(widths, sizes, strict=True):
        by_cell[series.cell].append(size)
    limits = {cell: OUTLIER_FRACTION * np.median(values, axis=0) for cell, values in by_cell.items()}
    return [bool((size < limits[series.cell]).any()) for series, size in zip(widths, sizes, strict=True)]


def _find_closing_time(series: WellSeries) -> float:
    """Return when any field was first closed. A low width before mostly open ones is a failed scan."""
    closed_at_h = np.inf
    for column in series.fields.T:
        times_h, widths_um = series.times_h[~np.isnan(column)], column[~np.isnan(column)]
        is_low = widths_um < CLOSED_FRACTION * widths_um[0]
        low_fractions = (np.cumsum(is_low[::-1]) / np.arange(1, len(is_low) + 1))[::-1]
        if (is_closed := is_low & (low_fractions >= 0.5)).any():
            closed_at_h = min(closed_at_h, times_h[is_closed.argmax()])
    return closed_at_h


def _read_speeds(fronts: dict[int, Front], max_end_h: float) -> dict[int, Reading]:
    readings = {}
    for index, speed in zip(fronts, measure_speeds(list(fronts.values()), max_end_h), strict=True):
        bound = AT_LEAST if speed.is_lower_bound else ""
        compared, note = (speed.um_per_h, bound) if speed.is_compared else (np.nan, OTHER_WINDOW)
        readings[index] = Reading(
            speed.end_h, "front_speed", speed.um_per_h, compared, note, bound, speed.start_h
        )
    return readings


def _read_closures(series: WellSeries, closed_at_h: float, common_width_um: float) -> Iterator[Reading]:
    """Like cells close more of a narrow gap, so contrasts take each advance over `common_width_um`."""
    times_h, advances_um = series.times_h, series.values[0] - series.values
    closures = 100 * advances_um / series.values[0]
    scaled = 100 * advances_um / common_width_um
    for time_h, closure, compared in zip(times_h, closures, np.minimum(scaled, 100), strict=True):
        bound = AT_LEAST if time_h >= closed_at_h and compared < 100 else ""
        yield Reading(time_h, "closure", closure, compared, bound=bound)
    if len(times_h) > 1:
        half_h, scaled_half_h = (
            _find_half_time(times_h - times_h[0], values) for values in (closures, scaled)
        )
        bound = AT_MOST if closed_at_h <= times_h[1] else ""
        note = NOT_REACHED if np.isnan(half_h) else bound
        yield Reading(times_h[-1], "half_closure_time", half_h, scaled_half_h, note, bound)


def _find_half_time(times_h: Floats, closures_percent: Floats) -> float:
    """Return when the closure first reaches 50%, between two images; NaN if it never does."""
    if not (after := int((closures_percent >= 50).argmax())):
        return np.nan
    return float(np.interp(50, closures_percent[after - 1 : after + 1], times_h[after - 1 : after + 1]))
