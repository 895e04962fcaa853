"""Estimates by moments on real tracks: wounded and unwounded haemocytes, leukocytes and neutrophils."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from track_errors import FIELD_RADIUS, classify_bias, draw_flow, measure_movies

from cellabc import read_tracks
from cellabc.tracks.film import Film
from cellabc.tracks.wound import Wound

WOUNDS = {
    "haemocytes/wounded_a": (100, 105),
    "haemocytes/wounded_b": (95, 120),
    "haemocytes/wounded_c": (110, 105),
    "neutrophils/tracks": (82.7, 84.1),
}
UNWOUNDED = ["haemocytes/unwounded", "leukocytes/Neutrophils", "leukocytes/TCells", "leukocytes/BCells"]
FRAMES_PER_HALF_HOUR, FLOW_COUNT, FLOW_SPEED = 60, 10, 0.25


def describe_movie(tracks: pd.DataFrame, wound: Wound | None) -> dict[str, str]:
    """Return the position error of `tracks`, and their estimates ± standard errors."""
    movie = Film.of(tracks, wound)
    (table,) = measure_movies([movie])
    description = {"σ": f"{movie.position_error.sd:.2f}"}
    for name in table.index.intersection(["bias", "persistence", "speed"]):
        description[name] = f"{table['mean'][name]:.3f} ± {table['se'][name]:.3f}"
    return description | ({"bias is": classify_bias(table.loc["bias"])} if wound else {})


def classify_pretend_wounds(tracks: pd.DataFrame) -> list[str]:
    """Classify the bias of `tracks` towards each point of a 4 × 4 grid across them."""
    grid = (tracks[axis].min() + (np.arange(4) + 0.5) / 4 * np.ptp(tracks[axis]) for axis in "xy")
    movies = (Film.of(tracks, Wound.of(point)) for point in product(*grid))
    return [classify_bias(measure_movies([movie])[0].loc["bias"]) for movie in movies]


def add_flow(tracks: pd.DataFrame, kind: str, rng: np.random.Generator) -> pd.DataFrame:
    """Return `tracks` with a random flow of `FLOW_SPEED` mean steps added to each step."""
    tracks = tracks.sort_values(["track", "frame"], ignore_index=True)
    positions, by_track = tracks["x"] + 1j * tracks["y"], tracks.groupby("track")
    offsets = (positions - positions.mean()).to_numpy()
    scale = 0.7 * FIELD_RADIUS / np.sqrt(np.mean(np.abs(offsets) ** 2))
    mean_step = np.hypot(by_track["x"].diff(), by_track["y"].diff()).mean()
    velocity = FLOW_SPEED * mean_step * draw_flow(kind, rng)(scale * offsets, 0)
    moves = pd.DataFrame({"x": velocity.real, "y": velocity.imag})
    shifts = moves.groupby(tracks["track"]).cumsum() - moves
    return tracks.assign(x=tracks["x"] + shifts["x"], y=tracks["y"] + shifts["y"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="with haemocytes/, leukocytes/ and neutrophils/")
    directory = parser.parse_args().directory
    threadpool_limits(1)
    movies = {name: read_tracks(directory / f"{name}.csv") for name in [*WOUNDS, *UNWOUNDED]}
    rows = {}
    for name, tracks in movies.items():
        wound = Wound.of(WOUNDS[name]) if name in WOUNDS else None
        rows[name, "all"] = describe_movie(tracks, wound)
        for half in range(2 * name.startswith("haemocytes/wounded")):
            selected = tracks[tracks["frame"] // FRAMES_PER_HALF_HOUR == half]
            rows[name, f"{half / 2:g}–{half / 2 + 0.5:g} h"] = describe_movie(selected, wound)
    print(pd.DataFrame(rows).T.fillna("").to_string())

    rng, counts = np.random.default_rng(1), {}
    for name in UNWOUNDED:
        counts[name, "as tracked"] = pd.Series(classify_pretend_wounds(movies[name])).value_counts()
        for kind in ("linear", "waves"):
            flowing = (add_flow(movies[name], kind, rng) for _ in range(FLOW_COUNT))
            verdicts = [verdict for tracks in flowing for verdict in classify_pretend_wounds(tracks)]
            counts[name, kind] = pd.Series(verdicts).value_counts()
    print(f"\npretend wounds\n{pd.DataFrame(counts).T.fillna(0).astype(int).to_string()}")


if __name__ == "__main__":
    main()
