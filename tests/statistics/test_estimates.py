import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multivariate import test_mvmean as hotelling

from cellabc.statistics.estimates import (
    Estimate,
    combine_estimates,
    compute_hotelling_p,
    estimate_between_sd,
    estimate_cluster_mean,
    estimate_mean,
)

VALUES = np.array([0.1, 0.3, 0.25, 0.18])


def make_estimates(means, se=1e-3):
    return [Estimate(mean, se, 50) for mean in means]


@pytest.mark.parametrize(
    "estimate",
    [
        estimate_mean(VALUES),
        combine_estimates(make_estimates(VALUES)),
        estimate_cluster_mean(7 * VALUES, np.full(4, 7)),
    ],
)
def test_intervals_are_those_of_the_t_test(estimate):
    expected = stats.ttest_1samp(VALUES, 0)
    intervals = list(estimate.describe_intervals(0.99).values())
    assert intervals == pytest.approx(
        [*expected.confidence_interval(0.9), *expected.confidence_interval(0.99)]
    )
    assert estimate.p_value == pytest.approx(expected.pvalue)


def test_replicates_that_agree_by_chance_are_no_more_certain_than_their_own_errors():
    interval = combine_estimates(make_estimates([0.2] * 4, se=0.1)).compute_interval(0.95)
    assert interval == pytest.approx(stats.norm.interval(0.95, 0.2, 0.05))


def test_the_sd_between_replicates_leaves_out_their_own_errors():
    means = np.random.default_rng(1).normal(0, np.hypot(0.3, 0.4), 5000)
    assert estimate_between_sd(make_estimates(means, se=0.4)) == pytest.approx(0.3, abs=0.025)


def test_a_common_direction_has_hotellings_p():
    points = np.random.default_rng(1).normal(0.4, 1, (12, 2))
    assert compute_hotelling_p(points @ [1, 1j]) == pytest.approx(hotelling(points).pvalue)
