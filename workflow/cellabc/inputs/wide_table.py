"""Tables with a row for each time and a column for each well, such as Incucyte's exports."""

import math
import re
from typing import NamedTuple

from cellabc.errors import InputError
from cellabc.inputs.sample import SHARE_COLUMNS
from cellabc.inputs.tables import Table, key, read_table

HOURS = {
    **dict.fromkeys(
        ("elapsed", "elapsed_h", "elapsed_hours", "time_h", "time_hr", "time_hours", "hours"), 1.0
    ),
    **dict.fromkeys(("time_min", "elapsed_min", "minutes"), 1 / 60),
    **dict.fromkeys(("time_d", "time_days", "days"), 24.0),
}
# By the start of an export's `Metric:` line.
METRICS = {
    "wound_width_um": "gap_width_um",
    "wound_width_m": "gap_width_um",
    "wound_confluence": "wound_confluence",
    "relative_wound_density": "relative_wound_density",
    "phase_object_confluence": "field_confluence",
    "phase_area_confluence": "field_confluence",
    "confluence": "field_confluence",
}
QUANTITIES = ("gap_width_um", "gap_area_um2", "radius_um", *SHARE_COLUMNS)
NO_WELL = re.compile(r"^(date|time|date_time)$|(^|_)(std|stdev|sd|se|sem)(_|$)")


class WideTable(NamedTuple):
    """`headings` are those of the columns that may be wells, as typed."""

    quantity: str
    headings: list[str]
    times_h: list[float]
    table: Table

    def values(self, heading: str) -> dict[float, float]:
        """A column's numbers by time. Shares are in per cent."""
        numbers = zip(self.times_h, self.table.numbers(key(heading)).tolist(), strict=True)
        return {time: value for time, value in numbers if not math.isnan(value)}


def read_wide_table(path: str, quantity: str | None = None) -> WideTable:
    """Times count from the first row's."""
    table = read_table(
        path,
        lambda keys: len(keys) > 1 and bool(HOURS.keys() & set(keys)),
        wanted="a column of times, named Elapsed, time_h or time_min, and a column for each well",
    )
    clock = next(column for column in table.columns if column in HOURS)
    if "" in table.keys[table.keys.index(clock) : table.keys.index([*table.columns][-1])]:
        raise InputError(f"{path}: a column has no heading. Name the well above each, or remove it.")
    times = (table.numbers(clock) * HOURS[clock]).tolist()
    for row, time in enumerate(times):
        if math.isnan(time) or time in times[:row]:
            raise InputError(f"{table.place(row)}: the time is missing or repeated. Give each row its own.")
    headings = [table.names[name] for name in table.columns if name not in HOURS and not NO_WELL.search(name)]
    if not (headings and times):
        raise InputError(f"{path}: it has no measurements. Give a column for each well beside the times.")
    since_start = [round(time - min(times), 6) for time in times]
    return WideTable(quantity or _stated_quantity(table), headings, since_start, table)


def _stated_quantity(table: Table) -> str:
    lines = (" ".join(filter(None, cells)) for cells in table.above)
    metric = next((line.partition(":")[2].strip() for line in lines if key(line).startswith("metric")), "")
    if found := [column for start, column in METRICS.items() if f"{key(metric)}_".startswith(f"{start}_")]:
        return found[0]
    said = (
        f"its metric '{metric}' is not one that cellabc knows" if metric else "it does not say what it holds"
    )
    raise InputError(f"{table.path}: {said}. Choose with --column: {', '.join(QUANTITIES)}.")
