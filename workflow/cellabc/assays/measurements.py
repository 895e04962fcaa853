"""A well's measurements, whether typed in the sheet, segmented from images or taken from positions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.design import Assay
from cellabc.assays.on_lattice import LatticeBarrier, LatticeScratch
from cellabc.assays.on_sheet import SheetBarrier, SheetScratch
from cellabc.assays.records import AnyModel, Group, Record
from cellabc.assays.scratch import ScratchAssay, across_and_along, field_lattice
from cellabc.errors import InputError
from cellabc.imaging.measured import find_used_frame, found_at
from cellabc.imaging.regions import transect_summaries
from cellabc.imaging.shared_jumps import read_replicate_frames
from cellabc.inference.arrays import Floats
from cellabc.inputs.batches import rows_by
from cellabc.inputs.geometry import Barrier, Field
from cellabc.inputs.positions import read_positions
from cellabc.inputs.profiles import Profile, count_colony_cells, read_profile
from cellabc.models.cells import cell_width_um
from cellabc.models.density import GRID_UM
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.sheet import USUAL_PER_MM2, SheetModel


class MeasuredWell(NamedTuple):
    """`measured` holds a value for each of the assay's summaries at each time, with NaN where missing."""

    name: str
    batch: str | None
    assay: Assay
    measured: dict[float, Floats]


class Frame(NamedTuple):
    """One picture of a scratch. `cells` are (n, 2) positions x, y from the field's top left corner."""

    gap_um: float = np.nan
    cells: Floats | None = None
    profile: Profile | None = None
    density_per_mm2: float | None = None


def read_wells(group: Group, until_h: float = np.inf) -> list[MeasuredWell]:
    """The cells' size is learnt from the pictures up to `until_h`."""
    records = sorted(_usable(_restore_shared_jumps(group)), key=lambda record: (record.well, record.time_h))
    wells = rows_by(records, lambda record: record.well)
    if isinstance(group.geometry, Barrier):
        profiles = {
            name: {row.time_h: profile for row in rows if (profile := _profile(row))}
            for name, rows in wells.items()
        }
        # The wells are compared ring by ring, so they must all have the same rings.
        max_radius_um = max(
            (edges[-1] for by_time in profiles.values() for edges, _ in by_time.values()), default=0
        )
        found = [
            build_colony(
                name,
                group.geometry,
                group.model,
                group.cells_seeded or 0,
                {row.time_h: _barrier_measurements(row, group.geometry) for row in rows},
                profiles[name],
                float(max_radius_um),
            )
            for name, rows in wells.items()
        ]
    else:
        frames = {
            name: {row.time_h: _frame(row, group.geometry, group.model) for row in rows}
            for name, rows in wells.items()
        }
        found = list(scratches(frames, group.geometry, group.model, until_h))
    return [MeasuredWell(name, wells[name][0].batch, *each) for name, each in zip(wells, found, strict=True)]


def scratches(
    wells: dict[str, dict[float, Frame]], field: Field, model: AnyModel | None, until_h: float = np.inf
) -> Iterator[tuple[Assay, dict[float, Floats]]]:
    """Each well's assay, which starts from its first frame, and its measurements."""
    if isinstance(model, FlexibleLattice) and not model.is_size_stated:
        field = _fitted_to_cells(
            field, [each for frames in wells.values() for each in frames.items()], until_h
        )
    for name, frames in wells.items():
        if isinstance(model, SheetModel):
            yield _sheet_scratch(name, frames, field)
            continue
        sites = {
            time: None if frame.cells is None else field_lattice(frame.cells, field)
            for time, frame in frames.items()
        }
        kind, scale = ScratchAssay, ""
        if isinstance(model, FlexibleLattice):
            kind, scale = LatticeScratch, f" on {field.scale.spacing_um:g} µm"
        first = min(frames)
        start = frames[first].gap_um, frames[first].density_per_mm2 or 0
        if sites[first] is None:
            assay = kind(field, f"{start}{scale}", None, *start)
        else:
            assay = kind(field, name + scale, sites[first])
        yield (
            assay,
            {time: np.append(frames[time].gap_um, assay.measure_cells(sites[time])) for time in sites},
        )


def _fitted_to_cells(field: Field, frames: Sequence[tuple[float, Frame]], until_h: float) -> Field:
    """With sites as wide as the cells, and no fewer than there are cells in any frame."""
    times: dict[float, list[Floats]] = {}
    for time, frame in frames:
        if frame.cells is not None:
            times.setdefault(time, []).append(across_and_along(frame.cells, field))
    if not times:
        return field
    width = cell_width_um([fields for time, fields in times.items() if time <= until_h], field.size_um[1])
    most = max(len(cells) for fields in times.values() for cells in fields)
    width = round(min(width, 0.95 * np.sqrt(np.prod(field.size_um) / max(most, 1))), 1)
    return replace(field, scale=replace(field.scale, spacing_um=float(width)))


def _sheet_scratch(name: str, frames: dict[float, Frame], field: Field) -> tuple[Assay, dict[float, Floats]]:
    edges = np.linspace(0, field.size_um[0], round(field.size_um[0] / GRID_UM) + 1)
    profiles = {time: frame.profile for time, frame in frames.items()}
    for time, frame in frames.items():
        if frame.profile is None and frame.cells is not None:
            counts = np.histogram(np.clip(across_and_along(frame.cells, field)[:, 0], 0, edges[-1]), edges)[0]
            profiles[time] = Profile(edges, counts / (np.diff(edges) * field.size_um[1] / 1e6))
    first = min(frames)
    start = frames[first].gap_um, frames[first].density_per_mm2 or USUAL_PER_MM2
    if profiles[first] is None:
        assay = SheetScratch(field, str(start), None, *start)
    else:
        assay = SheetScratch(field, name, profiles[first])
    return assay, {
        time: np.append(frames[time].gap_um, assay.measure_profile(profiles[time])) for time in frames
    }


def build_colony(
    name: str,
    barrier: Barrier,
    model: AnyModel | None,
    cells_seeded: int,
    measured: dict[float, Floats],
    profiles: Mapping[float, Profile],
    max_radius_um: float,
) -> tuple[Assay, dict[float, Floats]]:
    """Return a well's assay and summaries. `measured` has its radius, counts and isolated shares by time."""
    if not isinstance(model, SheetModel):
        kind = LatticeBarrier if isinstance(model, FlexibleLattice) else BarrierAssay
        return kind(barrier, cells_seeded), measured
    assay = SheetBarrier(barrier, cells_seeded)
    if profiles:
        cells = round(count_colony_cells(profiles[0])) if 0 in profiles else cells_seeded
        assay = SheetBarrier(
            barrier, cells, f"{name} to {max_radius_um:g} µm", profiles.get(0), max_radius_um
        )
    return assay, {
        time: np.append(values[: 1 + len(barrier.regions)], assay.measure_profile(profiles.get(time)))
        for time, values in measured.items()
    }


def _barrier_measurements(record: Record, barrier: Barrier) -> Floats:
    """A typed number wins over an image."""
    files, missing = record.files, [None] * len(barrier.regions)
    found = [_found(record, "colony").get("radius_um")]
    if "positions" in files:
        found += np.concatenate(transect_summaries(_positions(record), barrier)).tolist()
    elif transect := _found(record, "transect"):
        found += [*transect["counts"], *transect["isolated"]]
    else:
        found += 2 * missing
    typed = np.array([record.radius_um, *(record.counts or missing), *(record.isolated or missing)], float)
    return np.where(np.isnan(typed), np.array(found, float), typed)


def _positions(record: Record) -> Floats:
    return read_positions(
        record.files["positions"], time_h=record.time_h, pixel_size_um=record.positions_pixel_um
    )


def _profile(record: Record) -> Profile | None:
    return read_profile(record.files["profile"]) if "profile" in record.files else None


def _frame(record: Record, field: Field, model: AnyModel | None) -> Frame:
    cells = None
    if "positions" in record.files:
        cells = _positions(record)
    elif nuclei := _found(record, "field"):
        cells = np.array(nuclei["positions_um"])
    return Frame(_gap_um(record, field, model), cells, _profile(record), record.start_density_per_mm2)


def _gap_um(record: Record, field: Field, model: AnyModel | None) -> float:
    if record.gap_width_um is not None:
        return record.gap_width_um
    if record.gap_area_um2 is not None:
        return record.gap_area_um2 / field.size_um[1]
    return _found(record, "gap").get(_get_width_key(model), np.nan)


def _get_width_key(model: AnyModel | None) -> str:
    """A lattice's gap is traced with a closing, so it is set against the image's under the same closing."""
    return "gap_width_um" if isinstance(model, SheetModel | None) else "lattice_gap_width_um"


def _restore_shared_jumps(group: Group) -> Group:
    """Enter each jump that the wells share as a typed width, so that a fit sees what the readouts see."""
    frames = read_replicate_frames(
        {row.files["gap"]: row.well for row in group.records if "gap" in row.files}
    )

    def restore(record: Record) -> Record:
        frame = find_used_frame(frames.get(record.files.get("gap", ""), ()), record.time_h)
        is_restored = frame.get("is_jump") and record.gap_width_um is None and record.gap_area_um2 is None
        return record._replace(gap_width_um=frame[_get_width_key(group.model)]) if is_restored else record

    return group._replace(records=list(map(restore, group.records)))


def _found(record: Record, kind: str) -> dict[str, Any]:
    """What was found in the record's image of this kind. One that is left out is a missing measurement."""
    return found_at(record.files[kind], record.time_h) if kind in record.files else {}


def _usable(group: Group) -> list[Record]:
    """Without the rows whose only images are left out, and the scratches that so lose their start."""

    def is_lost(record: Record) -> bool:
        typed = record.radius_um, record.counts, record.isolated, record.gap_width_um, record.gap_area_um2
        kinds = record.files.keys()
        if kinds & {"positions", "profile"} or (is_start(record) and _found(record, "field")):
            return False
        if is_start(record) and "field" in kinds and record.start_density_per_mm2 is None:
            return True
        return all(value is None for value in typed) and not any(_found(record, kind) for kind in kinds)

    def is_start(record: Record) -> bool:
        return isinstance(group.geometry, Field) and record.time_h == 0

    unstarted = {record.well for record in group.records if is_start(record) and is_lost(record)}
    usable = [record for record in group.records if record.well not in unstarted and not is_lost(record)]
    if not usable:
        raise InputError("Every well's images are left out. tables/flagged_images.tsv says why.")
    return usable
