"""The groups of a track sheet, each with the minimum step and the windows that its data call for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cellabc.files import slug
from cellabc.inputs.config import Walk
from cellabc.inputs.track_sets import Jitter, TrackSet
from cellabc.tracks.jitter import get_reference_step, shared_min_step
from cellabc.tracks.windows import Window, covering, list_windows

# b′, p′ and speed depend on how long a step takes, so steps must last alike within this factor.
LIKE_INTERVALS = 1.25


class Group(NamedTuple):
    """The films of one cell type and condition. With no clock, `step_time` counts frames and not minutes."""

    cell_type: str
    condition: str
    synthetic: bool
    has_wound: bool
    has_clock: bool
    step_time: float
    min_step_um: float
    windows: tuple[Window, ...]
    # The typical step at which `min_step_um` applies as it is. With None it applies to every movie.
    reference_step_um: float | None = None

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.cell_type, self.condition]))

    @property
    def name(self) -> str:
        return slug(*filter(None, [self.cell_type, self.condition]))

    @property
    def time_unit(self) -> str:
        return "min" if self.has_clock else "frame"

    @property
    def data(self) -> str:
        return "synthetic" if self.synthetic else "measured"

    def steps_like(self, other: Group) -> bool:
        fast, slow = sorted([self.step_time, other.step_time])
        return self.has_clock == other.has_clock and slow <= LIKE_INTERVALS * fast


def plan_groups(sets: Sequence[TrackSet], walk: Walk) -> dict[Group, list[TrackSet]]:
    """Groups that will be contrasted share their windows and, within a cell type, their minimum step."""
    members: dict[tuple[str, str], list[TrackSet]] = {}
    jitters: dict[str, list[Jitter]] = {}
    for one in sets:
        members.setdefault((one.cell_type, one.condition or ""), []).append(one)
        jitters.setdefault(one.cell_type, []).extend(film.jitter for film in one.films)
    reaches = [film.reach_um for one in sets for film in one.films if film.reach_um]
    distances = covering(reaches) if walk.windows_um is None else walk.windows_um
    groups = {}
    for (cell_type, condition), own in members.items():
        films = [film for one in own for film in one.films]
        has_clock = all(film.interval_s for film in films)
        group = Group(
            cell_type,
            condition,
            synthetic=any(one.synthetic for one in own),
            has_wound=all(one.wound for one in own),
            has_clock=has_clock,
            step_time=float(np.median([film.length / 60 if has_clock else film.frames for film in films])),
            min_step_um=shared_min_step(jitters[cell_type]) if walk.min_step_um is None else walk.min_step_um,
            windows=list_windows(walk.periods_h, distances if any(film.reach_um for film in films) else ()),
            reference_step_um=get_reference_step(jitters[cell_type]) if walk.min_step_um is None else None,
        )
        groups[group] = own
    return groups
