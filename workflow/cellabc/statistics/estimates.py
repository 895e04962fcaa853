"""The estimate record, and means of replicates. The Snakefile imports this: keep it light."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import fdtrc, ndtri, stdtr, stdtrit

type Floats = NDArray[np.float64]
type Interval = tuple[float, float]

# The level of the columns q05 and q95, whatever `analyses.confidence_level` is.
QUANTILE_LEVEL = 0.9
# The level at which an interval is matched to the one that the replicates' own errors give.
ERROR_FLOOR_LEVEL = 0.95


class Estimate(NamedTuple):
    """A mean, its standard error `se`, and the degrees of freedom `df` of its Student's t."""

    mean: float
    se: float
    df: float

    def compute_interval(self, level: float) -> Interval:
        half_width = compute_critical_t(self.df, level) * self.se
        return self.mean - half_width, self.mean + half_width

    def describe_intervals(self, confidence_level: float) -> dict[str, float]:
        """Return the result tables' columns for the 90% interval and the one at `confidence_level`."""
        limits = *self.compute_interval(QUANTILE_LEVEL), *self.compute_interval(confidence_level)
        return dict(zip(("q05", "q95", "ci_low", "ci_high"), limits, strict=True))

    @property
    def sd(self) -> float:
        """That of the normal distribution with the same 90% interval, as a t with df ≤ 2 has none."""
        return self.se * compute_critical_t(self.df, QUANTILE_LEVEL) / ndtri((1 + QUANTILE_LEVEL) / 2)

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of 0."""
        return 2 * stdtr(self.df, -abs(self.mean) / self.se) if self.se > 0 else np.nan


def compute_critical_t(df: float, level: float) -> float:
    return stdtrit(df, (1 + level) / 2)


def estimate_mean(values: ArrayLike) -> Estimate:
    """Estimate the mean of independent replicates. One replicate has no standard error."""
    replicates = np.asarray(values, float)
    if (count := len(replicates)) < 2:
        return Estimate(replicates.mean(), np.nan, np.nan)
    return Estimate(replicates.mean(), replicates.std(ddof=1) / np.sqrt(count), count - 1)


def combine_estimates(estimates: list[Estimate]) -> Estimate:
    """Average replicates that have errors of their own, with equal weights. A single one keeps its error.

    A few replicates may agree by chance, so the interval is no narrower than their own errors would give.
    """
    if len(estimates) == 1:
        return estimates[0]
    means, errors, _ = np.transpose(estimates)
    estimate, min_se = estimate_mean(means), np.sqrt(np.nansum(errors**2)) / len(errors)
    scale = ndtri((1 + ERROR_FLOOR_LEVEL) / 2) / compute_critical_t(estimate.df, ERROR_FLOOR_LEVEL)
    return estimate._replace(se=max(estimate.se, min_se * scale))


def estimate_between_sd(estimates: list[Estimate]) -> float:
    """Estimate the sd of the replicates' true values, net of their own errors."""
    if len(estimates) < 2:
        return np.nan
    means, errors, _ = np.transpose(estimates)
    return np.sqrt(max(means.var(ddof=1) - np.mean(errors**2), 0))


def compute_cluster_df(sizes: NDArray) -> float:
    """Return the degrees of freedom of a mean over clusters, which count as fewer if `sizes` differ."""
    return max(sizes.sum() ** 2 / (sizes**2).sum() - 1, 1)


def estimate_cluster_mean(totals: NDArray, counts: NDArray) -> Estimate:
    """Estimate the mean of all observations from each cluster's total and count, by a cluster jackknife."""
    total, count, cluster_count = totals.sum(), counts.sum(), len(counts)
    if cluster_count < 2:
        return Estimate(total / count, np.nan, np.nan)
    leave_one_out = (total - totals) / (count - counts)
    return Estimate(
        total / count, np.sqrt((cluster_count - 1) * leave_one_out.var()), compute_cluster_df(counts)
    )


def compute_hotelling_p(vectors: NDArray) -> float:
    """Test that the replicates' `vectors`, x + iy, have a mean of 0. Under three replicates give NaN."""
    count, points = len(vectors), np.array([vectors.real, vectors.imag])
    if count < 3:
        return np.nan
    mean = points.mean(axis=1)
    # The ridge term handles collinear vectors.
    t_squared = count * mean @ np.linalg.solve(np.cov(points) + 1e-12 * np.eye(2), mean)
    return fdtrc(2, count - 2, t_squared * (count - 2) / (2 * (count - 1)))
