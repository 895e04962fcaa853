"""Posterior predictive checks: can the fitted walk produce the observed steps, and if not, in what?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cellabc.inference.misfit import MISFIT_LEVEL, Misfit
from cellabc.inference.posterior import Posterior
from cellabc.tracks.distances import hellinger
from cellabc.tracks.measures import U_TURN
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.simulate import Simulator, transition_matrix

REPLICATES = 199
# More pairs would only show misfits too small to matter, and slowly.
MOST_PAIRS = 10_000
NARROW, BACKWARDS = np.cos(np.pi / 12), U_TURN
BROWNIAN = (0.5, 0.0, 0.0)


@dataclass(frozen=True)
class Check:
    misfit: Misfit
    scores: dict[str, float]  # each feature's distance from its simulated mean, in sds
    pictures: dict[str, Any]


def check_fit(pairs: Pairs, posterior: Posterior, bins: int, turns: int, rng: np.random.Generator) -> Check:
    draws = posterior.resample(REPLICATES, rng)[["w", "p", "b"]].to_numpy()
    every = -(-len(pairs) // MOST_PAIRS)
    some = pairs[(pairs.cell - pairs.cell[0]) % every == 0][:MOST_PAIRS]
    simulator = Simulator.like(some, turns)
    angles = np.array(
        [[some.first, some.second], *(simulator.angles(theta, rng) for theta in draws)], np.float32
    )
    features = _features(angles[:, 0], angles[:, 1], np.flatnonzero(np.diff(some.cell, prepend=-1)))
    values = np.array(list(features.values()))
    spread = np.maximum(values[:, 1:].std(axis=1, keepdims=True), 1e-12)
    scores = (values - values[:, 1:].mean(axis=1, keepdims=True)) / spread
    # The observed data are scaled just as each replicate is, so that the test of the worst feature is fair.
    sizes = np.abs(values - values.mean(axis=1, keepdims=True)) / np.maximum(
        values.std(axis=1, keepdims=True), 1e-12
    )
    p_values = (sizes.max(axis=0) >= sizes[:, :1]).mean(axis=1)
    culprits = [
        f"{name} ({'higher' if score > 0 else 'lower'} in the cells)"
        for name, score, p_value in zip(features, scores[:, 0], p_values, strict=True)
        if p_value <= MISFIT_LEVEL
    ]
    return Check(
        Misfit(float(p_values.min()), culprits),
        dict(zip(features, scores[:, 0].tolist(), strict=True)),
        _matrices(pairs, draws, bins, turns, rng) | _histograms(angles[:, 0], angles[:, 1]),
    )


def _features(first: np.ndarray, second: np.ndarray, cell_starts: np.ndarray) -> dict[str, np.ndarray]:
    """Named summaries of each data set in angles[data sets, pairs]. A name completes "rarely gives ..."."""
    towards, onwards, veer = np.cos(second), np.cos(second - first), np.sin(second - first)
    by_pair = {
        "the drift towards the wound": towards,
        "the drift to one side of the wound": np.sin(second),
        "the share of steps straight at the wound": towards > NARROW,
        "the share of steps away from the wound": towards < BACKWARDS,
        "the mean turn": onwards,
        "the turning to one side": veer,
        "the share of straight steps": onwards > NARROW,
        "the share of U-turns": onwards < BACKWARDS,
        "the steering towards the wound": -np.sin(first) * veer,
    }
    features = {name: values.mean(axis=1, dtype=float) for name, values in by_pair.items()}
    # Resting and responding cells differ in both at once, which the sum shows most clearly.
    for name, values in {"bias": towards, "persistence": onwards, "directedness": towards + onwards}.items():
        residuals = values - values.mean(axis=0)
        by_cell = np.add.reduceat(residuals - residuals.mean(axis=1, keepdims=True), cell_starts, axis=1)
        features[f"the differences between cells in {name}"] = np.linalg.norm(by_cell, axis=1) * (
            len(cell_starts) > 1
        )
    return features


def _matrices(
    pairs: Pairs, draws: np.ndarray, bins: int, turns: int, rng: np.random.Generator
) -> dict[str, Any]:
    """The observed and fitted matrices, and the distances to walks that are fitted or have p = b = 0."""
    observed = transition_matrix(pairs.first, pairs.second, bins)
    simulator = Simulator.like(pairs, turns, anchored=False)
    draws = draws[: max(20, REPLICATES * MOST_PAIRS // len(pairs))]
    fitted, brownian = (
        simulator.matrices(theta, rng, bins) for theta in (draws, np.tile(BROWNIAN, (len(draws), 1)))
    )
    return {
        "observed": observed,
        "fitted": fitted.mean(axis=0).round(3),
        "to_fitted": np.quantile(hellinger(fitted, observed), [0.05, 0.5, 0.95]),
        "to_brownian": np.quantile(hellinger(brownian, observed), [0.05, 0.5, 0.95]),
    }


def _histograms(first: np.ndarray, second: np.ndarray, bins: int = 19) -> dict[str, np.ndarray]:
    """For each angle, the observed share in each bin and the simulations' 5% and 95% quantiles."""
    histograms = {}
    for name, angles in {"from_wound": second, "turn": second - first}.items():
        index = np.floor((angles / (2 * np.pi) + 0.5) * bins).astype(np.int32) % bins
        shares = np.array([np.bincount(row, minlength=bins) for row in index]) / index.shape[1]
        histograms[name] = np.vstack([shares[0], np.quantile(shares[1:], [0.05, 0.95], axis=0)]).round(5)
    return histograms
