"""Accuracy of the corrections for position error, track length and flow, on synthetic movies.

The generators share no code with the corrections. Lengths are in units of the control's mean step.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr
from threadpoolctl import threadpool_limits

from cellabc.tracks.film import Film
from cellabc.tracks.groups import Group
from cellabc.tracks.jitter import get_reference_step, shared_min_step
from cellabc.tracks.summary import Summary
from cellabc.tracks.windows import Window
from cellabc.tracks.wound import Wound

TRACK_COUNT, STEP_COUNT, BURN_IN, FIELD_RADIUS = 40, 30, 5, 150
PARAMETERS = ["persistence", "bias", "speed"]
# Relative speed and position error. The first is the reference for the others.
CONDITIONS = {"exact": (1, 0), "0.15": (1, 0.15), "slow, 0.15": (0.5, 0.15), "0.4": (1, 0.4)}


class Walk(NamedTuple):
    """`memory` is the mean turn cosine or velocity correlation, and `spread` the sd between cells."""

    model: str
    memory: float = 0.62
    pull: float = 0.2
    spread: float = 0
    u_turn_fraction: float = 0
    resting_fraction: float = 0


WALKS = {
    "Jones et al.": Walk("jones", 0.73, 0.4),
    "steering": Walk("steering"),
    "steering, constant step": Walk("constant"),
    "steering, cells differ": Walk("steering", spread=0.35),
    "steering, 40% rest": Walk("steering", resting_fraction=0.4),
    "steering, 15% U-turns": Walk("steering", u_turn_fraction=0.15),
    "Ornstein-Uhlenbeck": Walk("velocity"),
    "Ornstein-Uhlenbeck, integrated": Walk("integrated"),
    "Jones et al., p′ = 0.2": Walk("jones", 0.33, 0.4),
    "steering, 70% U-turns": Walk("steering", u_turn_fraction=0.7),
    "Jones et al., p′ = 0": Walk("jones", 1e-9, 0.4),
}


def draw_normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def simulate_paths(walk: Walk, rng: np.random.Generator, step_count: int = STEP_COUNT) -> np.ndarray:
    """Return true positions x + iy [tracks, frames] of cells around a wound at 0."""
    count = TRACK_COUNT
    position = rng.uniform(60, FIELD_RADIUS, count) * np.exp(2j * np.pi * rng.random(count))
    speed = np.exp(rng.normal(0, walk.spread, count)) * (rng.random(count) >= walk.resting_fraction)
    memory = 1 / (1 + (1 / walk.memory - 1) * np.exp(rng.normal(0, walk.spread, count)))
    heading, velocity, path = rng.uniform(-np.pi, np.pi, count), draw_normal(rng, count), []
    for _ in range(BURN_IN + step_count + 1):
        path.append(position)
        bearing = np.angle(-position)
        if walk.model in ("velocity", "integrated"):
            substep_count = 6 if walk.model == "integrated" else 1
            decay, step = memory ** (1 / substep_count), walk.pull * np.exp(1j * bearing)
            for _ in range(substep_count):
                velocity = decay * velocity + np.sqrt(1 - decay**2) * draw_normal(rng, count)
                step = step + 0.8 * velocity / substep_count
        elif walk.model == "jones":
            is_biased = rng.random(count) < 0.4
            variance = -2 * np.log(np.where(is_biased, max(walk.pull, 1e-9), memory))
            heading = rng.normal(np.where(is_biased, bearing, heading), np.sqrt(variance))
            step = np.abs(rng.normal(0, np.sqrt(np.pi / 2), count)) * np.exp(1j * heading)
        else:
            steered = rng.normal(
                heading + walk.pull * np.sin(bearing - heading), np.sqrt(-2 * np.log(memory))
            )
            heading = np.where(rng.random(count) < walk.u_turn_fraction, heading + np.pi, steered)
            step = (1 if walk.model == "constant" else rng.gamma(4, 0.25, count)) * np.exp(1j * heading)
        position = position + speed * step
    return np.transpose(path[BURN_IN:])


def observe_movie(paths: np.ndarray, error_sd: float, rng: np.random.Generator, wound: complex = 0) -> Film:
    points = (paths + error_sd * draw_normal(rng, *paths.shape)).ravel()
    track, frame = np.divmod(np.arange(paths.size), paths.shape[1])
    tracks = pd.DataFrame({"track": track, "frame": frame, "x": points.real, "y": points.imag})
    return Film.of(tracks, Wound("point", (wound.real, wound.imag)))


def measure_movies(movies: Sequence[Film], planned: Sequence[Film] = ()) -> list[pd.DataFrame]:
    """Return each movie's estimates by parameter, with the default minimum step of the `planned` ones."""
    jitters = [movie.jitter for movie in planned or movies]
    min_step, reference_step = shared_min_step(jitters), get_reference_step(jitters)
    group = Group("cells", "", True, True, False, 1, min_step, (Window(),), reference_step)
    tables = []
    for movie in movies:
        summary = Summary(group, 30)
        summary.add_estimates(movie, lags=())
        tables.append(summary.animals().set_index("parameter"))
    return tables


def compute_true_persistence(paths: np.ndarray) -> float:
    """Return p′ by least squares on the true directions of the moving cells in `paths`."""
    paths = paths[paths[:, 0] != paths[:, 1]]
    steps = np.diff(paths)
    vectors = [(values / np.abs(values)).ravel() for values in (-paths[:, 1:-1], steps[:, :-1], steps[:, 1:])]
    columns = np.array([np.concatenate([vector.real, vector.imag]) for vector in vectors])
    return np.linalg.lstsq(columns[:2].T, columns[2])[0][1]


def measure_position_error(walk: Walk, movie_count: int, rng: np.random.Generator) -> dict[tuple, float]:
    """Compare each of `CONDITIONS` with the first, in experiments of five movies a side."""
    results = {}
    for name, (speed, error_sd) in CONDITIONS.items():
        rows = []
        for _ in range(movie_count // 10):
            paths = [simulate_paths(walk, rng) for _ in range(10)]
            # Both sides have the same true paths, so that differences are due to the measurement alone.
            movies = [observe_movie(path * speed, error_sd, rng) for path in paths]
            # An error of 1% keeps resting cells in the reference, as in any real movie.
            references = [observe_movie(path, 0.01 * bool(walk.resting_fraction), rng) for path in paths]
            tables = measure_movies(movies + references, movies[:5] + references[5:])
            for path, movie, table, reference in zip(paths, movies, tables, tables[10:], strict=False):
                row = dict(table["mean"] - reference["mean"]) | {"σ": movie.position_error.sd}
                row["speed"] = table["mean"]["speed"] / reference["mean"]["speed"] / speed - 1
                row |= {"value": table["mean"]["persistence"], "se": table["se"]["persistence"]}
                rows.append(row | {"truth": compute_true_persistence(path)})
        table = pd.DataFrame(rows)
        if name == "exact":
            results["p′ with no error", "true"] = table["truth"].mean()
            results["p′ with no error", "measured"] = table["value"].mean()
            results["p′ with no error", "true sd"] = table["truth"].std()
        else:
            results |= {(f"error in {key}", name): table[key].mean() for key in [*PARAMETERS, "straightness"]}
        results["mean σ", name] = table["σ"].mean()
        results["sd of p′", name] = table["value"].std()
        results["se of p′ over its sd", name] = np.sqrt((table["se"] ** 2).mean()) / table["value"].std()
    return results


def measure_track_length(walk: Walk, movie_count: int, rng: np.random.Generator) -> pd.Series:
    """Return each measure in tracks of 60 frames cut into four of 15, less that in the whole tracks."""
    differences = []
    for _ in range(movie_count):
        paths = simulate_paths(walk, rng, 59)
        short, long = measure_movies([observe_movie(cut, 0.1, rng) for cut in (paths.reshape(-1, 15), paths)])
        differences.append(short["mean"] - long["mean"])
    return pd.DataFrame(differences).mean()


def draw_flow(kind: str, rng: np.random.Generator) -> Callable[[np.ndarray, int], np.ndarray]:
    """Return a velocity of position and frame, whose root mean square over the field is about 1."""
    weights = draw_normal(rng, 12) / np.sqrt(2)
    wave_numbers, phases = draw_normal(rng, 12) / FIELD_RADIUS, rng.uniform(0, 2 * np.pi, 12)
    radius = 0.7 * FIELD_RADIUS
    return {
        "none": lambda z, _: 0 * z,
        "linear": lambda z, _: (weights[0] * z + weights[1] * z.conj()) / radius / np.sqrt(2),
        "waves": lambda z, _: np.cos((z[:, None] * wave_numbers).real + phases) @ weights / np.sqrt(6),
        "varying in time": lambda z, frame: (
            0 * z + weights[:4] @ np.cos(frame * np.arange(4) / 8 + phases[:4]) / np.sqrt(2)
        ),
        "contraction": lambda z, _: -z / radius,
    }[kind]


def add_flow(paths: np.ndarray, kind: str, speed: float, rng: np.random.Generator) -> np.ndarray:
    flow, moved = draw_flow(kind, rng), paths.copy()
    for frame, step in enumerate(np.diff(paths).T):
        moved[:, frame + 1] = moved[:, frame] + step + speed * flow(moved[:, frame], frame)
    return moved


def classify_bias(row: pd.Series) -> str:
    """Return whether the bias in `row` of `Summary.animals` is flagged as drift, or significant at 5%."""
    if row["drift_remains"]:
        return "flagged"
    return "significant" if 2 * stdtr(row["df"], -abs(row["mean"] / row["se"])) < 0.05 else "not significant"


def measure_flow(kind: str, walk: Walk, movie_count: int, rng: np.random.Generator) -> dict[str, float]:
    """Return the fractions of movies whose bias is flagged, or significant at 5% and not flagged."""
    rows = []
    for _ in range(movie_count):
        paths = np.vstack([simulate_paths(walk, rng) for _ in range(2)])
        # A pretend wound lies anywhere in the middle of the field.
        wound = 0 if walk.pull else complex(*rng.uniform(-0.5, 0.5, 2)) * FIELD_RADIUS
        (table,) = measure_movies([observe_movie(add_flow(paths, kind, 0.25, rng), 0.1, rng, wound)])
        rows.append(table.loc["bias"])
    verdicts = np.array([classify_bias(row) for row in rows])
    fractions = {verdict: np.mean(verdicts == verdict) for verdict in ("significant", "flagged")}
    return fractions | {"b′": np.mean([row["mean"] for row in rows])}


def measure_time(movie_count: int, rng: np.random.Generator) -> float:
    """Return the milliseconds a movie in `Summary.add_estimates` and `Summary.animals`."""
    movies = [observe_movie(simulate_paths(WALKS["steering"], rng), 0.15, rng) for _ in range(movie_count)]
    start = time.process_time()
    measure_movies(movies)
    return 1000 * (time.process_time() - start) / movie_count


def main() -> None:
    parts = ["error", "length", "flow", "time"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="by default all")
    parser.add_argument("--movies", type=int, default=200, help="of each kind")
    options = parser.parse_args()
    parts, movie_count, rng = options.parts or parts, options.movies, np.random.default_rng
    threadpool_limits(1)
    if "error" in parts:
        table = pd.DataFrame(
            {name: measure_position_error(walk, movie_count, rng(1)) for name, walk in WALKS.items()}
        )
        for title, rows in table.groupby(level=0, sort=False):
            print(f"\n{title}\n{rows.droplevel(0).T.round(3).to_string()}")
    if "length" in parts:
        names = ["Jones et al.", "steering, cells differ", "Ornstein-Uhlenbeck"]
        table = pd.DataFrame({name: measure_track_length(WALKS[name], movie_count, rng(2)) for name in names})
        print(f"\n15 frames less 60 frames\n{table.round(3).to_string()}")
    if "flow" in parts:
        rows = {
            ("wound" if pull else "pretend wound", f"{resting:.0%} rest", kind): measure_flow(
                kind, Walk("steering", pull=pull, resting_fraction=resting), movie_count, rng(3)
            )
            for pull in (0, 0.2)
            for resting in (0, 0.3)
            for kind in ["none", "linear", "waves", "varying in time", "contraction"]
        }
        print(f"\nflows of a quarter of a step\n{pd.DataFrame(rows).T.round(3).to_string()}")
    if "time" in parts:
        print(f"\n{measure_time(movie_count, rng(4)):.1f} ms a movie")


if __name__ == "__main__":
    main()
