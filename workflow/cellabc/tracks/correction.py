"""The correction of directions and path lengths for position error, within one window of a movie.

Each quantity is computed at the estimate of σ² and one standard error less, as in
`PositionError.variances`, so that the uncertainty of σ reaches the standard errors.
"""

from typing import NamedTuple

import numpy as np

from cellabc.tracks.deconvolution import Deconvolution
from cellabc.tracks.pairs import Pairs, Steps
from cellabc.tracks.position_error import PositionError, compute_reversal_slope
from cellabc.tracks.regression import dot

# The radius over which 1 / r and the cut at the minimum step are averaged, in sds of a step's error.
SMOOTHING_SDS = 0.5


class DirectionFactors(NamedTuple):
    """For unit vectors: E[u] = attenuation × truth, and E[u₁·u₂] = pair_attenuation × truth − reversal."""

    attenuation: np.ndarray
    pair_attenuation: np.ndarray
    reversal: np.ndarray


NO_CORRECTION = DirectionFactors(np.ones(2), np.ones(2), np.zeros(2))


class ErrorCorrection:
    """Corrections for `error` among the `steps` where both `is_moving` and `is_inside`."""

    def __init__(
        self, steps: Steps, error: PositionError, is_moving: np.ndarray, is_inside: np.ndarray
    ) -> None:
        self._steps, self._variances, self._lengths = steps, error.variances, np.abs(steps.move)
        self._is_moving, self._is_selected = is_moving, is_moving & is_inside
        self._deconvolution = None
        if error.variance > 0 and self._is_selected.any():
            self._deconvolution = Deconvolution(self._lengths[self._is_selected], self._variances)

    def get_direction_factors(self, pairs: Pairs, min_step: float) -> DirectionFactors:
        """Return the factors for `pairs`, whose steps are all longer than `min_step`."""
        if not (self._deconvolution and len(pairs)):
            return NO_CORRECTION
        first, second = (
            self._deconvolution.get_attenuation(self._lengths[pairs.step + lag]) for lag in (0, 1)
        )
        reversal = self._variances * self._get_reversal_slope(self._deconvolution.step_sds, min_step)
        return DirectionFactors((first + second).mean(axis=1) / 2, (first * second).mean(axis=1), reversal)

    def _get_reversal_slope(self, step_sds: np.ndarray, min_step: float) -> np.ndarray:
        """Return the fall of the mean turn cosine per unit σ², among steps longer than `min_step`."""
        first = self._steps.paired(self._is_moving)
        first = first[self._is_selected[first + 1]]
        move, index = self._steps.move[np.column_stack([first, first + 1]).ravel()], np.arange(len(first)) * 2
        lengths = np.abs(move)
        cosines = dot(move[::2], move[1::2]) / (lengths[::2] * lengths[1::2])
        is_long, radius = lengths > min_step, SMOOTHING_SDS * np.maximum(step_sds, 1e-100)
        is_pair = is_long[::2] & is_long[1::2]
        if not is_pair.any():
            return np.zeros(len(step_sds))
        # 1 / r has no variance, so within `radius` it is replaced by its mean over that disc or annulus.
        tangential = is_long * np.where(lengths < radius, 2 / (radius + min_step), 1 / lengths)
        half_width = np.minimum(radius, min_step)
        radial = (np.abs(lengths - min_step) < half_width) / (2 * np.maximum(half_width, 1e-100))
        cosine_slope = compute_reversal_slope(radial, tangential, index, cosines).sum(axis=1)
        count_slope = (radial[:, ::2] * radial[:, 1::2]) @ cosines
        return (cosine_slope - cosines[is_pair].mean() * count_slope) / is_pair.sum()

    def get_path_factors(self) -> np.ndarray:
        """Return each track's true over observed path length in x and y, [variances, tracks]."""
        track_count = len(self._steps.names)
        if not self._deconvolution:
            return np.ones((len(self._variances), track_count))
        cell, lengths = self._steps.cell[self._is_selected], self._lengths[self._is_selected]
        true_mean = np.maximum(self._deconvolution.get_mean_length(lengths), 0)[:, None]
        counts, paths = np.bincount(cell, None, track_count), np.bincount(cell, lengths, track_count)
        # Error adds in quadrature to each track's mean. Posterior means would shrink the tracks together.
        excess = lengths.mean() ** 2 - true_mean**2
        factors = np.sqrt(np.maximum(1 - excess * (counts / np.where(paths > 0, paths, 1)) ** 2, 0))
        return factors * true_mean * len(lengths) / np.maximum(factors @ paths, 1e-100)[:, None]
