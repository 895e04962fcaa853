"""Synthetic movies of cells round a point wound, for conclusions.py. Nothing here imports cellabc.

All cells turn and steer alike, so any finding on attraction or persistence is false.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

TRACK_COUNT, PULL, TURN_SD, ANIMAL_CV, CELL_CV = 30, 0.25, 1.1, 0.12, 0.15


class Imaging(NamedTuple):
    """`step_um` is the true mean step, and `drift_um` the stage's move in a frame."""

    step_um: float = 2.5
    error_um: float = 0.1
    frame_count: int = 30
    drift_um: complex = 0


VARIANTS = {
    "speed": Imaging(step_um=1.25),
    "position error": Imaging(error_um=0.6),
    "length": Imaging(frame_count=12),
    "drift": Imaging(drift_um=0.6 + 0.3j),
}


def generate_movie(imaging: Imaging, rng: np.random.Generator) -> pd.DataFrame:
    """Walk one animal's cells, which steer gradually towards the origin from too far away to reach it."""
    pull, turn_sd, scale = np.array([PULL, TURN_SD, imaging.step_um]) * rng.lognormal(
        0, ANIMAL_CV * np.array([1, 0.5, 1])
    )
    scales = scale * rng.lognormal(0, CELL_CV, TRACK_COUNT)
    positions = [rng.uniform(150, 400, TRACK_COUNT) * np.exp(2j * np.pi * rng.random(TRACK_COUNT))]
    headings, burn_in = rng.uniform(-np.pi, np.pi, TRACK_COUNT), 8
    for frame in range(-burn_in, imaging.frame_count):
        headings = rng.normal(headings + pull * np.sin(np.angle(-positions[-1]) - headings), turn_sd)
        if frame >= 0:
            positions.append(positions[-1] + scales * rng.gamma(4, 0.25, TRACK_COUNT) * np.exp(1j * headings))
    observed = np.transpose(positions) + imaging.drift_um * np.arange(len(positions))
    observed += rng.normal(0, imaging.error_um, (*observed.shape, 2)) @ [1, 1j]
    track, frame = np.divmod(np.arange(observed.size), len(positions))
    return pd.DataFrame(
        {"track": track, "frame": frame, "x": observed.real.ravel(), "y": observed.imag.ravel()}
    )
