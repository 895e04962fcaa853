"""Metropolis-Hastings on the unit cube, with the convergence diagnostics of Vehtari et al. (2021).

Chains move together in logit space. Warm-up fits a normal to them; it is then frozen, and shapes both
a random walk and heavy-tailed independent proposals, which take turns.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, ndtri

CHAINS = 16
START_CANDIDATES = 256
WARM_UP_ROUNDS = (20, 20, 20, 30, 40, 70)
BLOCK = 250
TAIL_DEGREES = 4
# A chain this far below the best in log density is stuck where the posterior has no mass.
STRANDED = 8.0
GOOD_RHAT = 1.01


@dataclass(frozen=True)
class Chains:
    draws: np.ndarray  # (iterations, chains, parameters)
    rhat: np.ndarray
    ess: np.ndarray
    acceptance: float
    evaluations: int


def metropolis_hastings(
    log_density: Callable[[np.ndarray], np.ndarray],
    dimensions: int,
    rng: np.random.Generator,
    min_ess: float = 1000,
    max_iterations: int = 8000,
) -> Chains:
    """Sample until every parameter has R-hat under 1.01 and `min_ess`, or for `max_iterations` a chain.

    `log_density` maps points[n, dimensions] in the unit cube to [n], up to a constant.
    """

    def target(logits: np.ndarray) -> np.ndarray:
        return log_density(expit(logits)) + (2 * log_expit(logits) - logits).sum(axis=1)

    state, centre, shape = _warm_up(target, dimensions, rng)
    logits, moves = np.empty((0, CHAINS, dimensions)), 0
    while True:
        block, _, moved = _advance(target, state, centre, shape, max(BLOCK, len(logits) // 4 * 2), rng)
        logits, state, moves = np.concatenate([logits, block]), block[-1], moves + moved
        rhat, ess = diagnose(logits)
        if (rhat.max() < GOOD_RHAT and ess.min() >= min_ess) or len(logits) >= max_iterations:
            evaluations = START_CANDIDATES + CHAINS * (sum(WARM_UP_ROUNDS) + len(logits))
            return Chains(expit(logits), rhat, ess, moves / (CHAINS * len(logits)), evaluations)


def _warm_up(target: Callable, dimensions: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Settled chains, with the mean and Cholesky factor of where they have been."""
    candidates = rng.logistic(size=(START_CANDIDATES, dimensions))
    state = candidates[np.argsort(-target(candidates))[:CHAINS]]
    visited = state
    for iterations in WARM_UP_ROUNDS:
        draws, levels, _ = _advance(target, state, *_fit_normal(visited), iterations, rng)
        draws, level = draws[iterations // 3 :], levels[iterations // 3 :].mean(axis=0)
        # Keeping the better half whatever their level leaves enough chains to span every dimension.
        settled = level >= min(level.max() - STRANDED, np.median(level))
        state = draws[-1, np.where(settled, np.arange(CHAINS), rng.choice(np.flatnonzero(settled), CHAINS))]
        visited = draws[:, settled].reshape(-1, dimensions)
    return state, *_fit_normal(visited)


def _fit_normal(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points.mean(axis=0), np.linalg.cholesky(np.cov(points.T) + 1e-12 * np.eye(points.shape[1]))


def _advance(
    target: Callable,
    state: np.ndarray,
    centre: np.ndarray,
    shape: np.ndarray,
    iterations: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The chains' next states, their log densities, and the number of accepted moves."""
    whiten = np.linalg.inv(shape).T

    def log_proposal(points: np.ndarray) -> np.ndarray:
        squares = (((points - centre) @ whiten) ** 2).sum(axis=-1)
        return -(TAIL_DEGREES + len(centre)) / 2 * np.log1p(squares / TAIL_DEGREES)

    size = (iterations, len(state))
    noise = rng.normal(size=(*size, len(centre))) @ shape.T
    # A range of step sizes serves both the wide and the narrow parts of a ridge.
    strides = noise * np.exp(rng.uniform(np.log(0.4), np.log(2), (*size, 1)))
    jumps = centre + noise / np.sqrt(rng.chisquare(TAIL_DEGREES, (*size, 1)) / TAIL_DEGREES)
    jump_levels = target(jumps[::2].reshape(-1, len(centre))).reshape(-1, len(state))
    thresholds = -rng.exponential(size=size)
    thresholds[::2] += log_proposal(jumps[::2])

    draws, levels, level, moves = np.empty_like(noise), np.empty(size), target(state), 0
    for step in range(iterations):
        if step % 2:
            proposal = state + strides[step]
            proposed = target(proposal)
            accept = proposed - level > thresholds[step]
        else:
            proposal, proposed = jumps[step], jump_levels[step // 2]
            accept = proposed - level + log_proposal(state) > thresholds[step]
        draws[step] = state = np.where(accept[:, None], proposal, state)
        levels[step] = level = np.where(accept, proposed, level)
        moves += int(np.count_nonzero(accept))
    return draws, levels, moves


def diagnose(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rank-normalised split R-hat and bulk ESS of each parameter in draws[iterations, chains, parameters]."""
    half = len(draws) // 2
    split = np.concatenate([draws[:half], draws[-half:]], axis=1)
    rhat, ess = [], []
    for values in np.moveaxis(split, 2, 0):
        bulk, tails = _normal_scores(values), _normal_scores(np.abs(values - np.median(values)))
        rhat.append(max(np.sqrt(pooled / within) for within, pooled in map(_variances, (bulk, tails))))
        ess.append(_chain_ess(bulk))
    return np.array(rhat), np.array(ess)


def _chain_ess(values: np.ndarray) -> float:
    """The ESS of the mean of values[iterations, chains], by Geyer's initial monotone sequence."""
    length = len(values)
    spectrum = np.fft.rfft(values - values.mean(axis=0), 2 * length, axis=0)
    covariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=1))[:length] / length
    within, pooled = _variances(values)
    correlation = 1 - (within - covariance) / pooled
    correlation[0] = 1
    sums = np.minimum.accumulate(correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1))
    return float(values.size / max(2 * sums[sums > 0].sum() - 1, 1 / np.log10(values.size)))


def _variances(values: np.ndarray) -> tuple[float, float]:
    """The variance within chains, and the estimate that adds their disagreement."""
    within = max(values.var(axis=0, ddof=1).mean(), 1e-300)
    return within, within * (1 - 1 / len(values)) + values.mean(axis=0).var(ddof=1)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    _, index, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - (ties - 1) / 2
    return ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[index].reshape(values.shape)
