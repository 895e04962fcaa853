import numpy as np
import pytest
from scipy import optimize

from cellabc.statistics.dose_response import CurveStatus, Logistic, fit_curve

TRUTH = Logistic(hill=1.2, untreated=14, plateau=2, midpoint=1)
DOSES = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30], 3)


def fit_noisy(responses, seed=4, cv=0.03):
    return fit_curve(DOSES, responses * np.random.default_rng(seed).normal(1, cv, len(DOSES)), 0.95)


def test_the_ic50_is_the_least_squares_one():
    responses = TRUTH.predict_response(DOSES) + np.tile([-0.5, 0, 0.5], 8) + 0.1 * np.sin(DOSES)
    expected, _ = optimize.curve_fit(
        lambda doses, *parameters: Logistic(*parameters).predict_response(doses), DOSES, responses, TRUTH
    )
    curve = fit_curve(DOSES, responses, 0.95)
    assert curve.logistic == pytest.approx(expected, rel=0.03)
    assert curve.ci_low < curve.q05 < 1 < curve.q95 < curve.ci_high


def test_a_sound_curve_gives_an_ic50_whose_interval_covers():
    curves = [fit_noisy(TRUTH.predict_response(DOSES), seed, 0.1) for seed in range(60)]
    assert np.mean([curve.ci_low < 1 < curve.ci_high for curve in curves]) > 0.95 - 3 * (0.0475 / 60) ** 0.5


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"midpoint": 100}, CurveStatus.ABOVE),
        ({"midpoint": 0.003}, CurveStatus.BELOW),
        ({"plateau": 14}, CurveStatus.NO_EFFECT),
    ],
)
def test_doses_that_bracket_no_ic50_give_none(changes, status):
    curve = fit_noisy(TRUTH._replace(**changes).predict_response(DOSES))
    assert curve.status == status and curve.logistic is None


def test_a_fall_between_two_doses_gives_those_doses():
    curve = fit_noisy(np.where(DOSES < 2, 14, 2))
    assert (curve.status, curve.dose_below, curve.dose_above) == (CurveStatus.BETWEEN_DOSES, 1, 3)
    assert curve.logistic is None and not curve.is_rising


def test_a_response_that_rises_and_falls_again_is_not_monotone():
    assert fit_noisy(np.repeat([8, 8, 10, 13, 16, 12, 8, 8], 3), cv=0.08).status == CurveStatus.NOT_MONOTONE


def test_a_fall_in_two_phases_is_no_logistic():
    curve = fit_noisy(np.repeat([14, 14, 8.2, 8, 8, 7.8, 2, 2], 3))
    assert curve.status == CurveStatus.POOR_FIT and curve.logistic is None


def test_a_series_without_a_control_whose_midpoint_may_lie_below_it_says_so():
    speeds = [12.05, 12.47, 11.91, 7.03, 8.18, 8.89, 1.07, 1.5, 1.66, 1.92, 3.23, 1.75, -0.4, -1.66, 0.91]
    curve = fit_curve(np.repeat([1.0, 3, 10, 30, 100], 3), np.array(speeds), 0.95)
    assert curve.status == CurveStatus.BELOW
