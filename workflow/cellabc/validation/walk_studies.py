"""The simulation studies of Jones et al. (2015): which distance, and how close ABC comes to exact."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cellabc.inference.posterior import Posterior
from cellabc.tracks.analysis import marginals
from cellabc.tracks.distances import DISTANCES
from cellabc.tracks.fit import fit_abc, fit_exact
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.parameters import rescaled
from cellabc.tracks.simulate import Simulator, transition_matrix
from cellabc.validation.synthetic_tracks import PAPER_AXIS, reference_pairs, walk_tracks

Settings = Mapping[str, Any]

WEIGHTS, LEVELS = np.arange(1, 10, 2) / 10, np.arange(10) / 10
# A threshold is a share of the way from a reference's least distance to its greatest.
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
DRAWN_TRACKS, DRAWN_PARTICLES = 12, 400


def reference_data(study: Settings, seed: int) -> dict[str, Pairs]:
    rng = np.random.default_rng(seed)
    return {
        name: reference_pairs(theta, study["tracks"], study["steps"], rng)
        for name, theta in study["reference_walks"].items()
    }


def distance_atlas(references: Mapping[str, Pairs], bins: int, seed: int) -> np.ndarray:
    """Distances [reference, distance, w, p, b] between each reference matrix and 500 query matrices."""
    grid = np.stack(np.meshgrid(WEIGHTS, LEVELS, LEVELS, indexing="ij"), axis=-1)
    # Queries are whole tracks of the references' size, which start in the Brownian ones' random directions.
    brownian = next(iter(references.values()))
    queries = Simulator.like(brownian, anchored=False).matrices(
        grid.reshape(-1, 3), np.random.default_rng(seed), bins
    )
    matrices = [transition_matrix(pairs.first, pairs.second, bins) for pairs in references.values()]
    atlas = [[distance(queries, matrix) for distance in DISTANCES.values()] for matrix in matrices]
    return np.reshape(atlas, (len(references), len(DISTANCES), *grid.shape[:-1]))


def relative(atlas: np.ndarray) -> np.ndarray:
    """Each reference's distances of each kind, from 0 at the nearest query to 1 at the furthest."""
    above = atlas - atlas.min(axis=(2, 3, 4), keepdims=True)
    return above / above.max(axis=(2, 3, 4), keepdims=True)


def threshold_shares(atlas: np.ndarray, walks: list[str]) -> pd.DataFrame:
    """The share of parameter space under each threshold; a distance that discriminates has small shares."""
    shares = (relative(atlas)[..., None] <= THRESHOLDS).mean(axis=(2, 3, 4))
    index = pd.MultiIndex.from_product(
        [walks, DISTANCES, THRESHOLDS], names=["walk", "distance", "threshold"]
    )
    return pd.DataFrame({"share": shares.ravel()}, index).reset_index()


def paper_abc(pairs: Pairs, distance: str, bins: int, abc: Settings, seed: int) -> Posterior:
    """ABC on whole simulated tracks and without adjustment, so that the distance alone does the work."""
    return fit_abc(
        pairs, seed, bins=bins, **{**abc, "distance": distance, "anchored": False, "adjust": False}
    )


def run_studies(study: Settings, abc: Settings, seed: int) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The studies' tables by name, and what their figures need."""
    references, bins, walks = reference_data(study, seed), study["bins"], study["reference_walks"]
    atlas = distance_atlas(references, bins, seed)
    fits = {
        name: {"exact": fit_exact(pairs, seed)}
        | {kind: paper_abc(pairs, kind, bins, abc, seed) for kind in ("hellinger", "trace")}
        for name, pairs in references.items()
    }
    unseen, rng = study["unseen_turns"], np.random.default_rng([seed, 1])
    truth = walks[unseen["walk"]]
    pairs = reference_pairs(truth, unseen["tracks"], study["steps"], rng, unseen["turns"])
    name = f"{unseen['walk']}, {unseen['turns']} turns a frame"
    fits[name] = {
        "exact": fit_exact(pairs, seed),
        "unseen turns": fit_abc(pairs, seed, bins=bins, turns_per_frame=unseen["turns"], **abc),
    }
    truths = {walk: rescaled(np.array([theta])).iloc[0] for walk, theta in (walks | {name: truth}).items()}
    posteriors = pd.concat(
        fit.describe()[["parameter", "mean", "sd", "q05", "q95"]].assign(
            walk=walk, method=method, truth=truths[walk].to_numpy()
        )
        for walk, methods in fits.items()
        for method, fit in methods.items()
    )
    tables = {
        "reference_walks": pd.DataFrame({walk: truths[walk] for walk in walks}).T.reset_index(names="walk"),
        "distance_shares": threshold_shares(atlas, list(walks)),
        "reference_posteriors": posteriors[["walk", "method", *posteriors.columns.drop(["walk", "method"])]],
    }
    pictures = {
        "walks": {walk: _portrait(walks[walk], pairs, study, rng) for walk, pairs in references.items()},
        "distances": list(DISTANCES),
        "weights": WEIGHTS,
        "atlas": relative(atlas).round(4),
        "shares": tables["distance_shares"]
        .groupby(["distance", "threshold"])["share"]
        .mean()
        .unstack()
        .to_dict("index"),
        "truths": {walk: values.to_dict() for walk, values in truths.items()},
        "marginals": {
            walk: {method: marginals(fit) for method, fit in methods.items()}
            for walk, methods in fits.items()
        },
        "ridge": {
            method: fit.resample(DRAWN_PARTICLES, rng).to_dict("list")
            for method, fit in next(iter(fits.values())).items()
        },
    }
    return {name: table.assign(data="synthetic") for name, table in tables.items()}, pictures


def _portrait(theta: list[float], pairs: Pairs, study: Settings, rng: np.random.Generator) -> dict[str, Any]:
    tracks = walk_tracks(theta, np.zeros(DRAWN_TRACKS), study["steps"], PAPER_AXIS, rng)
    return {
        "theta": theta,
        "tracks": tracks[["x", "y"]].to_numpy().reshape(DRAWN_TRACKS, -1, 2).round(4),
        "matrix": transition_matrix(pairs.first, pairs.second, study["bins"]),
    }
