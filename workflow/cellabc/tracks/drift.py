"""A film's drift: the move that carries every cell along, whatever the cell does."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cellabc.statistics.estimates import compute_hotelling_p
from cellabc.tracks.pairs import Steps
from cellabc.tracks.regression import find_run_starts
from cellabc.tracks.resting import CLEAR_P, MIN_TRACK_COUNT, RestingCells
from cellabc.tracks.wound import Wound

# Bearings whose mean resultant length is under this let the drift be fitted at no more than 2.5 times the sd.
ONE_SIDED = (1 - 2.5**-2) ** 0.5

Source = StrEnum("Source", "RESTING_CELLS GEOMETRY NOTHING")


class Drift(NamedTuple):
    """The mean move in one step, and what tells it from attraction. If nothing does, it is the mean step."""

    step: complex
    rise: float
    source: Source
    is_clear: bool
    is_flow_measured: bool = False

    def as_dict(self) -> dict[str, float | str]:
        return {"x": self.step.real, "y": self.step.imag, "z": self.rise, "source": self.source.value}


def separates(bearing: np.ndarray) -> bool:
    """Whether the cells lie round enough of the wound for a pull towards it to differ from one direction."""
    return len(bearing) > 0 and abs(np.exp(1j * bearing).mean()) < ONE_SIDED


def measure_drift(steps: Steps, wound: Wound | None, resting: RestingCells | None) -> Drift:
    """Measure the drift of `steps` on the `resting` cells, or else from their bearings to `wound`."""
    if resting:
        return Drift(
            complex(np.mean(resting.field)), resting.rise, Source.RESTING_CELLS, True, resting.shows_flow
        )
    single = steps.single
    move, cell = steps.move[single], steps.cell[single]
    bearing = steps.sight_of(wound)[0][single]
    outside = ~np.isnan(bearing)
    if not separates(bearing[outside]) or len(np.unique(cell[outside])) < MIN_TRACK_COUNT:
        return Drift(complex(move.mean()) if len(move) else 0, 0, Source.NOTHING, False)
    # Least squares on: move = drift + pull × the direction of the wound.
    move, cell, towards = move[outside], cell[outside], np.exp(1j * bearing[outside])
    centred = towards - towards.mean()
    spread = np.mean(np.abs(centred) ** 2)
    pull = np.mean((move * centred.conj()).real) / spread
    drift = np.mean(move - pull * towards)
    residual = move - pull * towards - drift
    # Each step's effect on the estimate, directly and through the pull.
    effect = residual - towards.mean() * (residual * centred.conj()).real / spread
    by_track = np.add.reduceat(effect + drift, find_run_starts(cell))
    return Drift(complex(drift), 0, Source.GEOMETRY, bool(compute_hotelling_p(by_track) < CLEAR_P))


def measure_mean_step(steps: Steps) -> Drift:
    """Return the mean of `steps`, which is clear if their tracks share a direction."""
    single = steps.single
    move = steps.move[single]
    if not len(move):
        return Drift(0, 0, Source.NOTHING, False)
    track_totals = np.add.reduceat(move, find_run_starts(steps.cell[single]))
    return Drift(complex(move.mean()), 0, Source.NOTHING, bool(compute_hotelling_p(track_totals) < CLEAR_P))
