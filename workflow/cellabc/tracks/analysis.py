"""Fitting and checking the walk in one window, by each method that the settings name."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cellabc.inference.posterior import Posterior
from cellabc.inference.verdict import Doubt, Status, Verdict, judge
from cellabc.tracks.check import Check, check_fit
from cellabc.tracks.fit import fit_abc, fit_exact
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.parameters import PARAMETERS, PRIOR, rescaled

HISTOGRAM_BINS = 30
WORST_RHAT = 1.05


@cache
def prior_draws() -> pd.DataFrame:
    return rescaled(PRIOR.sample(4000, np.random.default_rng(0)))


def fit_pairs(pairs: Pairs, method: str, walk: Mapping[str, Any], seed: int, **engine: Any) -> Posterior:
    if method == "exact":
        return fit_exact(pairs, seed)
    return fit_abc(
        pairs, seed, bins=walk["bins"], turns_per_frame=walk["turns_per_frame"], **walk["abc"], **engine
    )


def analyse(
    pairs: Pairs, method: str, walk: Mapping[str, Any], seed: int, **engine: Any
) -> tuple[Posterior | None, pd.DataFrame, dict[str, Any]]:
    """The posterior, its table with verdicts, and what the figures need. With too few pairs, only a table."""
    size = {"unit": "", "pairs": len(pairs), "cells": len(np.unique(pairs.cell))}
    if len(pairs) < walk["min_pairs"]:
        doubts = Verdict(Doubt(Status.TOO_FEW_STEPS, len(pairs), str(walk["min_pairs"]))).to_json()
        return None, pd.DataFrame({"parameter": [*PARAMETERS], "simulations": 0, "doubts": doubts} | size), {}
    posterior = fit_pairs(pairs, method, walk, seed, **engine)
    check = check_fit(
        pairs, posterior, walk["bins"], walk["turns_per_frame"], np.random.default_rng([seed, 1])
    )
    table = _judged(posterior, check).assign(
        **posterior.compute_limits(walk.get("confidence_level", 0.95)),
        simulations=posterior.simulations,
        hellinger_to_fitted=check.pictures["to_fitted"][1],
        hellinger_to_brownian=check.pictures["to_brownian"][1],
        **size,
    )
    pictures = check.pictures | {
        "scores": check.scores,
        "misfit_p": check.misfit.p_value,
        "marginals": marginals(posterior),
    }
    return _thinned(posterior, seed), table, pictures


def marginals(posterior: Posterior) -> dict[str, tuple[np.ndarray, ...]]:
    """Each parameter's histogram, as densities and edges."""
    return {
        name: np.histogram(values, HISTOGRAM_BINS, weights=posterior.weights, density=True)
        for name, values in posterior.samples.items()
    }


def _judged(posterior: Posterior, check: Check) -> pd.DataFrame:
    rhat = posterior.info.get("rhat")
    shared = [Doubt(Status.CHAINS_DISAGREE, rhat)] if rhat and rhat > WORST_RHAT else []
    table = judge(posterior, PARAMETERS, prior_draws(), check.misfit, [*shared, Doubt(Status.POOLED_CELLS)])
    return table.assign(rhat=rhat) if rhat else table


def _thinned(posterior: Posterior, seed: int) -> Posterior:
    """A chain cut to about as many draws as it is worth, so that the saved sample does not overstate it."""
    if "rhat" not in posterior.info:
        return posterior
    count = max(100, round(posterior.ess))
    samples = posterior.resample(count, np.random.default_rng(seed))
    return replace(posterior, samples=samples, weights=np.full(count, 1 / count))
