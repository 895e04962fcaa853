"""Moderated variances for comparing groups with a reference, between Dunnett's test and Welch's.

Pooling has the most power, and is wrong where variances differ. So each variance is shrunk towards a trend
on the mean (Smyth 2004), as far as Bartlett's statistic shows the groups to agree. The reference enters every
contrast, so it gets a weight of its own.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from cellabc.statistics.estimates import Floats

# The variance is proportional to mean² + c × the largest mean². These are the c; the first is no trend.
TREND_OFFSETS = np.array([1e6, 0.5, 0.1, 0.02, 0.004])
# The prior probability of any trend: for two groups, and for more, which can show one themselves.
TWO_GROUP_TREND_PROBABILITY, TREND_PROBABILITY = 0.6, 0.3
# A weight w on an estimate gives its df the weight w², if w is known. It is estimated, which costs more.
DF_WEIGHT_EXPONENT = 1.5
# Two groups this many standard errors apart differ by Welch's test too, so pooling gains no power there.
CLEAR_T = 5
# A group of identical values gets this fraction of the pooled variance, so that its logarithm is finite.
MIN_VARIANCE_RATIO = 1e-6


class DifferenceVariances(NamedTuple):
    """For each tested group: the variances of its mean and the reference's, and the df of their sum."""

    tested: Floats
    reference: Floats
    df: Floats


def moderate_variances(
    means: Floats, variances: Floats, dfs: Floats, tested_counts: Floats, reference_counts: Floats
) -> DifferenceVariances:
    """Estimate the variance of each group's difference from the reference, which is group 0.

    means, variances: shape (..., groups), of each group's replicates. Leading axes are experiments.
    dfs: shape (groups,), of each variance. A group with 0 takes the pooled one; their sum must be positive.
    tested_counts, reference_counts: shape (groups - 1,), the replicates on each side of each difference.
    """
    pooled = _pool(variances, dfs)
    variances = np.maximum(variances, MIN_VARIANCE_RATIO * pooled)
    trend, trend_deviations = _fit_trend(means, variances, dfs)
    min_reference_weight: Floats | float = 0
    if len(dfs) == 2:
        # Two groups cannot tell a trend from any other difference, so it counts as evidence of one.
        min_reference_weight = 1 - trend.min(axis=-1, keepdims=True) / trend.max(axis=-1, keepdims=True)
        t = np.abs(np.diff(means)) / np.sqrt(pooled * (1 / tested_counts + 1 / reference_counts))
        min_reference_weight = np.clip(t / CLEAR_T - 1, min_reference_weight, 1)
        trend, trend_deviations = np.ones_like(trend), np.zeros_like(trend_deviations)
    ratios = variances / trend
    reference_df, tested_dfs, total_df = dfs[0], dfs[1:], dfs.sum()

    overall = _pool(ratios, dfs)
    reference, tested_pool = overall, overall
    inverse_df = reference_inverse_df = pool_inverse_df = np.full_like(overall, 1 / total_df)
    if reference_df and tested_dfs.any():
        sides = np.concatenate([ratios[..., :1], _pool(ratios[..., 1:], tested_dfs)], axis=-1)
        side_dfs = np.array([reference_df, tested_dfs.sum()])
        weight = np.maximum(1 - 1 / _compute_dispersion(sides, side_dfs), min_reference_weight)
        reference, tested_pool = np.split(weight * sides + (1 - weight) * overall, 2, axis=-1)
        weight **= DF_WEIGHT_EXPONENT
        inverse_df = (1 - weight) / total_df
        reference_inverse_df, pool_inverse_df = np.split(weight / side_dfs + inverse_df, 2, axis=-1)

    # Each tested group's own weight is df / (df + prior df), with the prior df from the excess dispersion.
    excess = (_compute_dispersion(ratios[..., 1:], tested_dfs) - 1) / max(tested_dfs.mean(), 1e-9)
    group_weights = tested_dfs * excess / (tested_dfs * excess + 1)
    tested = (group_weights * ratios[..., 1:] + (1 - group_weights) * tested_pool) * trend[..., 1:]
    group_weights **= DF_WEIGHT_EXPONENT
    tested_inverse_dfs = group_weights / np.maximum(tested_dfs, 1e-9) + (1 - group_weights) * pool_inverse_df

    tested, reference = tested / tested_counts, reference * trend[..., :1] / reference_counts
    # Satterthwaite's approximation, with the covariance that the pooled part gives the two terms.
    dispersion = tested**2 * tested_inverse_dfs + reference**2 * reference_inverse_df
    dispersion += 2 * tested * reference * (1 - group_weights) * inverse_df
    # A variance with df degrees of freedom has a logarithm whose variance is about 2 / df.
    changes = tested * trend_deviations[..., 1:] + reference * trend_deviations[..., :1]
    dispersion += (changes**2).sum(axis=0) / 2
    return DifferenceVariances(
        tested, reference, np.minimum((tested + reference) ** 2 / dispersion, total_df)
    )


def _pool(variances: Floats, dfs: Floats) -> Floats:
    return (variances @ dfs / dfs.sum())[..., None]


def _fit_trend(means: Floats, variances: Floats, dfs: Floats) -> tuple[Floats, Floats]:
    """Return each group's variance by the trend, averaged over TREND_OFFSETS by their probability.

    Return too each offset's deviation from that in logs, times the root of its probability.
    """
    # The variance term keeps means that are only noise from giving a trend.
    squares = means**2 + _pool(variances, dfs) / (1 + dfs.mean())
    if len(dfs) > 2:
        # A few high means among many say nothing of a trend, and would only lose their power to it.
        squares = np.minimum(
            squares, np.maximum(squares[..., :1], np.median(squares, axis=-1, keepdims=True))
        )
    trends = squares + np.multiply.outer(TREND_OFFSETS, squares.max(axis=-1, keepdims=True))
    log_trends = np.log(trends * _pool(variances / trends, dfs))
    probability = TREND_PROBABILITY if len(dfs) > 2 else TWO_GROUP_TREND_PROBABILITY
    trend_count = len(TREND_OFFSETS) - 1
    log_prior = np.log([1 - probability, *[probability / trend_count] * trend_count]).reshape(
        -1, *[1] * (means.ndim - 1)
    )
    weights = softmax(log_prior - log_trends @ dfs / 2, axis=0)
    mean = (weights[..., None] * log_trends).sum(axis=0)
    return np.exp(mean), np.sqrt(weights[..., None]) * (log_trends - mean)


def _compute_dispersion(variances: Floats, dfs: Floats) -> Floats:
    """Return Bartlett's statistic over its expectation under equal variances, and at least 1."""
    variances, dfs = variances[..., dfs > 0], dfs[dfs > 0]
    if (degrees := len(dfs) - 1) < 1:
        return np.ones((*variances.shape[:-1], 1))
    correction = 1 + ((1 / dfs).sum() - 1 / dfs.sum()) / (3 * degrees)
    statistic = np.log(_pool(variances, dfs) / variances) @ dfs
    return np.maximum(statistic / (correction * degrees), 1)[..., None]
