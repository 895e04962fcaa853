import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.formula.api import ols

from cellabc.statistics.blocks import fit_block_model
from cellabc.statistics.comparisons import Design, compare_draws, compare_estimates, compare_groups
from cellabc.statistics.estimates import Estimate
from cellabc.statistics.multiplicity import ContrastSet, adjust_p_values, find_pointwise_level
from cellabc.statistics.variances import moderate_variances

TESTED, REFERENCE = np.array([6.1, 7.3, 5.2, 6.8]), np.array([8.5, 10.2, 8.2, 9.1])
SAMPLES = st.lists(st.integers(-50, 50).map(float), min_size=2, max_size=6, unique=True)


def by_block(values, prefix=""):
    return {f"{prefix}{index}": [value] for index, value in enumerate(values)}


def by_animal(values, prefix="", se=1e-3):
    return {f"{prefix}{index}": Estimate(value, se, 50) for index, value in enumerate(values)}


def test_shared_blocks_give_the_paired_t_test_and_fiellers_interval():
    comparison = compare_groups({"a": by_block(TESTED)}, by_block(REFERENCE))["a"]
    expected = stats.ttest_rel(TESTED, REFERENCE)
    assert comparison.compute_difference_interval(0.95, 0.95) == pytest.approx(expected.confidence_interval())
    assert comparison.effect.p_value == pytest.approx(expected.pvalue)

    def compute_excess_p(ratio):
        return stats.ttest_rel(TESTED, ratio * REFERENCE).pvalue - 0.05

    limits = [optimize.brentq(compute_excess_p, *sorted([end, comparison.ratio])) for end in (0, 2)]
    assert comparison.compute_ratio_interval(0.95, 0.95) == pytest.approx(limits)


def test_two_groups_lie_between_students_test_and_welchs():
    tested = 10 + 3 * (TESTED - TESTED.mean())
    comparison = compare_groups({"a": {"": tested}}, {"": REFERENCE})["a"]
    student, welch = (stats.ttest_ind(tested, REFERENCE, equal_var=flag) for flag in (True, False))
    assert comparison.effect.mean / comparison.effect.se == pytest.approx(student.statistic)
    assert welch.df < comparison.effect.df < student.df


def test_groups_of_equal_variance_give_the_one_way_anovas_errors():
    groups = {shift: {"": REFERENCE + shift} for shift in (0.1, -0.1, 0.05)}
    for comparison in compare_groups(groups, {"": REFERENCE}).values():
        assert comparison.effect.se == pytest.approx(np.sqrt(2 * REFERENCE.var(ddof=1) / 4), rel=5e-3)
        assert comparison.effect.df == pytest.approx(12, rel=5e-3)


def test_additive_blocks_give_the_two_way_anovas_residuals_even_with_a_missing_cell():
    table = np.random.default_rng(1).normal(0, 1, (4, 3))
    table[2, 1] = np.nan
    variances, dfs, _ = fit_block_model(table)
    cells = pd.DataFrame(table).stack().dropna().rename_axis(["group", "block"]).reset_index(name="value")
    expected = ols("value ~ C(group) + C(block)", cells).fit()
    assert (dfs.sum(), variances @ dfs) == pytest.approx((expected.df_resid, expected.ssr))


@pytest.mark.parametrize(
    ("tested", "reference", "design", "counts"),
    [
        ({"a": [1, 2], "b": [2, 4], "c": [9]}, {"a": [3], "b": [5, 6]}, Design.PAIRED_BLOCKS, (2, 2)),
        ({"a": [1, 2, 4]}, {"a": [3, 4], "b": [50, 60]}, Design.ONE_SHARED_BLOCK, (3, 2)),
        ({"a": [1, 2], "b": [4]}, {"c": [3], "d": [5], "e": [5]}, Design.SEPARATE_BLOCKS, (2, 3)),
        ({"a": [1, 2]}, {"c": [3], "d": [5]}, Design.CONFOUNDED, (2, 2)),
    ],
)
def test_the_replicates_are_blocks_where_there_are_several(tested, reference, design, counts):
    comparison = compare_groups({"": tested}, reference)[""]
    assert (comparison.design, (comparison.tested_count, comparison.reference_count)) == (design, counts)


@pytest.mark.parametrize(
    ("tested", "reference", "expected"),
    [
        (by_animal(TESTED), by_animal(REFERENCE), stats.ttest_rel(TESTED, REFERENCE)),
        (by_animal(TESTED), by_animal(TESTED + 1, "b"), stats.ttest_ind(TESTED, TESTED + 1)),
        (by_animal(TESTED), by_animal(REFERENCE[:1], "b"), stats.ttest_ind(TESTED, REFERENCE[:1])),
    ],
)
def test_animals_get_the_t_tests(tested, reference, expected):
    effect = compare_estimates({"": tested}, reference)[""].effect
    assert effect.compute_interval(0.95) == pytest.approx(expected.confidence_interval(), rel=0.02)


@given(SAMPLES, SAMPLES, st.floats(0.01, 100))
def test_swapping_the_sides_and_changing_the_unit_keep_the_p_value(tested, reference, unit):
    forward = compare_groups({"": {"": tested}}, {"": reference})[""]
    backward = compare_groups({"": {"": unit * np.array(reference)}}, {"": unit * np.array(tested)})[""]
    assert backward.effect.mean == pytest.approx(-unit * forward.effect.mean, abs=1e-9)
    assert backward.effect.p_value == pytest.approx(forward.effect.p_value)


@given(st.lists(st.lists(st.floats(1, 20), min_size=3, max_size=3), min_size=2, max_size=5), st.booleans())
def test_the_ratio_excludes_1_exactly_where_the_difference_excludes_0(rows, is_paired):
    reference, *tested = (by_block(row) if is_paired else {"": row} for row in rows)
    for comparison in compare_groups(dict(enumerate(tested)), reference).values():
        is_significant = comparison.effect.p_value < 0.1
        for (low, high), null in (
            (comparison.compute_difference_interval(0.9, 0.8), 0),
            (comparison.compute_ratio_interval(0.9, 0.8), 1),
        ):
            assert np.isnan(low) or is_significant == (low > null or high < null)


@pytest.mark.parametrize("count", [3, 6])
def test_a_tenfold_fall_with_an_sd_to_match_is_covered_at_the_stated_level(count):
    rng, experiments, covered = np.random.default_rng(1), 1500, []
    for control, treated in rng.normal([[8], [0.8]], [[1], [0.2]], (experiments, 2, count)):
        comparison = compare_groups({"drug": {"": treated}}, {"": control})["drug"]
        intervals = (
            comparison.compute_difference_interval(0.95, 0.95),
            comparison.compute_ratio_interval(0.95, 0.95),
        )
        covered.append(
            [low < truth < high for (low, high), truth in zip(intervals, (-7.2, 0.1), strict=True)]
        )
    assert np.mean(covered, axis=0) == pytest.approx(
        [0.95, 0.95], abs=3.5 * np.sqrt(0.95 * 0.05 / experiments)
    )


def test_the_adjustment_is_dunnetts():
    samples = np.random.default_rng(2).normal([[0], [0.2], [0.25], [0], [0.1]], 1, (5, 300))
    expected = stats.dunnett(*samples[1:], control=samples[0], rng=1)
    p_values = 2 * stats.t.sf(np.abs(expected.statistic), 5 * 299)
    assert adjust_p_values(p_values, [ContrastSet(4, 0.5)]) == pytest.approx(expected.pvalue, abs=2e-3)


def test_sets_with_their_own_references_get_sidaks_level():
    assert find_pointwise_level(0.95, [ContrastSet(1, 0.5), ContrastSet(3, 0)]) == pytest.approx(0.95**0.25)


def simulate_misses(true_means, sds, count, rng, experiments=6000):
    """Return whether each interval misses the truth and whether it excludes 0, and Dunnett's statistics."""
    shape, counts = (experiments, len(sds)), np.full(len(sds) - 1, float(count))
    means = rng.normal(true_means, sds / np.sqrt(count), shape)
    variances = sds**2 * rng.chisquare(count - 1, shape) / (count - 1)
    tested, reference, df = moderate_variances(
        means, variances, np.full(len(sds), count - 1.0), counts, counts
    )
    level = find_pointwise_level(0.95, [ContrastSet(len(counts), 0.5)])
    half_widths = stats.t.ppf((1 + level) / 2, df) * np.sqrt(tested + reference)
    differences = means[:, 1:] - means[:, :1]
    pooled = np.abs(differences) / np.sqrt(2 * variances.mean(axis=1, keepdims=True) / count)
    misses = np.abs(differences - (true_means[1:] - true_means[0])) > half_widths
    return misses, np.abs(differences) > half_widths, pooled


@pytest.mark.parametrize("count", [3, 6])
@pytest.mark.parametrize("group_count", [2, 7, 24])
def test_the_error_rate_holds_with_unequal_variances_and_the_power_is_near_dunnetts(group_count, count):
    """6,000 experiments give each rate an sd of 0.3 points."""
    rng, means, sds = np.random.default_rng(3), np.full(group_count, 10.0), np.ones(group_count)
    graded = np.linspace(10, 1, group_count)
    for true_means, true_sds in (
        (means, sds),
        (means, np.resize([1.0, 2], group_count)),
        (graded, 0.1 * graded + 0.1),
    ):
        assert 0.025 < simulate_misses(true_means, true_sds, count, rng)[0].any(axis=1).mean() < 0.078
    critical = np.quantile(simulate_misses(means, sds, count, rng, 40_000)[2].max(axis=1), 0.95)
    for sign in (-1, 1):
        shifted = means + sign * 1.15 * critical * np.sqrt(2 / count) * (np.arange(group_count) == 1)
        _, found, pooled = simulate_misses(shifted, sds, count, rng)
        assert found[:, 0].mean() > 0.9 * (pooled[:, 0] > critical).mean()


@pytest.mark.parametrize("is_additive", [True, False])
def test_a_dose_series_over_three_days_is_covered_whether_days_add_or_multiply(is_additive):
    """400 experiments give the rate an sd of 1.1 points."""
    rng, means, misses = np.random.default_rng(4), np.linspace(1, 0.1, 7), []
    level = find_pointwise_level(0.95, [ContrastSet(6, 0.5)])
    for _ in range(400):
        days = rng.normal(0, 0.2, 3) * (1 if is_additive else means[:, None])
        reference, *tested = map(by_block, rng.normal(means[:, None] + days, 0.01 + 0.09 * means[:, None]))
        comparisons = compare_groups(dict(enumerate(tested)), reference).values()
        differences = np.array(
            [comparison.compute_difference_interval(level, 0.95) for comparison in comparisons]
        )
        ratios = np.array([comparison.compute_ratio_interval(level, 0.95) for comparison in comparisons])
        misses.append(
            [((low > means[1:]) | (high < means[1:])).any() for low, high in (1 + differences.T, ratios.T)]
        )
    assert (np.mean(misses, axis=0) < 0.095).all()


def test_the_ratio_of_lognormal_draws_is_the_exact_one():
    draws = np.random.default_rng(1).lognormal([[np.log(1.2)], [0]], [[0.1], [0.15]], (2, 20_000))
    comparison, ratio = compare_draws(*draws, is_log=True)
    exact = stats.lognorm(np.hypot(0.1, 0.15), scale=1.2)
    assert [ratio.q05, ratio.ratio, ratio.q95] == pytest.approx(exact.ppf([0.05, 0.5, 0.95]), rel=0.01)
    assert ratio.p_increase == pytest.approx(exact.sf(1), abs=0.01)
    assert comparison.compute_ratio_interval(0.999, 0.95) == pytest.approx(exact.interval(0.999), rel=0.03)


def test_a_heavy_tail_beyond_no_change_widens_the_interval():
    rng = np.random.default_rng(2)
    effects = np.where(rng.random(20_000) < 0.02, -0.1, rng.normal(1, 0.1, 20_000))
    assert compare_draws(effects, np.zeros(20_000), is_log=False)[0].effect.p_value == pytest.approx(
        0.04, abs=0.005
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_swapping_the_draws_mirrors_the_probability_even_at_zero(pairs):
    tested, reference = np.array(pairs, float).T
    forward, backward = compare_draws(tested, reference, True)[1], compare_draws(reference, tested, True)[1]
    assert forward.p_increase + backward.p_increase == pytest.approx(1)
    assert forward.q05 <= forward.ratio <= forward.q95
