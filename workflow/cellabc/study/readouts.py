"""Each well's readouts: numbers that come from the measurements alone, with no model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellabc.assays.records import Record
from cellabc.files import PathLike, read_tsv
from cellabc.imaging.measured import Frame, find_used_frame, overlay_path
from cellabc.imaging.shared_jumps import read_replicate_frames
from cellabc.inputs.batches import rows_by
from cellabc.inputs.geometry import Barrier, Field
from cellabc.inputs.positions import read_positions
from cellabc.inputs.profiles import count_colony_cells, read_profile
from cellabc.statistics.estimates import Floats
from cellabc.study.closure import (
    NO_GAP,
    Reading,
    WellSeries,
    derive_colony_readings,
    derive_scratch_readings,
    find_scratched,
)
from cellabc.study.readout_plan import Labels, Moment, Well


class Quantity(NamedTuple):
    title: str
    unit: str
    is_timed: bool = True


# In the order in which one stands for a well.
QUANTITIES = {
    "front_speed": Quantity("Front speed", "µm/h", is_timed=False),
    "half_closure_time": Quantity("Time to half closure", "h", is_timed=False),
    "closure": Quantity("Closure", "%"),
    "gap_width": Quantity("Gap width", "µm"),
    "radius": Quantity("Radius", "µm"),
    "relative_wound_density": Quantity("Relative wound density", "%"),
    "wound_confluence": Quantity("Wound confluence", "%"),
    "cell_count": Quantity("Cell count", "cells"),
    "cell_density": Quantity("Mean cell density", "cells/mm²"),
    "field_confluence": Quantity("Confluence", "%"),
}
COLUMNS = [
    *("well", "condition", "time_h", "quantity", "value", "unit", "note"),
    *Labels._fields[2:],
    *("start_h", "compared_value", "bound"),
]
TEXT = ("well", "condition", "note", "bound", "group", "treatment", "batch", "dose_unit", "curve")
FLAG_COLUMNS = ["well", "condition", "time_h", "image", "used", "reason", "overlay", "data", "group", "kind"]
# Enough for any measurement, and few enough to turn floating-point residue into 0.
DECIMALS = 9

# The frames of each file of measurements that exists, by its path.
type Frames = Mapping[str, Sequence[Frame]]


def read_well_frames(wells: Sequence[Well], measured: Collection[str]) -> Frames:
    """Read those of the wells' files that are in `measured`, each group's together."""
    frames: dict[str, Sequence[Frame]] = {}
    for replicates in rows_by(wells, lambda well: well.labels.group).values():
        records = (moment.record for well in replicates for moment in well.moments)
        frames |= read_replicate_frames(
            {path: record.well for record in records for path in record.files.values() if path in measured}
        )
    return frames


def readout_table(
    wells: Sequence[Well], frames: Frames, barrier: Barrier, field: Field | None, max_end_h: float = np.inf
) -> pd.DataFrame:
    """Tabulate every readout of every well. The window of the front speeds ends by `max_end_h`."""
    measured = [_measure_well(well, frames, barrier, field) for well in wells]
    readings = [
        [
            Reading(time_h, quantity, value, value)
            for quantity, series in by_quantity.items()
            for time_h, value in zip(series.times_h, series.values, strict=True)
        ]
        for by_quantity in measured
    ]
    radii, widths = (
        {
            index: by_quantity[quantity]
            for index, by_quantity in enumerate(measured)
            if quantity in by_quantity
        }
        for quantity in ("radius", "gap_width")
    )
    for index, derived in zip(radii, derive_colony_readings(list(radii.values()), max_end_h), strict=True):
        readings[index] += derived
    if widths:
        for index, has_gap in zip(list(widths), find_scratched(list(widths.values())), strict=True):
            if not has_gap:
                readings[index][0] = readings[index][0]._replace(note=NO_GAP)
                del widths[index]
        # Closures that count from different times could not be compared.
        start_h = min(
            moment.record.time_h
            for labels, moments in wells
            if labels.assay == "scratch"
            for moment in moments
        )
        derived_readings = derive_scratch_readings(list(widths.values()), start_h, max_end_h)
        for index, derived in zip(widths, derived_readings, strict=True):
            readings[index] += derived
    rows = [
        (*well.labels, *reading, QUANTITIES[reading.quantity].unit)
        for well, well_readings in zip(wells, readings, strict=True)
        for reading in well_readings
    ]
    table = pd.DataFrame(rows, columns=[*Labels._fields, *Reading._fields, "unit"])[COLUMNS]
    table = table.round(dict.fromkeys(("value", "compared_value"), DECIMALS))
    return table.astype({"cells_seeded": "Int64"})


def read_readouts(path: PathLike) -> pd.DataFrame:
    return fill_missing_labels(read_tsv(path, TEXT))


def fill_missing_labels(readouts: pd.DataFrame) -> pd.DataFrame:
    """Give the labels that rows are grouped by a value, as pandas drops missing keys."""
    return readouts.fillna(dict.fromkeys(TEXT, "") | {"cells_seeded": 0}).astype({"dose": float})


def flagged_images(wells: Sequence[Well], frames: Frames) -> pd.DataFrame:
    rows = [
        {
            **labels._asdict(),
            "time_h": frame["time_h"],
            "image": frame["image"],
            "used": "yes" if frame["is_used"] else "no",
            "reason": " ".join(frame["doubts"]),
            "overlay": str(overlay_path(path.removesuffix(".json"), frame["time_h"])),
            "kind": kind,
        }
        for labels, moments in wells
        for kind, path in dict.fromkeys(item for moment in moments for item in moment.record.files.items())
        for frame in frames.get(path, ())
        if frame["doubts"]
    ]
    return pd.DataFrame(rows, columns=FLAG_COLUMNS)


def _measure_well(well: Well, frames: Frames, barrier: Barrier, field: Field | None) -> dict[str, WellSeries]:
    """Return the series of each quantity that was measured, with the gap's width first."""
    values: dict[str, dict[str, dict[float, float]]] = defaultdict(lambda: defaultdict(dict))
    for moment, quantity, value in _measure_colony_profiles(well):
        values[quantity][moment.field][moment.record.time_h] = value
    for moment in well.moments:
        for quantity, value in _values(moment, well.labels.assay, frames, barrier, field):
            values[quantity][moment.field][moment.record.time_h] = value
    series = {}
    for quantity in sorted(values, key=list(QUANTITIES).index):
        times_h = sorted({time_h for by_time in values[quantity].values() for time_h in by_time})
        fields = np.array(
            [[by_time.get(t, np.nan) for by_time in values[quantity].values()] for t in times_h]
        )
        means = _average_fields(fields)
        means = means if quantity == "relative_wound_density" else means.clip(min=0)
        series[quantity] = WellSeries(
            (well.labels.group, well.labels.batch), np.array(times_h, float), means, fields
        )
    return series


def _measure_colony_profiles(well: Well) -> Iterator[tuple[Moment, str, float]]:
    """Yield a colony's cells, and the radius of its front at the level that its first profile sets."""
    moments = [moment for moment in well.moments if "profile" in moment.record.files]
    if well.labels.assay != "barrier" or not moments:
        return
    # Imported here, as it loads numba.
    from cellabc.models.density import Front

    moments.sort(key=lambda moment: moment.record.time_h)
    profiles = [read_profile(moment.record.files["profile"]) for moment in moments]
    front = Front.of(profiles[0], is_radial=True)
    # One well's values of a readout must all be measured in one way.
    has_edges = any(m.record.radius_um is not None or "colony" in m.record.files for m in well.moments)
    has_regions = any(
        m.record.counts or m.record.files.keys() & {"transect", "positions"} for m in well.moments
    )
    for moment, profile in zip(moments, profiles, strict=True):
        if not has_edges:
            yield moment, "radius", front.covered_um(profile._replace(edges_um=profile.edges_um.clip(min=0)))
        if not has_regions:
            yield moment, "cell_count", count_colony_cells(profile)


def _values(
    moment: Moment, assay: str, frames: Frames, barrier: Barrier, field: Field | None
) -> Iterator[tuple[str, float]]:
    record = moment.record
    found: Frame = {}
    for path in record.files.values():
        found |= find_used_frame(frames.get(path, ()), record.time_h)
    width = found.get("gap_width_um", record.gap_width_um)
    if width is None and record.gap_area_um2 is not None and field:
        width = record.gap_area_um2 / field.size_um[1]
    values: dict[str, Any] = {
        "gap_width": width,
        "radius": found.get("radius_um", record.radius_um),
        "cell_count": _cell_count(record, found, barrier if assay == "barrier" else None),
    }
    if "profile" in record.files and assay == "scratch":
        profile = read_profile(record.files["profile"])
        values["cell_density"] = np.average(profile.densities, weights=np.diff(profile.edges_um))
    values |= {name: 100 * share for name, share in moment.shares.items()}
    return ((name, float(value)) for name, value in values.items() if value is not None)


def _cell_count(record: Record, found: Frame, barrier: Barrier | None) -> float | None:
    """The cells in a scratch's field, or in all of a colony's counting regions; None if one is missing."""
    positions, missing = found.get("positions_um"), [None] * len(barrier.regions) if barrier else []
    if path := record.files.get("positions"):
        positions = read_positions(path, time_h=record.time_h, pixel_size_um=record.positions_pixel_um)
    if barrier is None:
        return None if positions is None else len(positions)
    counts = found.get("counts", missing)
    if positions is not None:
        from cellabc.imaging.regions import transect_summaries

        counts = transect_summaries(positions, barrier)[0]
    typed = np.array(record.counts or missing, float)
    total = np.where(np.isnan(typed), np.array(counts, float), typed).sum()
    return None if np.isnan(total) or not missing else total


def _average_fields(fields: Floats) -> Floats:
    """Average (times, fields). Where one is missing, the others count by their offsets when all were seen."""
    if not np.isnan(fields).any():
        return fields.mean(axis=1)
    table = pd.DataFrame(fields)
    offsets = table.sub(table.mean(axis=1, skipna=False), axis=0).ffill().bfill().fillna(0)
    return (table - offsets).mean(axis=1).to_numpy()
