"""What keeps wells from being fitted. They are still measured, and have their readouts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from cellabc.inputs.batches import rows_by
from cellabc.inputs.config import Config
from cellabc.inputs.lattice import MAX_STEPS, fitting_step, is_whole_steps
from cellabc.inputs.model_choice import CELL_COLUMNS, PAPER, SHEET, is_example, model_names
from cellabc.inputs.sample import Sample
from cellabc.inputs.wells import EDGE_COLUMNS, is_modelled, place


class Obstacle(NamedTuple):
    """Rows that no fit takes, and a sentence on why, with the remedy."""

    rows: list[Sample]
    reason: str

    def worded(self, config: Config) -> str:
        return f"{place(config, *self.rows)}: {self.reason}"


def fittable(
    rows: list[Sample], config: Config, known: list[Obstacle]
) -> tuple[list[Sample], list[Obstacle]]:
    """The rows to fit, and the obstacles to the others, one for each reason. Each check sees what is left."""
    found = list(known)
    for check in (_readouts_only, _later_fields, _unknown_field, _well_needs, _odd_times, _group_needs):
        found += [each for each in check(_without(rows, found), config) if each.rows]
    by_reason = rows_by(found, lambda each: each.reason)
    joined = [Obstacle([row for each in same for row in each.rows], why) for why, same in by_reason.items()]
    return _without(rows, found), joined


def _without(rows: list[Sample], obstacles: list[Obstacle]) -> list[Sample]:
    blocked = {id(row) for each in obstacles for row in each.rows}
    return [row for row in rows if id(row) not in blocked]


def _readouts_only(rows: list[Sample], _: Config) -> Iterator[Obstacle]:
    yield Obstacle(
        [row for row in rows if not is_modelled(row)], "No model takes a confluence or wound density."
    )


def _later_fields(rows: list[Sample], _: Config) -> Iterator[Obstacle]:
    for well in rows_by(rows, lambda row: row.well).values():
        others = [row for row in well if row.field != well[0].field]
        yield Obstacle(others, "A fit takes the first field of each well; the readouts take all.")


def _unknown_field(rows: list[Sample], config: Config) -> Iterator[Obstacle]:
    if unset := [f"'scratch.{name}'" for name, value in config.scratch if value is None]:
        scratches = [row for row in rows if row.assay == "scratch"]
        yield Obstacle(scratches, f"No image shows the field of view. Set {', '.join(unset)}.")


def _well_needs(rows: list[Sample], config: Config) -> Iterator[Obstacle]:
    models = model_names(rows, config)
    for well in rows_by(rows, lambda row: row.well).values():
        is_start_seen = any(row.time_h == 0 and row.profile for row in well)
        if well[0].assay == "barrier" and well[0].cells_seeded is None and not is_start_seen:
            yield Obstacle(
                well,
                "A barrier well needs 'cells_seeded', the number of cells put into the barrier, "
                "or a 'profile' at 0 h.",
            )
        is_sheet = models[well[0].assay] == SHEET
        if well[0].assay == "scratch" and not any(_is_start(row, is_sheet) for row in well):
            gap = "its gap or 'profile'" if is_sheet else "both its gap and 'start_density_per_mm2'"
            yield Obstacle(
                well,
                f"A scratch well needs a row at 0 h with 'positions' or 'nuclei_image', or with {gap}. "
                "Count 'time_h' from the first image.",
            )


def _is_start(row: Sample, is_sheet: bool) -> bool:
    has_gap = row.has(*EDGE_COLUMNS) and (is_sheet or row.start_density_per_mm2 is not None)
    return row.time_h == 0 and (row.has(*CELL_COLUMNS, "profile") or has_gap)


def _odd_times(rows: list[Sample], config: Config) -> Iterator[Obstacle]:
    """A whole condition waits, since a fit of its other times alone would be another result."""
    step, models = config.scale.time_step_h, model_names(rows, config)
    stepped = [row for row in rows if models[row.assay] == PAPER or is_example(row)]
    times = {row.time_h for row in stepped if row.time_h / step <= MAX_STEPS}
    odd = {time for time in times if not is_whole_steps(time, config.scale)}
    for group in _groups(stepped):
        if own := odd & {row.time_h for row in group}:
            time, fitting = min(own), fitting_step(step, times)
            # A far shorter step would cost much more than rounding a time by a minute is worth.
            remedy = f", or set 'lattice.time_step_h' to {fitting:g}" if (fitting or 0) >= step / 10 else ""
            yield Obstacle(
                group,
                f"{time:g} h is not a whole number of time steps of {step:g} h. "
                f"Round it to {round(time / step) * step:.10g}{remedy}.",
            )


def _group_needs(rows: list[Sample], config: Config) -> Iterator[Obstacle]:
    until = config.analyses.fit_until_h or math.inf
    for group in _groups(rows):
        if not (later := [row.time_h for row in group if row.time_h > 0]):
            yield Obstacle(group, "The condition has no image or measurement after 0 h. Add one.")
        elif min(later) > until:
            yield Obstacle(group, f"There is nothing to fit up to {until:g} h. Raise 'analyses.fit_until_h'.")


def _groups(rows: list[Sample]) -> list[list[Sample]]:
    return list(rows_by(rows, lambda row: (row.condition, row.assay, row.cells_seeded)).values())
