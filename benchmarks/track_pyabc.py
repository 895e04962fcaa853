"""A track posterior by ABC against pyABC with a vectorised NumPy simulator, on one core each.

Both sides get the same pairs, model, matrix, Hellinger distance, quantile and number of particles. Ours
runs to pyABC's final threshold, so both sample the same distribution; its adjustment, which sharpens the
result, is timed too. Imports and compilation are left out on both sides.
"""

import logging
import time
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellabc.inference.posterior import Posterior
from cellabc.tracks.fit import fit_abc, fit_exact
from cellabc.tracks.pairs import Pairs
from cellabc.tracks.parameters import rescaled
from cellabc.tracks.simulate import transition_matrix
from cellabc.validation.synthetic_tracks import reference_pairs

THETA, TRACKS, STEPS = (0.5, 0.7, 0.3), 40, 26
BINS, PARTICLES, QUANTILE, GENERATIONS = 13, 500, 0.3, 5


def with_pyabc(pairs: Pairs) -> tuple[Posterior, float, float]:
    """The posterior, its threshold, and the seconds that it took."""
    import pyabc

    logging.getLogger("ABC").setLevel(logging.WARNING)
    np.random.seed(1)  # noqa: NPY002 (pyABC draws from the global generator)
    rng, count = np.random.default_rng(1), len(pairs)
    columns = ((pairs.first / (2 * np.pi) + 0.5) * BINS).astype(int) % BINS
    observed = np.sqrt(transition_matrix(pairs.first, pairs.second, BINS).ravel() / count)

    def model(theta: dict[str, float]) -> dict[str, Any]:
        biased_sd, persistent_sd = np.sqrt(-2 * np.log([theta["b"], theta["p"]]))
        error = rng.standard_normal(count)
        second = np.where(
            rng.random(count) < theta["w"], biased_sd * error, pairs.first + persistent_sd * error
        )
        rows = np.floor((second / (2 * np.pi) + 0.5) * BINS).astype(int) % BINS
        overlap = np.sqrt(np.bincount(rows * BINS + columns, minlength=BINS**2) / count) @ observed
        # Only the distance is returned, which spares pyABC from storing every matrix.
        return {"distance": np.sqrt(1 - overlap)}

    started = time.perf_counter()
    sampler = pyabc.ABCSMC(
        model,
        pyabc.Distribution(**{name: pyabc.RV("uniform", 0, 1) for name in "wpb"}),
        lambda simulated, _: simulated["distance"],
        population_size=PARTICLES,
        eps=pyabc.QuantileEpsilon(alpha=QUANTILE),
        sampler=pyabc.SingleCoreSampler(),
    )
    sampler.new("sqlite://", {"distance": 0.0})
    history = sampler.run(max_nr_populations=GENERATIONS)
    seconds = time.perf_counter() - started
    samples, weights = history.get_distribution()
    posterior = Posterior(
        rescaled(samples[["w", "p", "b"]].to_numpy()), weights, history.total_nr_simulations
    )
    return posterior, history.get_all_populations()["epsilon"].iloc[-1], seconds


def measure() -> dict[str, Any]:
    """The `ratio` of wall times, both times in seconds, and each fit's p′ and b′ under `accuracy`."""
    pairs = reference_pairs(THETA, TRACKS, STEPS, np.random.default_rng(1))
    with threadpool_limits(1):
        peer, threshold, peer_seconds = with_pyabc(pairs)
        options = {
            "bins": BINS,
            "particles": PARTICLES,
            "quantile": QUANTILE,
            "budget": 10**6,
            "tolerance": threshold,
        }
        fits = {"pyABC": peer, "cellabc, unadjusted": fit_abc(pairs, adjust=False, **options)}
        started = time.perf_counter()
        fits["cellabc"] = fit_abc(pairs, **options)
        seconds = time.perf_counter() - started
    fits["exact"] = fit_exact(pairs)
    accuracy = pd.concat(
        fit.describe()
        .tail(2)[["parameter", "mean", "sd", "ess"]]
        .assign(fit=name, simulations=fit.simulations)
        for name, fit in fits.items()
    )
    return {
        "ratio": peer_seconds / seconds,
        "cellabc_seconds": seconds,
        "pyabc_seconds": peer_seconds,
        "accuracy": accuracy,
    }


if __name__ == "__main__":
    result = measure()
    print(result["accuracy"].round(3).to_string(index=False))
    print(
        "pyABC {pyabc_seconds:.1f} s, cellabc {cellabc_seconds:.3f} s: {ratio:.0f} times faster".format(
            **result
        )
    )
