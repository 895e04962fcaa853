"""Complete fits of synthetic films whose parameters are drawn from the prior."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cellabc.tracks.analysis import fit_pairs, prior_draws
from cellabc.tracks.pairs import Pairs, find_steps, pair_steps
from cellabc.tracks.parameters import PRIOR, rescaled
from cellabc.tracks.wound import Wound
from cellabc.validation.coverage import calibration_rows
from cellabc.validation.synthetic_tracks import walk_tracks

TRACKS, STEPS, STEP_UM, START_UM, MISSED_SHARE = 30, 20, 5.0, (20, 150), 0.02
WOUND = Wound("point", (0, 0))


def synthetic_film(theta: Any, rng: np.random.Generator, turns: int = 1) -> pd.DataFrame:
    """Cells round a point wound, with some points missed."""
    starts = rng.uniform(*START_UM, TRACKS) * np.exp(2j * np.pi * rng.random(TRACKS))
    tracks = walk_tracks(theta, starts, STEPS, WOUND, rng, STEP_UM / turns, turns)
    return tracks[rng.random(len(tracks)) >= MISSED_SHARE]


def film_pairs(tracks: pd.DataFrame, min_step_um: float = 1.0) -> Pairs:
    return pair_steps(find_steps(tracks, min_step_um), WOUND)[0]


def calibrate(method: str, walk: Mapping[str, Any], seed: int, experiments: Iterable[int]) -> pd.DataFrame:
    """A row for each experiment and parameter. An experiment's number fixes its data, whoever runs it."""
    tables = []
    for experiment in experiments:
        rng = np.random.default_rng([seed, experiment])
        theta = PRIOR.sample(1, rng)
        pairs = film_pairs(synthetic_film(theta[0], rng, walk["turns_per_frame"]))
        posterior = fit_pairs(pairs, method, walk, int(rng.integers(2**31)))
        rows = calibration_rows(posterior, rescaled(theta).iloc[0].to_dict(), prior_draws())
        tables.append(rows.assign(scenario=f"tracks_{method}", experiment=experiment))
    return pd.concat(tables) if tables else pd.DataFrame(columns=["experiment"])
