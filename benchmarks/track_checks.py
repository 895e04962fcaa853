"""How often the test of fit flags sound and faulty synthetic films, and how often intervals cover."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellabc.tracks.check import check_fit
from cellabc.tracks.fit import fit_exact
from cellabc.tracks.jitter import JITTER_PIXELS
from cellabc.tracks.pairs import find_steps, grid_spacing, pair_steps
from cellabc.tracks.parameters import rescaled
from cellabc.tracks.wound import Wound
from cellabc.validation.synthetic_tracks import walk_tracks
from cellabc.validation.walk_calibration import WOUND, synthetic_film

THETA = (0.5, 0.7, 0.7)
Case = Callable[[np.ndarray, np.random.Generator], tuple[pd.DataFrame, Wound]]


def half_unresponsive(theta: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, Wound]:
    responsive, brownian = synthetic_film(theta, rng), synthetic_film((0.5, 0, 0), rng)
    return pd.concat([responsive.query("track % 2 == 0"), brownian.query("track % 2 == 1")]), WOUND


def blurred(sd_um: float) -> Case:
    def case(theta: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, Wound]:
        tracks = synthetic_film(theta, rng)
        tracks[["x", "y"]] += rng.normal(0, sd_um, (len(tracks), 2))
        return tracks, WOUND

    return case


def misdirected(theta: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, Wound]:
    tracks = walk_tracks(theta, np.zeros(30), 20, Wound("direction", (1, 0)), rng, 5)
    return tracks, Wound("direction", (1, 1))


def whole_pixels(size_um: float) -> Case:
    def case(theta: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, Wound]:
        tracks = synthetic_film(theta, rng)
        tracks[["x", "y"]] = (tracks[["x", "y"]] / size_um).round() * size_um
        return tracks, WOUND

    return case


CASES: dict[str, Case] = {
    "the model, from the prior": lambda theta, rng: (synthetic_film(theta, rng), WOUND),
    "half the cells Brownian": half_unresponsive,
    "direction wrong by 45°": misdirected,
    "position error of 3 µm": blurred(3),
    "position error of 0.3 µm": blurred(0.3),
    "whole pixels of 0.5 µm": whole_pixels(0.5),
    "whole pixels of 1.5 µm": whole_pixels(1.5),
    "wound 20 µm off": lambda theta, rng: (synthetic_film(theta, rng), Wound("point", (20, 0))),
    "3 unseen turns a frame": lambda theta, rng: (synthetic_film(theta, rng, 3), WOUND),
}


def trial(name: str, experiment: int) -> dict[str, float]:
    rng = np.random.default_rng(experiment)
    theta = rng.random(3) if "prior" in name else np.array(THETA)
    tracks, wound = CASES[name](theta, rng)
    min_step = max(1, JITTER_PIXELS * grid_spacing(np.abs(find_steps(tracks, 0).move)))
    pairs = pair_steps(find_steps(tracks, min_step), wound)[0]
    posterior = fit_exact(pairs, experiment)
    table, truth = posterior.describe().set_index("parameter"), rescaled(theta[None]).iloc[0]
    row = {"flagged": check_fit(pairs, posterior, 13, 1, rng).misfit.flagged}
    for parameter in ("persistence", "bias"):
        row[f"{parameter} covered"] = (
            table.loc[parameter, "q05"] <= truth[parameter] <= table.loc[parameter, "q95"]
        )
        row[f"{parameter} error"] = table.loc[parameter, "mean"] - truth[parameter]
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=200)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    arguments = parser.parse_args()
    experiments = range(arguments.experiments)
    threadpool_limits(1)
    means = {
        name: pd.DataFrame(trial(name, number) for number in experiments).mean() for name in arguments.cases
    }
    print(pd.DataFrame(means).T.round(3).to_string())
