"""A movie's position error σ, from the autocorrelation of its step directions.

If successive turns are independent, the true autocorrelations at lags 1 and 2 are p and p². Position error
attenuates both alike, and subtracts from the first alone. p and σ are fitted by the generalized method of
moments.
"""

from typing import NamedTuple

import numpy as np

from cellabc.tracks.deconvolution import Deconvolution
from cellabc.tracks.pairs import Steps
from cellabc.tracks.regression import dot, find_cluster_starts, find_run_starts, subtract_projection

# With fewer runs of three steps the estimate would add more error than it removes.
MIN_TRIPLE_COUNT = 100
# σ as a fraction of that at which error alone would give the steps' mean length: the values at which the
# moments are computed, and those to which they are interpolated.
NODES, CANDIDATES = np.linspace(0, 1, 11), np.linspace(0, 1, 201)
INTERPOLATION = np.array([np.interp(CANDIDATES, NODES, row) for row in np.eye(len(NODES))])
CORRELATIONS = np.linspace(-1, 1, 401)
CORRELATION_POWERS = CORRELATIONS ** np.arange(5)[:, None]
# Directions are weighted by r / √(r² + k²), with k these fractions of the mean length.
WEIGHT_SCALES = np.array([[0.5], [1.5]])
# Each moment's weight and lag. The last favors long steps, and fixes σ where p² is too small to measure.
MOMENTS = ((0, 1), (0, 2), (1, 1))
# Long steps may really turn less, so the last moment has this relative error besides its sampling error.
COUPLING_ERROR = 0.3
# Cells that mostly reverse resemble position error, and are rarer: p < 0 must improve χ² by this much.
REVERSAL_PENALTY = 2


class PositionError(NamedTuple):
    """The error's variance σ² on each axis: the estimate, and one standard error less, but at least 0."""

    variance: float = 0.0
    lower: float = 0.0
    # Each track's influence on the estimate, with norm 1; None if the tracks are too few to be the clusters.
    influences: np.ndarray | None = None

    @property
    def variances(self) -> np.ndarray:
        return np.array([self.variance, self.lower])

    @property
    def sd(self) -> float:
        return self.variance**0.5


def compute_reversal_slope(
    radial: np.ndarray, tangential: np.ndarray, first: np.ndarray, cosines: np.ndarray
) -> np.ndarray:
    """Return how much g(s₁)·g(s₂) falls per unit σ², as one point's error enters both steps of a pair.

    By Price's theorem this is the trace of the product of the Jacobians. For g(s) = w(r) s / r, `radial` is
    w′ and `tangential` is w / r, both [..., steps]. `first` indexes each pair's first step, and `cosines`
    has its turn.
    """
    radial_1, radial_2, tangential_1, tangential_2 = (
        values.take(index, axis=-1) for values in (radial, tangential) for index in (first, first + 1)
    )
    crossed = radial_1 * tangential_2 + tangential_1 * radial_2
    return crossed + (radial_1 * radial_2 + tangential_1 * tangential_2 - crossed) * cosines**2


def estimate_position_error(steps: Steps, is_moving: np.ndarray, bearing: np.ndarray) -> PositionError:
    """Estimate σ² from the `steps` where `is_moving`, given the wound's `bearing` from each, in radians."""
    is_used = is_moving & ~np.isnan(bearing)
    pairs = steps.paired(is_used)
    is_continued = np.diff(pairs) == 1
    if is_continued.sum() < MIN_TRIPLE_COUNT:
        return PositionError()
    # From here on, arrays hold the used steps only, and runs of steps are indexed by their first.
    pairs = np.cumsum(is_used)[pairs] - 1
    runs = {1: pairs, 2: pairs[:-1][is_continued]}
    move, cell = steps.move[is_used], steps.cell[is_used]
    lengths = np.abs(move)
    scales, max_variance = WEIGHT_SCALES * lengths.mean(), lengths.mean() ** 2 / np.pi
    tangential = 1 / np.hypot(lengths, scales)
    vectors = move * tangential
    # A pull or a shared direction never decorrelates, so it is regressed out.
    residuals = subtract_projection(vectors, np.exp(1j * bearing[is_used]))
    pull_powers = np.mean(dot(vectors, vectors) - dot(residuals, residuals), axis=1)
    cosines = dot(move[pairs], move[pairs + 1]) / (lengths[pairs] * lengths[pairs + 1])
    reversals = compute_reversal_slope(scales**2 * tangential**3, tangential, pairs, cosines).sum(axis=1)
    attenuation = Deconvolution(lengths, NODES**2 * max_variance).get_attenuation(lengths)
    attenuations = {
        lag: attenuation.take(first, 1) * attenuation.take(first + lag, 1) for lag, first in runs.items()
    }
    starts, variances = find_cluster_starts(cell), CANDIDATES**2 * max_variance

    # At each candidate σ², a moment's `totals` are expected to be p ** lag times its `gains`.
    totals, gains, deviations = [], [], []
    for weight, lag in MOMENTS:
        first, weights = runs[lag], lengths * tangential[weight]
        products = dot(residuals[weight, first], residuals[weight, first + lag])
        weights = weights[first] * weights[first + lag]
        totals.append(products.sum() + (lag == 1) * reversals[weight] * variances)
        gains.append((attenuations[lag] @ weights - len(first) * pull_powers[weight]) @ INTERPOLATION)
        centered = np.bincount(first, products - weights * products.sum() / weights.sum(), len(move))
        deviations.append(np.add.reduceat(centered, starts))
    covariance = np.array(deviations) @ np.transpose(deviations)
    covariance[-1, -1] += (COUPLING_ERROR * max(totals[0][0], 0)) ** 2
    quadruples = runs[2][:-1][np.diff(runs[2]) == 1]
    may_reverse = dot(residuals[0, quadruples], residuals[0, quadruples + 3]).sum() < 0
    # The ridge serves steps of one length, whose moments at lag 1 are proportional.
    whitener = np.linalg.inv(np.linalg.cholesky(covariance + np.diag(1e-3 * covariance.diagonal() + 1e-9)))
    lags = np.array([[lag] for _, lag in MOMENTS])
    terms = whitener @ np.array([totals, *(-np.maximum(gains, 0) * (lags == lag) for lag in (1, 2))])
    misfit, correlations = _compute_profile_misfit(terms, may_reverse)
    best = int(misfit.argmin())
    lower = variances[np.argmax(misfit <= misfit[best] + 1)]
    influences = None
    if best and len(starts) == len(find_run_starts(cell)):
        influences = np.zeros(len(steps.names))
        influences[cell[starts]] = _compute_influences(terms, best, correlations[best], whitener @ deviations)
    return PositionError(float(variances[best]), float(lower), influences)


def _compute_influences(
    terms: np.ndarray, best: int, correlation: float, deviations: np.ndarray
) -> np.ndarray:
    """Return the effect on σ² of each cluster's whitened `deviations` [moments, clusters], scaled to norm 1.

    The residuals `terms` are linearized at the candidate `best` and p = `correlation`.
    """
    lower = min(best, len(CANDIDATES) - 2)
    by_variance = correlation ** np.arange(3) @ (terms[..., lower + 1] - terms[..., lower])
    by_correlation = terms[1, :, best] + 2 * correlation * terms[2, :, best]
    by_variance -= (
        by_correlation * (by_variance @ by_correlation) / (by_correlation @ by_correlation + 1e-100)
    )
    influences = -by_variance @ deviations
    return influences / (np.linalg.norm(influences) + 1e-100)


def _compute_profile_misfit(terms: np.ndarray, may_reverse: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the least χ² for each candidate σ², and its p, which is negative only if `may_reverse`.

    `terms` [3, moments, candidates] are the whitened residuals' coefficients of 1, p and p².
    """
    coefficients = np.zeros((len(CANDIDATES), len(CORRELATION_POWERS)))
    for power, term in enumerate(terms):
        coefficients[:, power : power + len(terms)] += (term * terms).sum(axis=1).T
    is_allowed = (CORRELATIONS >= 0) | may_reverse
    misfit = coefficients @ CORRELATION_POWERS[:, is_allowed]
    misfit[:, CORRELATIONS[is_allowed] < 0] += REVERSAL_PENALTY
    return misfit.min(axis=1), CORRELATIONS[is_allowed][misfit.argmin(axis=1)]
