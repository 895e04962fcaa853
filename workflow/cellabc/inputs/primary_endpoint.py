"""Check that the sheets can give the primary endpoint that the config names."""

import math
from collections.abc import Iterator, Sequence

from cellabc.inputs.config import ANIMAL_QUANTITIES, FITTED_QUANTITIES, TIME_TOLERANCE, PrimaryEndpoint
from cellabc.inputs.sample import SHARE_COLUMNS, Sample
from cellabc.inputs.settings import setting_problem
from cellabc.inputs.track_sets import TrackSet

GAP_COLUMNS, RADIUS_COLUMNS = (
    ("image", "mask", "gap_width_um", "gap_area_um2"),
    ("image", "mask", "radius_um", "profile"),
)
COUNT_COLUMNS = ("nuclei_image", "nuclei_labels", "positions", "counts")
# The sheet's columns that give each readout, by assay.
SOURCE_COLUMNS: dict[str, dict[str, tuple[str, ...]]] = {
    "front_speed": {"scratch": GAP_COLUMNS, "barrier": RADIUS_COLUMNS},
    **{name: {"scratch": GAP_COLUMNS} for name in ("half_closure_time", "closure", "gap_width")},
    "radius": {"barrier": RADIUS_COLUMNS},
    "cell_count": {"scratch": COUNT_COLUMNS, "barrier": (*COUNT_COLUMNS, "profile")},
    "cell_density": {"scratch": ("profile",)},
    **{name: {"scratch": (name,), "barrier": (name,)} for name in SHARE_COLUMNS},
}


def find_primary_problems(
    primary: PrimaryEndpoint, rows: Sequence[Sample], tracks: Sequence[TrackSet]
) -> Iterator[str]:
    quantity, time_h = primary.quantity, primary.time_h
    if quantity is None:
        if time_h:
            yield setting_problem("analyses.primary", "'time_h' needs a 'quantity', such as closure.")
        return
    if quantity in ANIMAL_QUANTITIES:
        is_available = any(source.wound or quantity != "bias" for source in tracks)
        required = "a track sheet" + " with a 'wound'" * (quantity == "bias")
    elif quantity in FITTED_QUANTITIES:
        is_available, required = bool(rows), "a sample sheet"
    else:
        sources = SOURCE_COLUMNS[quantity]
        rows = [row for row in rows if row.time_h > 0 and row.has(*sources.get(row.assay, ()))]
        columns = dict.fromkeys(column for columns in sources.values() for column in columns)
        is_available = bool(rows)
        required = f"{' or '.join(sources)} wells with one of {', '.join(columns)} after 0 h"
    if not is_available:
        yield setting_problem("analyses.primary.quantity", f"'{quantity}' needs {required}. Choose another.")
    elif time_h and (quantity not in SOURCE_COLUMNS or quantity == "half_closure_time"):
        yield setting_problem(
            "analyses.primary.time_h", f"'{quantity}' is compared over the whole time. Remove it."
        )
    elif time_h and not any(math.isclose(row.time_h, time_h, rel_tol=TIME_TOLERANCE) for row in rows):
        times = ", ".join(dict.fromkeys(f"{time:.3g}" for time in sorted(row.time_h for row in rows)))
        yield setting_problem(
            "analyses.primary.time_h", f"'{quantity}' is not measured at {time_h:g} h. Choose from {times}."
        )
