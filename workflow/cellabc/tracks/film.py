"""One film's steps, freed of drift, and the pairs of them that bias and persistence are measured on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cellabc.inputs.track_files import frame_interval_s
from cellabc.inputs.track_sets import Jitter, TrackSet
from cellabc.tracks.correction import ErrorCorrection
from cellabc.tracks.drift import Drift, Source, measure_drift, measure_mean_step
from cellabc.tracks.jitter import measure_jitter
from cellabc.tracks.pairs import Pairs, Steps, find_steps, pair_steps
from cellabc.tracks.position_error import PositionError, estimate_position_error
from cellabc.tracks.resting import find_resting_cells
from cellabc.tracks.wound import Wound

AT_THE_EDGE, RESTING = "pairs at the edge of the field", "pairs of resting cells"
# A side of the film is the field's edge if this many tracks end within a long step of it.
LEAVING_TRACKS, LONG_STEP_QUANTILE = 5, 0.95
# Of the typical step. A longer minimum would drop most pairs, for error that the correction allows for.
MAX_MIN_STEP_FRACTION = 1 / 3
# The correction of steps shorter than this many times σ would hang on the error in σ.
MIN_STEP_SDS = 3


@dataclass(frozen=True)
class Film:
    """`seen` are the steps as tracked, and `steps` the same less any drift; with no minimum length."""

    seen: Steps
    steps: Steps
    drift: Drift
    wound: Wound | None
    is_resting: np.ndarray  # for each step, whether its track is a resting cell's
    remove_drift: bool = True
    start_h: float = 0
    interval_s: float | None = None
    name: str = ""
    animal: str = ""

    @classmethod
    def of(cls, tracks: pd.DataFrame, wound: Wound | None, remove_drift: bool = True) -> Film:
        seen = steps = find_steps(tracks, 0)
        resting = find_resting_cells(seen)
        drift = measure_drift(seen, wound, resting)
        if remove_drift and drift.is_clear:
            steps = seen.subtract_drift(resting.field if resting else drift.step, drift.rise).longer_than(0)
        # Where their drift is left in, resting cells do move.
        is_resting = (
            resting.is_resting[seen.cell] if resting and remove_drift else np.zeros(len(seen.cell), bool)
        )
        return cls(seen, steps, drift, wound, is_resting, remove_drift)

    def subtract_mean_step(self) -> Film | None:
        """Return the movie with its mean step taken for drift; None if drift is removed or the mean is 0."""
        if self.remove_drift and self.drift.source != Source.NOTHING:
            return None
        mean = measure_mean_step(self.seen)
        return (
            replace(self, steps=self.seen.subtract_drift(mean.step, 0).longer_than(0))
            if mean.is_clear
            else None
        )

    @cached_property
    def is_moving(self) -> np.ndarray:
        """For each step, whether it has a direction and is not a resting cell's."""
        return self.steps.usable & ~self.is_resting

    @cached_property
    def position_error(self) -> PositionError:
        return estimate_position_error(self.steps, self.is_moving, self.steps.sight_of(self.wound)[0])

    def build_correction(self, is_inside: np.ndarray) -> ErrorCorrection:
        """Return the correction for position error among the steps where `is_inside`."""
        return ErrorCorrection(self.steps, self.position_error, self.is_moving, is_inside)

    def choose_min_step(self, min_step: float, reference_step: float | None) -> float:
        """Return this movie's minimum step for bias and persistence, given the shared `min_step`.

        With a `reference_step` it is in proportion to the movie's typical step. Short steps often turn more,
        so one length would select straighter steps in slower movies.
        """
        limit = MAX_MIN_STEP_FRACTION * self.jitter.typical_step
        if reference_step:
            min_step = max(
                min(min_step / reference_step * self.jitter.typical_step, limit), self.jitter.floor
            )
        return max(min_step, min(MIN_STEP_SDS * self.position_error.sd, limit))

    @property
    def interval_h(self) -> float:
        return (self.interval_s or 0) / 3600

    @cached_property
    def jitter(self) -> Jitter:
        return measure_jitter(self.steps)

    def pairs_as_seen(self, min_step: float) -> tuple[Pairs, dict[str, int]]:
        """For the fits of Jones et al., which allow neither for drift nor for the field's edge."""
        return pair_steps(self.seen.longer_than(min_step), self.wound, self.start_h, self.interval_h)

    def pairs(self, steps: Steps) -> tuple[Pairs, dict[str, int]]:
        """The pairs among `steps`, which are this film's with a minimum length; and what was left out."""
        pairs, counts = pair_steps(steps, self.wound, self.start_h, self.interval_h)
        is_resting = self.is_resting[pairs.step]
        at_edge = _at_the_edge(steps)[pairs.step + 1] & ~is_resting
        pairs = pairs[~(at_edge | is_resting)]
        del counts["pairs used"]
        excluded = {RESTING: int(is_resting.sum()), AT_THE_EDGE: int(at_edge.sum())}
        return pairs, counts | excluded | {"pairs used": len(pairs)}


def _at_the_edge(steps: Steps) -> np.ndarray:
    """Which steps could have left the field. Only those that stay are seen, so they lean inwards."""
    near = np.zeros(len(steps.move), bool)
    if not steps.single.any():
        return near
    last = np.diff(steps.cell, append=-1) != 0
    ends = steps.start + steps.move + steps.drift * steps.frames / steps.stride
    # Tracks that last to the end of the film have not left.
    left = ends[last & (steps.frame < steps.frame.max())]
    if len(left) < LEAVING_TRACKS:
        return near
    margin = np.quantile(np.abs(steps.move[steps.single]), LONG_STEP_QUANTILE)
    for outwards in (1, -1, 1j, -1j):
        along = (steps.start / outwards).real
        limit = max(along.max(), (ends / outwards).real.max()) - margin
        if ((left / outwards).real > limit).sum() >= LEAVING_TRACKS and (along > limit).mean() < 0.25:
            near |= along > limit
    return near


def films_of(
    tracks: pd.DataFrame, source: TrackSet, remove_drift: bool
) -> Iterator[tuple[pd.DataFrame, Film]]:
    """Each film among a set's tracks, with its points: in µm, and in hours since wounding."""
    scales = {"x": source.pixel_size_um, "y": source.pixel_size_um, "z": source.z_step_um}
    tracks = tracks if source.z_step_um else tracks.drop(columns="z", errors="ignore")
    tracks = tracks.assign(**{axis: tracks[axis] * scale for axis, scale in scales.items() if axis in tracks})
    wound = Wound(source.wound.kind, source.wound.vertices) if source.wound else None
    # With no clock, no step can be said to come before wounding.
    start_h = source.start_h if source.frame_interval_s else max(source.start_h, 0)
    for name, points in tracks.groupby("film", sort=False) if "film" in tracks else [("", tracks)]:
        animal = source.animal_of(points["animal"].iloc[0] if "animal" in points else "")
        interval_s = (name and frame_interval_s(points)) or source.frame_interval_s
        film = Film.of(points, wound, remove_drift)
        yield points, replace(film, start_h=start_h, interval_s=interval_s, name=str(name), animal=animal)
