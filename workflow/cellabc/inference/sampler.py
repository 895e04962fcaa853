"""Approximate Bayesian computation by adaptive sequential Monte Carlo."""

import logging
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cellabc.arguments import Seed, as_seed, whole
from cellabc.files import PathLike
from cellabc.inference.adjustment import adjust_particles, falls_short
from cellabc.inference.arrays import Floats
from cellabc.inference.batches import BATCHES_BETWEEN_SAVES, Simulate, simulate_in_batches
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.distance import Distance, ScaledEuclidean
from cellabc.inference.generations import GENERATIONS, Run, first_generation
from cellabc.inference.population import Population
from cellabc.inference.posterior import Posterior
from cellabc.inference.priors import Prior, as_prior

log = logging.getLogger(__name__)
PROBE_ROWS = 10
BEYOND = (
    "the observed summaries lie beyond the nearest of {:,} simulations, so these are no sample of the "
    "posterior. Raise the budget, move or widen the prior, or check that the model can give such data"
)


def asmc(
    simulate: Simulate,
    prior: Prior | Mapping[str, Any],
    observed: ArrayLike,
    budget: float = 10_000,
    seed: Seed = 1,
    *,
    distance: Distance | None = None,
    particles: int | None = None,
    method: str = "asmc",
    drop: float = 0.5,
    tolerance: float = 0.0,
    first_tolerance: float = np.inf,
    enough_ess: float = np.inf,
    adjust: bool = True,
    split_peaks: bool = True,
    features: Callable[[Floats], Floats] = np.asarray,
    start: Population | None = None,
    threads: int = 1,
    batch_size: int = 100,
    checkpoint: Checkpoint | PathLike | None = None,
) -> Posterior:
    """Sample the posterior of a model that can only be simulated.

    simulate: takes parameters (n, d) and a NumPy generator, and returns summaries (n, k).
    prior: a frozen scipy.stats distribution for each parameter's name, or a `Prior`.
    observed: the k observed summaries.
    budget: the most data sets to simulate. The run ends sooner at `tolerance` or at `enough_ess`.
    distance: takes summaries (n, k) and `observed`. By default Euclidean, on standardised summaries.
    particles: by default a tenth of the budget, from 50 to 1,000.
    method: "asmc", "smc", "apmc", "apmc_all" or "rsmc". A generation drops the share `drop` of the particles.
    adjust: adjust by regression where a held-out check shows that it helps.
    split_peaks: give each well-separated peak a perturbation kernel of its own.
    features: turns summaries (n, k) into the few (n, m) that the adjustment regresses on.
    start: earlier simulations to serve as the first population.
    checkpoint: a folder, from which a killed run with the same seed resumes.

    Data beyond the simulations raise an error or, with `distance`, `tolerance` or no `adjust`, a warning.
    """
    prior, observed = as_prior(prior), np.asarray(observed, float).ravel()
    if not np.isfinite(observed).all():
        raise ValueError("the observed summaries must be finite; leave missing ones out of the model too")
    if method not in GENERATIONS or not 0 < drop < 1:
        raise ValueError(f"need a method in {list(GENERATIONS)}, and drop between 0 and 1")
    if not callable(measure := ScaledEuclidean() if distance is None else distance):
        raise ValueError(f"distance must be a function of (summaries, observed), not {distance!r}")
    # A run that its tolerance or sample size ends may have no budget.
    budget = whole(min(budget, 2**62), "budget", 2 if start is None else 0)
    particles = whole(particles or np.clip(budget // 10, 50, 1000), "particles", 2)
    seed, threads, batch_size = as_seed(seed), whole(threads, "threads"), whole(batch_size, "batch_size")
    if checkpoint is not None and not isinstance(checkpoint, Checkpoint):
        # What the simulator gives stamps the folder, so that a changed model reuses nothing.
        probe = simulate_in_batches(simulate, prior.sample(PROBE_ROWS, np.random.default_rng(0)), ())
        checkpoint = Checkpoint(checkpoint, (probe.tolist(), batch_size), every_seconds=0)

    def evaluate(theta: Floats, spent: int) -> Population:
        summaries = simulate_in_batches(simulate, theta, (seed, spent), threads, batch_size, checkpoint)
        if distance is None and summaries.shape[1] != len(observed):
            raise ValueError(
                f"simulate gives {summaries.shape[1]} summaries, but {len(observed)} are observed"
            )
        distances = np.asarray(measure(summaries, observed), float).ravel()
        if len(distances) != len(theta):
            raise ValueError(
                f"distance must give one number for each row of summaries, but gave {len(distances)} for "
                f"{len(theta)} rows. Reduce along axis=1, as in np.linalg.norm(summaries - observed, axis=1)"
            )
        return Population(
            theta, summaries, np.where(np.isnan(distances), np.inf, distances), np.zeros(len(theta))
        )

    # Short rounds let the run stop soon after its sample is large enough.
    round_sizes = batch_size, batch_size * (10 if np.isfinite(enough_ess) else BATCHES_BETWEEN_SAVES)
    rng = np.random.default_rng(seed)
    run = Run(prior, evaluate, rng, budget, particles, drop, round_sizes, enough_ess, split_peaks)
    population = first_generation(run, first_tolerance) if start is None else start.nearest(particles)
    history: list[dict[str, float]] = []
    while True:
        history.append({"tolerance": population.tolerance, "simulations": run.spent})
        log.info("tolerance %.4g after %d simulations", population.tolerance, run.spent)
        reasons = {
            "tolerance": population.tolerance <= tolerance,
            "sample size": run.has_enough(population),
            "budget": run.spent >= budget,
        }
        if any(reasons.values()):
            break
        population = GENERATIONS[method](run, population, tolerance)
    theta, adjustments = population.theta, ["none"]
    # Otherwise only the caller's distance knows what the summaries mean.
    if adjust or distance is None:
        terms = np.asarray(features(population.summaries)), np.asarray(features(observed[None]))[0]
        if not reasons["tolerance"] and falls_short(theta, population.weights, *terms):
            if adjust and distance is None and not tolerance:
                raise ValueError(BEYOND.format(run.spent) + ". adjust=False returns the nearest anyway")
            warnings.warn(BEYOND.format(run.spent), stacklevel=2)
        if adjust:
            theta, adjustments = adjust_particles(theta, population.weights, *terms, np.asarray(prior.bounds))
    info = {
        "method": method,
        "seed": seed,
        "tolerance": population.tolerance,
        "stopped_by": max(reasons, key=reasons.__getitem__),
        "adjustment": adjustments,
        "generations": history,
    }
    return Posterior(pd.DataFrame(theta, columns=list(prior.names)), population.weights, run.spent, info)
