"""A four-parameter logistic curve through a response's doses, and its IC50.

    response = plateau + (untreated − plateau) / (1 + (dose / IC50)^hill)

Given the IC50 and Hill slope the rest is linear, so the least squares are found on a grid of those two,
with no search that could fail. The interval holds each IC50 that an F test does not reject: a profile.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import fdtrc, fdtri

from cellabc.statistics.estimates import QUANTILE_LEVEL, Floats, estimate_mean

MIN_DOSE_COUNT, PARAMETER_COUNT = 4, 4
HILL_GRID = np.geomspace(0.3, 8, 161)
# The grid of IC50s reaches this factor beyond the doses, in steps of LOG_STEP; the first pass takes a subset.
GRID_EXTENSION, LOG_STEP, COARSE_STRIDE = 100, 0.005, 20
# A shape is rejected at this p-value, if some dose's mean also lies this fraction of the range from it.
MISFIT_P, MISFIT_FRACTION = 0.01, 0.1
FACTOR_ITERATIONS = 100


class CurveStatus(StrEnum):
    FOUND = "found"
    TOO_FEW = "too_few"
    NO_EFFECT = "no_effect"
    NOT_MONOTONE = "not_monotone"
    ABOVE = "above"
    BELOW = "below"
    BETWEEN_DOSES = "between_doses"
    POOR_FIT = "poor_fit"
    # The contrasts of the doses give these two.
    UNRESOLVED = "unresolved"
    CONFOUNDED = "confounded"


class Logistic(NamedTuple):
    hill: float
    untreated: float
    plateau: float
    midpoint: float

    def predict_response(self, doses: Floats) -> Floats:
        return self.plateau + (self.untreated - self.plateau) / (1 + (doses / self.midpoint) ** self.hill)


class Curve(NamedTuple):
    """`logistic` and the IC50's intervals exist only if the status is FOUND.

    With BETWEEN_DOSES or POOR_FIT, half of the change lies between `dose_below` and `dose_above`.
    """

    status: CurveStatus
    is_rising: bool = False
    logistic: Logistic | None = None
    q05: float = np.nan
    q95: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    dose_below: float = np.nan
    dose_above: float = np.nan


class DoseMeans(NamedTuple):
    """The sufficient statistics of weighted least squares, by distinct dose."""

    doses: Floats
    means: Floats
    weights: Floats
    within_squares: float
    within_df: int

    def sum_squares(self, fitted: Floats | float) -> Floats:
        return self.within_squares + (self.means - fitted) ** 2 @ self.weights

    def rejects_shape(self, fitted: Floats, parameter_count: int) -> bool:
        """Test the lack of fit against the scatter between replicates of one dose."""
        misfit_df = len(self.doses) - parameter_count
        if min(misfit_df, self.within_df) < 1:
            return False
        misfit = (self.sum_squares(fitted) - self.within_squares) / misfit_df
        is_significant = misfit > fdtri(misfit_df, self.within_df, 1 - MISFIT_P) * (
            self.within_squares / self.within_df
        )
        return is_significant and np.abs(self.means - fitted).max() > MISFIT_FRACTION * np.ptp(self.means)


def fit_curve(doses: Floats, values: Floats, confidence_level: float, spent_df: int = 0) -> Curve:
    """Fit one value for each independent replicate. Dose 0 is the control.

    spent_df: the parameters, such as the batches' factors, that `values` were already adjusted by.
    """
    levels, level_index = np.unique(doses, return_inverse=True)
    residual_df = len(values) - PARAMETER_COUNT - spent_df
    if len(levels) < MIN_DOSE_COUNT or residual_df < 1:
        return Curve(CurveStatus.TOO_FEW)
    level_means = np.bincount(level_index, values) / np.bincount(level_index)
    if not _is_monotone(
        _summarize_doses(doses, values, spent_df, _estimate_weights(values, level_means[level_index]))
    ):
        return Curve(CurveStatus.NOT_MONOTONE)

    lowest, highest = levels[levels > 0][[0, -1]]
    grid = np.exp(np.arange(np.log(lowest / GRID_EXTENSION), np.log(highest * GRID_EXTENSION), LOG_STEP))
    data = _summarize_doses(doses, values, spent_df, np.ones(len(values)))
    for _ in range(2):
        fitted = _profile_midpoints(data, grid[::COARSE_STRIDE], HILL_GRID[::4])[1].predict_response(doses)
        data = _summarize_doses(doses, values, spent_df, _estimate_weights(values, fitted))

    def select_accepted(candidates: Floats, squares: Floats, minimum: float, level: float) -> Floats:
        return candidates[squares <= minimum * (1 + fdtri(1, residual_df, level) / residual_df)]

    # The fine grid is needed only where the coarse one comes near the interval.
    coarse = _profile_midpoints(data, grid[::COARSE_STRIDE], HILL_GRID[::4])[0]
    near = select_accepted(
        np.arange(len(coarse), dtype=float), coarse, coarse.min(), max(confidence_level, 0.999)
    )
    midpoints = grid[max(int(near[0]) - 1, 0) * COARSE_STRIDE : (int(near[-1]) + 1) * COARSE_STRIDE + 1]
    squares, logistic = _profile_midpoints(data, midpoints, HILL_GRID)
    minimum = max(float(squares.min()), float(1e-12 * data.means**2 @ data.weights))
    flat = data.sum_squares(np.average(data.means, weights=data.weights))
    if (
        flat <= minimum
        or fdtrc(3, residual_df, (flat / minimum - 1) * residual_df / 3) > 1 - confidence_level
    ):
        return Curve(CurveStatus.NO_EFFECT)

    is_rising = logistic.plateau > logistic.untreated
    low, high = select_accepted(midpoints, squares, minimum, confidence_level)[[0, -1]]
    # With no plateau in sight, the curve may be only the start of a far deeper one.
    is_past_half = (
        logistic.predict_response(highest) < logistic.untreated / 2 and logistic.midpoint <= highest
    )
    if high > highest and not is_past_half:
        return Curve(CurveStatus.ABOVE, is_rising)
    if logistic.midpoint < lowest or low == grid[0] or low < levels[0]:
        return Curve(CurveStatus.BELOW, is_rising)
    # A step between two doses is the limit of an infinite Hill slope. Unless it is rejected, no dose is known
    # to lie on the slope, and the interval would come from the end of HILL_GRID.
    steps = select_accepted(
        np.sqrt(levels[:-1] * levels[1:]), _sum_step_squares(data), minimum, confidence_level
    )
    is_step = len(steps) or logistic.hill == HILL_GRID[-1]
    if (is_poor := data.rejects_shape(logistic.predict_response(levels), PARAMETER_COUNT)) or is_step:
        below = levels[levels <= min([low, *steps])][-1]
        above = levels[levels >= min(max([high, *steps]), highest)][0]
        status = CurveStatus.POOR_FIT if is_poor else CurveStatus.BETWEEN_DOSES
        return Curve(status, is_rising, dose_below=below, dose_above=above)
    if high == grid[-1]:
        return Curve(CurveStatus.ABOVE, is_rising)
    limits = [*select_accepted(midpoints, squares, minimum, QUANTILE_LEVEL)[[0, -1]], low, high]
    return Curve(
        CurveStatus.FOUND, is_rising, logistic, *(limits * np.exp(np.tile([-0.5, 0.5], 2) * LOG_STEP))
    )


def remove_batch_factors(doses: Floats, batches: NDArray, values: Floats) -> Floats:
    """Divide `values` by their batch's factor, from alternating least squares of dose means × factors."""
    dose_index, batch_index = (np.unique(labels, return_inverse=True)[1] for labels in (doses, batches))
    factors = np.ones(len(values))
    for _ in range(FACTOR_ITERATIONS):
        means = (np.bincount(dose_index, factors * values) / np.bincount(dose_index, factors**2))[dose_index]
        by_batch = np.bincount(batch_index, means * values) / np.bincount(batch_index, means**2 + 1e-300)
        if by_batch.min() <= 0:
            return values
        factors = (by_batch / by_batch.mean())[batch_index]
    return values / factors


def average_curves(logistics: list[Logistic], confidence_level: float) -> Curve:
    """Average the curves of batches, whose IC50s vary as those of repeats would."""
    hills, untreated, plateaus, midpoints = np.transpose(logistics)
    log_ic50 = estimate_mean(np.log(midpoints))
    logistic = Logistic(hills.mean(), untreated.mean(), plateaus.mean(), np.exp(log_ic50.mean))
    limits = np.exp(list(log_ic50.describe_intervals(confidence_level).values()))
    return Curve(CurveStatus.FOUND, logistic.plateau > logistic.untreated, logistic, *limits)


def _summarize_doses(doses: Floats, values: Floats, spent_df: int, weights: Floats) -> DoseMeans:
    levels, level_index = np.unique(doses, return_inverse=True)
    level_weights = np.bincount(level_index, weights)
    means = np.bincount(level_index, weights * values) / level_weights
    within_squares = float(weights @ (values - means[level_index]) ** 2)
    return DoseMeans(levels, means, level_weights, within_squares, len(values) - len(levels) - spent_df)


def _is_monotone(data: DoseMeans) -> bool:
    fits = (
        isotonic_regression(data.means, weights=data.weights, increasing=increasing).x
        for increasing in (False, True)
    )
    best = min(fits, key=lambda fitted: float(data.sum_squares(fitted)))
    return not data.rejects_shape(best, len(np.unique(best)))


def _sum_step_squares(data: DoseMeans) -> Floats:
    """Return the sum of squares of a step after each dose but the last."""
    is_before = np.tri(len(data.doses))[:-1]
    before, after = (
        side @ (data.weights * data.means) / (side @ data.weights) for side in (is_before, 1 - is_before)
    )
    return data.sum_squares(np.where(is_before, before[:, None], after[:, None]))


def _profile_midpoints(data: DoseMeans, midpoints: Floats, hills: Floats) -> tuple[Floats, Logistic]:
    """Return the minimum sum of squares at each midpoint, and the best curve of all."""
    # A response cannot fall below 0, unless some dose shows that it does.
    floor, weights = min(0, data.means.min()), data.weights
    responses = data.means - floor
    squares, best = np.full(len(midpoints), np.inf), Logistic(*[np.nan] * 4)
    for hill in hills:
        remaining = 1 / (1 + (data.doses / midpoints[:, None]) ** hill)
        centered = remaining - (remaining @ weights / weights.sum())[:, None]
        span = (centered * responses) @ weights / np.maximum(centered**2 @ weights, 1e-300)
        plateau = (responses - span[:, None] * remaining) @ weights / weights.sum()
        span_to_floor = (remaining * responses) @ weights / np.maximum(remaining**2 @ weights, 1e-300)
        span, plateau = np.where(plateau < 0, span_to_floor, span), floor + np.maximum(plateau, 0)
        hill_squares = data.sum_squares(plateau[:, None] + span[:, None] * remaining)
        if hill_squares[index := hill_squares.argmin()] < squares.min():
            best = Logistic(hill, plateau[index] + span[index], plateau[index], midpoints[index])
        squares = np.minimum(squares, hill_squares)
    return squares, best


def _estimate_weights(values: Floats, fitted: Floats) -> Floats:
    """Replicates scatter by a fraction of their response and by a constant: take the likeliest mixture."""
    residuals, scale = values - fitted, np.abs(fitted).max() or 1
    variances = (fitted / scale) ** 2 + np.array([100, 1, 0.4, 0.2, 0.1, 0.03])[:, None] ** 2
    deviances = np.log((residuals**2 / variances).mean(axis=1) + 1e-300) + np.log(variances).mean(axis=1)
    return 1 / variances[deviances.argmin()]
