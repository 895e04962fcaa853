"""Synthetic tracks, from a literal form of the walk that shares no code with the simulator used in fits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellabc.tracks.pairs import Pairs, find_steps, pair_steps
from cellabc.tracks.wound import Wound

# The step scale and reference axis of Jones et al.
PAPER_STEP = 0.001**0.5
PAPER_AXIS = Wound("direction", (0, -1))


def walk_tracks(
    theta: Sequence[float] | Callable[[np.ndarray, int], np.ndarray],
    starts: np.ndarray,
    steps: int,
    wound: Wound,
    rng: np.random.Generator,
    step_scale: float = PAPER_STEP,
    turns: int = 1,
) -> pd.DataFrame:
    """A track from each start, seen every `turns` steps.

    `theta` is (w, p, b), or gives them from the distances to the wound and the frame.
    """
    position = np.array(starts, complex)
    heading = rng.uniform(-np.pi, np.pi, len(position))
    seen = [position]
    for step in range(steps * turns):
        bearing, distance = wound.seen_from(position)
        w, p, b = theta(distance, step // turns) if callable(theta) else theta
        biased = (rng.random(len(position)) < w) & ~np.isnan(bearing)
        spread = np.sqrt(-2 * np.log(np.maximum(np.where(biased, b, p), 1e-12)))
        heading = rng.normal(np.where(biased, bearing, heading), spread)
        position = position + step_scale * np.abs(rng.normal(size=len(position))) * np.exp(1j * heading)
        if (step + 1) % turns == 0:
            seen.append(position)
    points = np.transpose(seen).ravel()
    track, frame = np.divmod(np.arange(len(points)), steps + 1)
    return pd.DataFrame({"track": track, "frame": frame, "x": points.real, "y": points.imag})


def reference_pairs(
    theta: Sequence[float], tracks: int, steps: int, rng: np.random.Generator, turns: int = 1
) -> Pairs:
    """The pairs of a walk in the paper's setting: a fixed direction of bias, and no minimum step."""
    points = walk_tracks(theta, np.zeros(tracks), steps, PAPER_AXIS, rng, turns=turns)
    return pair_steps(find_steps(points, 0.0), PAPER_AXIS)[0]


def true_parameters(cells: Mapping[str, Any], distance_um: np.ndarray, time_h: np.ndarray) -> np.ndarray:
    """The example's (w, p, b) for one cell type: set by the period, and linear in distance."""
    theta = np.zeros((3, len(distance_um)))
    for period in cells["periods"]:
        now = time_h >= period["from_h"]
        theta[:, now] = [np.interp(distance_um[now], cells["at_um"], period[name]) for name in "wpb"]
    return theta


def example_tracks(
    cells: Mapping[str, Any], row: Mapping[str, Any], rng: np.random.Generator
) -> pd.DataFrame:
    """A film for one `example:` row of the sheet, with the gaps and resting cells of a real one."""
    wound, interval_h = Wound(**row["wound"]), row["frame_interval_s"] / 3600
    count, steps = cells["tracks"], cells["steps"]
    nearest, furthest = cells["start_um"]
    centre = complex(*np.mean(wound.vertices, axis=0))
    starts = centre + rng.uniform(nearest, furthest, count) * np.exp(1j * rng.uniform(-0.6, 0.6, count))
    first_frame = rng.integers(round(cells["hours"] / interval_h) - steps, size=count)

    def theta(distance_um: np.ndarray, frame: int) -> np.ndarray:
        return true_parameters(cells, distance_um, row["start_h"] + (first_frame + frame) * interval_h)

    tracks = walk_tracks(theta, starts, steps, wound, rng, cells["step_um"])
    tracks["frame"] += first_frame[tracks["track"]]
    resting = tracks["track"].to_numpy() < cells["resting_share"] * count
    jitter = rng.normal(0, cells["jitter_um"], (resting.sum(), 2))
    tracks.loc[resting, ["x", "y"]] = tracks[resting].groupby("track")[["x", "y"]].transform("first") + jitter
    return tracks[rng.random(len(tracks)) >= cells["missed_share"]].round(4)
