"""Whether the sheet's rows make sense: each on its lattice, then as wells, groups and analyses."""

import math
from collections.abc import Iterator

from cellabc.inputs.batches import rows_by
from cellabc.inputs.config import Config
from cellabc.inputs.geometry import Barrier, Field
from cellabc.inputs.lattice import MAX_STEPS
from cellabc.inputs.model_choice import CELL_COLUMNS, SHEET, is_example, model_names
from cellabc.inputs.positions import has_times
from cellabc.inputs.profiles import PLAUSIBLE_PER_MM2
from cellabc.inputs.room import region_faults, spacing_remedy
from cellabc.inputs.sample import SHARE_COLUMNS, Sample
from cellabc.inputs.samples import WELL_COLUMNS
from cellabc.inputs.settings import setting_problem
from cellabc.inputs.tables import nearest

EDGE_COLUMNS = ("image", "mask", "radius_um", "gap_width_um", "gap_area_um2")
ASSAY_COLUMNS = {
    "barrier": ("radius_um", "counts", "isolated"),
    "scratch": ("gap_width_um", "gap_area_um2", "start_density_per_mm2"),
}
AREA_NEEDS_FIELD = "'gap_area_um2' needs the field's size and direction. Set them under 'scratch'."


def is_measured(row: Sample) -> bool:
    return is_modelled(row) or row.has(*SHARE_COLUMNS)


def is_modelled(row: Sample) -> bool:
    return row.has(*CELL_COLUMNS, *EDGE_COLUMNS, "counts", "isolated", "profile")


def place(config: Config, *rows: Sample) -> str:
    lines = ", ".join(str(row.line) for row in rows[:3]) + (" and others" if len(rows) > 3 else "")
    return f"{config.samples}, line{'s' if len(rows) > 1 else ''} {lines}"


def time_problems(rows: list[Sample], config: Config) -> Iterator[str]:
    step = config.scale.time_step_h
    for time, same in rows_by(rows, lambda row: row.time_h).items():
        if time / step > MAX_STEPS:
            yield (
                f"{place(config, *same)}: {time:g} h is {time / step:,.0f} time steps, and the limit is "
                f"{MAX_STEPS:,}. Check that it is in hours, or lengthen 'lattice.time_step_h'."
            )


def measurement_problems(rows: list[Sample], config: Config) -> Iterator[str]:
    """Typed numbers that the lattice cannot hold. One message serves all rows with the same fault."""
    barrier, models = config.barrier_geometry, model_names(rows, config)
    found: dict[str, list[Sample]] = {}
    for row in rows:
        # The sheet has no sites, so the lattice's limits do not bind it.
        uncounted = dict.fromkeys(("cells_seeded", "counts", "start_density_per_mm2"))
        placed = row.model_copy(update=uncounted) if models[row.assay] == SHEET else row
        if row.assay == "barrier":
            faults = list(_barrier_faults(placed, barrier))
        elif config.scratch.is_complete:
            faults = list(_scratch_faults(placed, config.field_geometry))
        else:
            faults = [AREA_NEEDS_FIELD] if row.has("gap_area_um2") and not row.has("gap_width_um") else []
        if models[row.assay] == SHEET and (densest := _densest(row, barrier)) > PLAUSIBLE_PER_MM2[1]:
            faults.append(f"no monolayer has {densest:,.0f} cells per mm². Check the number and its unit.")
        if row.profile and models[row.assay] != SHEET:
            faults.append("only the sheet model can fit a 'profile'. Set 'model' to sheet.")
        faults += [
            f"'{name}' is for {assay} assays, and this is a {row.assay} well. Empty it, or change 'assay'."
            for assay, names in ASSAY_COLUMNS.items()
            for name in names
            if assay != row.assay and row.has(name)
        ]
        for fault in faults:
            found.setdefault(fault, []).append(row)
    return (f"{place(config, *same)}: {fault}" for fault, same in found.items())


def _densest(row: Sample, barrier: Barrier) -> float:
    """The most cells per mm² that the row's typed numbers imply."""
    region_um2, disc_um2 = barrier.region_width_um * barrier.region_height_um, math.pi * barrier.radius_um**2
    per_um2 = [(count or 0) / region_um2 for count in row.counts or ()]
    per_um2.append((row.cells_seeded or 0) / disc_um2 * (row.assay == "barrier"))
    return max(1e6 * max(per_um2), row.start_density_per_mm2 or 0)


def _barrier_faults(row: Sample, barrier: Barrier) -> Iterator[str]:
    cells, radius = row.cells_seeded, row.radius_um
    if cells is not None and cells > barrier.capacity():
        yield (
            f"{cells:,} cells do not fit on the {barrier.capacity():,} sites inside the barrier. "
            + spacing_remedy(barrier, lambda finer: finer.capacity() >= cells)
        )
    yield from region_faults(row.counts or [], barrier)
    if radius is None:
        return
    if radius > barrier.well_diameter_um / 2:
        yield (
            f"a radius of {radius:g} µm does not fit in a well of {barrier.well_diameter_um:g} µm. "
            "Check that it is no diameter, or raise 'barrier.well_diameter_um'."
        )
    elif radius < barrier.radius_um / 2 or (row.time_h == 0 and radius > 1.5 * barrier.radius_um):
        yield (
            f"a colony seeded within {barrier.radius_um:g} µm cannot have a radius of {radius:g} µm at "
            f"{row.time_h:g} h. Give the radius in µm, and your barrier's in 'barrier.radius_um'."
        )


def _scratch_faults(row: Sample, field: Field) -> Iterator[str]:
    across, along = field.size_um
    for name, most in (("gap_width_um", across), ("gap_area_um2", across * along)):
        if (getattr(row, name) or 0) > most:
            yield (
                f"'{name}' is {getattr(row, name):g}, more than the whole field's {most:g}. "
                "Check its unit, and the field's size and direction under 'scratch'."
            )
    density, sites = row.start_density_per_mm2 or 0, 1e6 / field.scale.spacing_um**2
    if density > sites:
        yield (
            f"{density:g} cells per mm² do not fit on {math.floor(sites):,} sites per mm². "
            + spacing_remedy(field, lambda finer: density * finer.scale.spacing_um**2 <= 1e6)
        )


def well_problems(rows: list[Sample], config: Config) -> Iterator[str]:
    for name, well in rows_by(rows, lambda row: row.well).items():
        changes = [
            (column, other)
            for column in WELL_COLUMNS
            for other in [row for row in well if getattr(row, column) != getattr(well[0], column)][:1]
        ]
        for column, other in changes:
            yield (
                f"{place(config, well[0], other)}: '{column}' of well '{name}' changes from "
                f"{getattr(well[0], column)!r} to {getattr(other, column)!r}. "
                "Correct it, or give each well a name of its own."
            )
        for (time, _), same in rows_by(well, lambda row: (row.time_h, row.field)).items():
            if len(same) > 1 and not changes:
                yield (
                    f"{place(config, *same)}: well '{name}' has {len(same)} rows at {time:g} h. "
                    "Give each replicate a name of its own, or each field of one well its own 'field'."
                )
        yield from _reused_files(well, config)
    for column in ("well", "batch", "condition"):
        alike: dict[str, dict[str, Sample]] = {}
        for row in rows:
            typed = row.typed_condition if column == "condition" else None
            if (name := typed or getattr(row, column)) is not None:
                alike.setdefault(name.casefold(), {}).setdefault(name, row)
        for spellings in alike.values():
            if len(spellings) > 1:
                yield (
                    f"{place(config, *spellings.values())}: the {column} is spelt "
                    f"{' and '.join(map(repr, spellings))}. Use one spelling, or names that differ more."
                )


def _reused_files(well: list[Sample], config: Config) -> Iterator[str]:
    """A row copied without changing its file name would say that the cells stood still."""
    first_use: dict[tuple[object, ...], Sample] = {}
    for row in well:
        within = row.stack_position, row.stack_frame
        for path in row.files.values():
            if not path.startswith("example:"):
                first = first_use.setdefault((path, row.channel, row.nuclei_channel, *within), row)
                if first.time_h != row.time_h and not (path == row.positions and has_times(path)):
                    yield (
                        f"{place(config, first, row)}: {path} cannot show both {first.time_h:g} "
                        f"and {row.time_h:g} h. Give each time its own file or 'stack_frame'."
                    )


def group_problems(rows: list[Sample], config: Config) -> Iterator[str]:
    """Wells of one condition, assay and density that cannot be replicates."""
    for group in rows_by(rows, lambda row: (row.condition, row.assay, row.cells_seeded)).values():
        start = f"{place(config, *group)}: condition '{group[0].condition}'"
        if len({row.proliferation for row in group}) > 1:
            yield f"{start} has wells with and without proliferation. Give the two kinds different names."
        if len({is_example(row) for row in group if is_measured(row)}) > 1:
            yield f"{start} mixes synthetic `example:` rows with real ones. Remove the example's rows."


def analysis_problems(rows: list[Sample], config: Config) -> Iterator[str]:
    analyses, conditions = config.analyses, rows_by(rows, lambda row: row.condition)
    times = sorted({row.time_h for row in rows if row.time_h > 0 and is_measured(row)})
    for end in analyses.period_ends_h or ():
        if end not in times:
            yield setting_problem(
                "analyses.period_ends_h",
                f"nothing is measured at {end:g} h. Choose from {', '.join(f'{time:g}' for time in times)}.",
            )
    pairs = analyses.sequential_priors or {}
    named = [("control", analyses.control)]
    named += [("sequential_priors", name) for pair in pairs.items() for name in pair]
    for setting, name in named:
        if name is not None and name not in conditions:
            hint = nearest(name, conditions) or f" Choose from {', '.join(map(repr, conditions))}."
            yield setting_problem(f"analyses.{setting}", f"the sheet has no condition '{name}'.{hint}")

    def densities(condition: str, proliferation: bool) -> set[tuple[str, int | None]]:
        wells = [row for row in conditions[condition] if row.proliferation == proliferation]
        return {(row.assay, row.cells_seeded) for row in wells}

    for dividing, arrested in pairs.items():
        is_known = dividing in conditions and arrested in conditions
        if is_known and not densities(dividing, True) & densities(arrested, False):
            yield setting_problem(
                "analyses.sequential_priors",
                f"'{dividing}: {arrested}' must pair a condition with proliferation and one without, "
                "in that order, that share an assay and 'cells_seeded'.",
            )
