"""Resting cells, which show a movie's drift: how it varies with position, and from frame to frame."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from cellabc.tracks.flow import build_polynomial_basis
from cellabc.tracks.pairs import Steps
from cellabc.tracks.regression import dot, sum_by_label

MIN_TRACK_COUNT, MIN_STEP_COUNT = 5, 5
# A resting track's steps scatter by under this fraction of the 90th percentile of the tracks' scatter.
MAX_SCATTER, SCATTER_QUANTILE = 0.25, 0.9
# Under heavy position error they may scatter by more, if two steps get no further than one: the variance of
# their sum is that of one step for error alone, and at least twice that for a walk.
MAX_NOISY_SCATTER, MAX_VARIANCE_RATIO = 0.6, 1.3
# Successive steps of error alone have a mean cosine of −0.41, and those of a slow walk 0 or more.
MAX_TURN_COSINE = -0.2
# Subtracting a drift that is mostly noise would give resting cells a direction.
CLEAR_P = 0.01
# A field is fitted to this many tracks a coefficient, and not extrapolated beyond this mean leverage.
TRACKS_PER_COEFFICIENT, MAX_LEVERAGE = 2, 1


class RestingCells(NamedTuple):
    """`is_resting` [tracks]; the drift in x + iy for each link, per step; and the drift in z, per step."""

    is_resting: np.ndarray
    field: np.ndarray | complex
    rise: float
    shows_flow: bool  # whether they are numerous and spread enough to show how the drift varies in space


def find_resting_cells(steps: Steps) -> RestingCells | None:
    """Return the resting tracks among `steps` and their drift, or None if they are too few."""
    single, track_count = steps.single, len(steps.names)
    cell, move = steps.cell[single], steps.move[single]
    counts = np.bincount(cell, minlength=track_count)
    is_long, divisors = counts >= MIN_STEP_COUNT, np.maximum(counts, 1)
    if is_long.sum() <= MIN_TRACK_COUNT:
        return None
    means = sum_by_label(cell, move, track_count) / divisors
    residuals = steps.move - means[steps.cell]
    powers = np.bincount(cell, np.abs(residuals[single]) ** 2, track_count)
    first = steps.paired(single)
    products = dot(residuals[first], residuals[first + 1])
    scatter = np.sqrt(powers / divisors)
    reference = np.quantile(scatter[is_long], SCATTER_QUANTILE)
    is_confined = (
        2 * (powers + np.bincount(steps.cell[first], products, track_count)) < MAX_VARIANCE_RATIO * powers
    )
    is_resting = is_long & (scatter < np.where(is_confined, MAX_NOISY_SCATTER, MAX_SCATTER) * reference)
    if is_resting.sum() < MIN_TRACK_COUNT:
        return None
    is_selected = single & is_resting[steps.cell]
    centers = sum_by_label(cell, steps.start[single], track_count) / divisors
    field, shows_flow = _fit_spatial_field(
        centers[is_resting], means[is_resting], counts[is_resting], steps.start
    )
    field = field + _fit_frame_shifts(steps.frame, steps.move - field, is_selected)
    first = steps.paired(is_selected)
    turns = (steps.move - field)[first + 1] * (steps.move - field)[first].conj()
    turns = turns[turns != 0]
    if not len(turns) or np.cos(np.angle(turns)).mean() > MAX_TURN_COSINE:
        return None
    rises = np.bincount(cell, steps.rise[single], track_count)[is_resting] / counts[is_resting]
    return RestingCells(is_resting, field, float(np.median(rises)), shows_flow)


def _get_median(vectors: np.ndarray) -> complex:
    """Return the median of `vectors` on each axis, which ignores a few slow walkers."""
    return complex(np.median(vectors.real), np.median(vectors.imag))


def _is_improvement(gain: float, gain_df: int, residual: float, residual_df: int) -> bool:
    """Test by F whether `gain` in the sum of squares exceeds chance. The dfs count complex values."""
    statistic = gain * residual_df / max(residual * gain_df, 1e-100)
    return bool(fdtrc(2 * gain_df, 2 * residual_df, statistic) < CLEAR_P)


def _fit_spatial_field(
    centers: np.ndarray, velocities: np.ndarray, step_counts: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray | complex, bool]:
    """Fit the tracks' `velocities` at `centers` by a polynomial of degree 0, 1 or 2.

    Return its values at `positions`, and whether a degree above 0 could be tested.
    """
    origin, weights = centers.mean(), np.sqrt(step_counts)
    scale = max(np.abs(centers - origin).max(), 1e-100)

    def build_design(points: np.ndarray) -> np.ndarray:
        return np.vstack([np.ones(len(points)), build_polynomial_basis((points - origin) / scale)]).T

    design, target = build_design(centers), build_design(positions)
    field: np.ndarray | complex = _get_median(velocities)
    accepted_count, is_tested = 1, False
    accepted_error = step_counts @ np.abs(velocities - np.average(velocities, weights=step_counts)) ** 2
    for count in (3, 6):
        inverse = np.linalg.pinv(design[:, :count] * weights[:, None], rtol=1e-6) * weights
        leverage = np.linalg.vecdot(target[:, :count], target[:, :count] @ (inverse @ inverse.conj().T)).real
        if len(centers) < TRACKS_PER_COEFFICIENT * count or leverage.mean() > MAX_LEVERAGE:
            break
        residuals, is_tested = velocities - design[:, :count] @ (inverse @ velocities), True
        error = step_counts @ np.abs(residuals) ** 2
        if _is_improvement(accepted_error - error, count - accepted_count, error, len(centers) - count):
            field = target[:, :count] @ (inverse @ velocities) + _get_median(residuals)
            accepted_count, accepted_error = count, error
    return field, is_tested


def _fit_frame_shifts(
    frame: np.ndarray, residuals: np.ndarray, is_selected: np.ndarray
) -> np.ndarray | complex:
    """Return the mean of the selected `residuals` in each link's `frame`; 0 if the frames do not differ."""
    labels = np.unique(frame, return_inverse=True)[1]
    counts = np.bincount(labels[is_selected], minlength=labels.max() + 1)
    is_selected = is_selected & (counts >= MIN_TRACK_COUNT)[labels]
    frame_count, selected = int((counts >= MIN_TRACK_COUNT).sum()), residuals[is_selected]
    if frame_count < 2:
        return 0
    shifts = (sum_by_label(labels[is_selected], selected, len(counts)) / np.maximum(counts, 1))[labels]
    error = np.sum(np.abs(selected - shifts[is_selected]) ** 2)
    gain = np.sum(np.abs(selected - selected.mean()) ** 2) - error
    return shifts if _is_improvement(gain, frame_count - 1, error, len(selected) - frame_count) else 0
