"""Whether the settings describe a lattice that can be simulated."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from cellabc.inputs.config import Config
from cellabc.inputs.geometry import Barrier, Field, Scale
from cellabc.inputs.room import MAX_SIDE_SITES
from cellabc.inputs.settings import setting_problem

MAX_CLOSING_SITES = 31
MAX_STEPS = 100_000
ROUND_STEPS_H = [digits / 10**power for power in range(2, 9) for digits in (50, 40, 25, 20, 10)]


def is_whole_steps(hours: float, scale: Scale) -> bool:
    try:
        scale.steps(hours)
    except ValueError:
        return False
    return True


def fitting_step(longest_h: float, times_h: Iterable[float]) -> float | None:
    """The longest round time step up to `longest_h` that divides all the times within the step limit."""
    times = set(times_h)
    for step in ROUND_STEPS_H:
        is_allowed = step <= longest_h and max(times, default=0) / step <= MAX_STEPS
        if is_allowed and all(is_whole_steps(time, Scale(time_step_h=step)) for time in times):
            return step
    return None


def lattice_problems(config: Config, assays: set[str]) -> Iterator[str]:
    scale = config.scale
    if scale.closing_sites > MAX_CLOSING_SITES:
        yield setting_problem(
            "lattice.edge_closing_um",
            f"it spans {scale.closing_sites} sites, and the limit is {MAX_CLOSING_SITES}. "
            f"Set it to {MAX_CLOSING_SITES * scale.spacing_um:g} or less, or widen the spacing.",
        )
    if "barrier" in assays:
        yield from _barrier_problems(config.barrier_geometry)
    if "scratch" in assays and config.scratch.is_complete:
        yield from _field_problems(config.field_geometry)


def _size_problems(setting: str, length_um: float, scale: Scale) -> Iterator[str]:
    if scale.sites(length_um) > MAX_SIDE_SITES:
        yield setting_problem(
            setting,
            f"{length_um:g} µm is {scale.sites(length_um):,} sites, and the limit is {MAX_SIDE_SITES:,}. "
            f"Set it to {int(MAX_SIDE_SITES * scale.spacing_um)} or less, or widen 'lattice.spacing_um'.",
        )
    elif length_um < scale.spacing_um:
        yield setting_problem(
            setting, f"{length_um:g} µm is less than one site of {scale.spacing_um:g} µm. Give it in µm."
        )


def _barrier_problems(barrier: Barrier) -> Iterator[str]:
    sizes = ("well_diameter_um", "radius_um", "region_width_um", "region_height_um")
    problems = [
        problem
        for name in sizes
        for problem in _size_problems(f"barrier.{name}", getattr(barrier, name), barrier.scale)
    ]
    if problems:
        yield from problems
        return
    side, half_um = barrier.shape[0], barrier.well_diameter_um / 2
    if barrier.radius_um >= half_um:
        yield setting_problem(
            "barrier.radius_um",
            f"a radius of {barrier.radius_um:g} µm does not fit in a well of {2 * half_um:g} µm. "
            "Check that it is no diameter, or raise 'barrier.well_diameter_um'.",
        )
    for number, edge_um in enumerate(barrier.region_left_edges_um, start=1):
        is_inside = abs(edge_um) <= half_um
        if is_inside:
            top, left, height, width = replace(barrier, region_left_edges_um=(edge_um,)).regions[0]
            is_inside = min(top, left) >= 0 and max(top + height, left + width) <= side
        if not is_inside:
            yield setting_problem(
                "barrier.region_left_edges_um",
                f"region {number}, from {edge_um:g} to {edge_um + barrier.region_width_um:g} µm, lies "
                f"outside the well (±{half_um:g} µm). Move it, or raise 'barrier.well_diameter_um'.",
            )


def _field_problems(field: Field) -> Iterator[str]:
    for name in ("field_width_um", "field_height_um"):
        yield from _size_problems(f"scratch.{name}", getattr(field, name), field.scale)
    if 0 < field.shape[0] < 2 * field.bands:
        yield setting_problem(
            "scratch.bands",
            f"the field is {field.shape[0]} sites across the scratch, too few for {field.bands} bands on "
            "each side. Use fewer bands, and check that the field's size is in µm.",
        )
