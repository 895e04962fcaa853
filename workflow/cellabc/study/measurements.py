"""Every well's measurements, as the fits see them."""

import pandas as pd

from cellabc.assays.measurements import read_wells
from cellabc.assays.records import Group


def measurement_table(group: Group) -> pd.DataFrame:
    """A row a number: well, time_h, kind, place (the region or band from 1, or 0) and value."""
    rows = [
        (well.name, time, summary.kind, summary.place, value)
        for well in read_wells(group)
        for time, values in well.measured.items()
        for summary, value in zip(well.assay.summaries(time, group.bench), values, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["well", "time_h", "kind", "place", "value"]).dropna()
    return table.sort_values("time_h", kind="stable")
