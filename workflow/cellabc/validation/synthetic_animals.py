"""Synthetic experiments of several animals, whose cells walk as Jones et al. assume or as real cells do."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellabc.tracks.film import Film
from cellabc.tracks.groups import Group
from cellabc.tracks.jitter import get_reference_step, shared_min_step
from cellabc.tracks.summary import Summary
from cellabc.tracks.windows import Window
from cellabc.tracks.wound import Wound

WOUND = Wound("point", (0, 0))
STEPS, TRACKS, START_UM, STEP_UM, JITTER_UM, MISSED_SHARE = 25, (25, 60), (80, 250), 5.0, 0.15, 0.02
# The sds of log pull, logit persistence and log speed: between animals, and between the cells of one.
ANIMAL_SDS, CELL_SDS = np.array([0.25, 0.25, 0.15]), np.array([0.3, 0.3, 0.2])


class Cells(NamedTuple):
    """How a kind of cell moves. `drift_um` is the length of each film's drift, whose direction is random."""

    pull: float = 0.4
    steers: bool = False
    u_turns: float = 0
    resting: float = 0
    drift_um: float = 0


KINDS = {
    "paper's walk": Cells(),
    "gradual steering": Cells(pull=0.2, steers=True),
    "U-turns": Cells(u_turns=0.2),
    "resting cells": Cells(resting=0.4),
    "drift": Cells(drift_um=1),
    "resting cells and drift": Cells(resting=0.4, drift_um=1),
}


class Animal(NamedTuple):
    """`headings` and `bearings` [steps, cells] are the true ones of the cells that move."""

    tracks: pd.DataFrame
    headings: np.ndarray
    bearings: np.ndarray
    speed: float  # of all cells in µm a frame, with neither position error nor drift


def synthetic_animal(cells: Cells, rng: np.random.Generator, wound: Wound = WOUND) -> Animal:
    count = int(rng.integers(*TRACKS))
    effects = (rng.normal(0, ANIMAL_SDS) + rng.normal(0, CELL_SDS, (count, 3))).T
    pull, keeps = np.minimum(cells.pull * np.exp(effects[0]), 0.99), 1 / (1 + np.exp(-1 - effects[1]))
    moves = rng.random(count) >= cells.resting
    drift = cells.drift_um * np.exp(2j * np.pi * rng.random())
    path = [rng.uniform(*START_UM, count) * np.exp(2j * np.pi * rng.random(count))]
    headings, bearings = [rng.uniform(-np.pi, np.pi, count)], []
    for _ in range(STEPS):
        bearing, last = wound.seen_from(path[-1])[0], headings[-1]
        if cells.steers:
            heading = rng.normal(last + pull * np.sin(bearing - last), np.sqrt(-2 * np.log(keeps)))
            length = rng.gamma(4, 0.2, count)
        else:
            biased = rng.random(count) < 0.4
            heading = rng.normal(
                np.where(biased, bearing, last), np.sqrt(-2 * np.log(np.where(biased, pull, keeps)))
            )
            length = np.abs(rng.normal(size=count))
        heading = np.where(rng.random(count) < cells.u_turns, rng.normal(last + np.pi, 0.2), heading)
        path.append(path[-1] + drift + moves * STEP_UM * np.exp(effects[2] + 1j * heading) * length)
        headings.append(heading)
        bearings.append(bearing)
    seen = np.transpose(path) + rng.normal(0, JITTER_UM, (count, STEPS + 1, 2)) @ [1, 1j]
    track, frame = np.divmod(np.arange(seen.size), STEPS + 1)
    tracks = pd.DataFrame({"track": track, "frame": frame, "x": seen.real.ravel(), "y": seen.imag.ravel()})
    return Animal(
        tracks[rng.random(len(tracks)) >= MISSED_SHARE],
        np.array(headings[1:])[:, moves],
        np.array(bearings)[:, moves],
        float(np.abs(np.diff(path, axis=0) - drift).mean()),
    )


def true_values(animal: Animal) -> dict[str, float]:
    """By plain least squares on the true headings, which shares no code with the estimates."""
    first, second, bearing = (
        animal.headings[:-1].ravel(),
        animal.headings[1:].ravel(),
        animal.bearings[1:].ravel(),
    )
    design = np.column_stack([np.concatenate([np.cos(each), np.sin(each)]) for each in (bearing, first)])
    bias, persistence = np.linalg.lstsq(design, np.concatenate([np.cos(second), np.sin(second)]))[0]
    return {"bias": bias, "persistence": persistence, "speed": animal.speed}


def summarised(conditions: dict[str, list[Animal]], wound: Wound = WOUND) -> dict[Group, pd.DataFrame]:
    """Each condition's `Summary.animals` over the whole film, with the workflow's defaults."""
    films = {name: [Film.of(each.tracks, wound) for each in animals] for name, animals in conditions.items()}
    jitters = [movie.jitter for movies in films.values() for movie in movies]
    min_step, reference_step = shared_min_step(jitters), get_reference_step(jitters)
    tables = {}
    for name, own in films.items():
        summary = Summary(
            Group("cells", name, True, True, False, 1, min_step, (Window(),), reference_step), fewest=30
        )
        for number, film in enumerate(own):
            summary.add_estimates(replace(film, animal=f"{name} {number}"), lags=())
        tables[summary.group] = summary.animals()
    return tables
