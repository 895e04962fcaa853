"""Both methods on toy wells, whose posteriors are known exactly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellabc.inference.emulated import Emulated
from cellabc.inference.experiment import Experiment, Setup, Well
from cellabc.inference.factors import FACTOR_MEAN, FACTOR_SD
from cellabc.inference.method import Sizes
from cellabc.inference.misfit import Misfit
from cellabc.inference.paper import Box, BoxedPrior, Paper
from cellabc.inference.posterior import Posterior
from cellabc.inference.problem import Problem, count_rows, joined
from cellabc.quantities import Parameter, Summary
from cellabc.study.stages import read_stage, read_tables, write_stage, write_table

SIZES = Sizes(pilot_batch=100, training=2000, covariance=100, particles=2000, budget=6000, enough_ess=250)
RATE = Parameter("rate", "r", "", "rate", (0, 2000), 200, is_log=True)


def toy(parameters, simulate, data, batches=None, resolution=1e-3):
    data = np.array(data, float)
    summaries = [Summary("y", place, 1, f"y{place}", resolution) for place in range(data.shape[1])]
    unknowns = {each.name: each for each in parameters}
    setup, batches = Setup("toy", unknowns, summaries, simulate), batches or "a" * len(data)
    wells = [Well(str(n), batch, setup, ~np.isnan(data[n])) for n, batch in enumerate(batches)]
    return Problem(Experiment(unknowns, wells), list(data), 1)


def weighted_moments(points, log_weights):
    weights = np.exp(log_weights - log_weights.max())
    mean = np.average(points, axis=0, weights=weights)
    return mean, np.sqrt(np.average((points - mean) ** 2, axis=0, weights=weights))


def assert_accurate(problem, mean, sd, seeds=5):
    """The median over seeds is within 0.15 sd in each mean and 10% in each sd."""
    tables = [
        Emulated(replace(problem, seed=seed), SIZES).fit().posterior.describe() for seed in range(seeds)
    ]
    assert np.median([np.abs(table["mean"] - mean) / sd for table in tables], axis=0).max() < 0.15
    assert np.median([np.abs(table["sd"] / sd - 1) for table in tables], axis=0).max() < 0.1
    return tables


def test_eight_parameters_get_their_exact_posterior():
    rng, count = np.random.default_rng(1), 8
    mixing, root = rng.normal(size=(count, 30)), np.linalg.cholesky(0.09 * (0.3 + 0.7 * np.eye(30)))

    def expected(theta):
        return np.log1p(4 * theta) @ mixing + theta[:, :1] * theta[:, 1:2]

    def simulate(theta, rng):
        return expected(theta) + rng.normal(size=(len(theta), 30)) @ root.T

    truth = rng.uniform(0.2, 0.8, count)
    data = simulate(np.tile(truth, (3, 1)), rng)
    points = truth + 0.2 * rng.normal(size=(20_000, count)) / 3
    for _ in range(3):
        squares = (np.linalg.solve(root, (data.mean(axis=0) - expected(points.clip(0, 1))).T) ** 2).sum(
            axis=0
        )
        proposal = stats.multivariate_normal(points.mean(axis=0), np.cov(points.T))
        log_weights = np.where(
            ((points > 0) & (points < 1)).all(axis=1), -1.5 * squares, -np.inf
        ) - proposal.logpdf(points)
        exact, weights = (
            weighted_moments(points, log_weights),
            np.exp((log_weights - log_weights.max()) / 1.5),
        )
        points = rng.multivariate_normal(
            np.average(points, axis=0, weights=weights), np.cov(points.T, aweights=weights), 100_000
        )
    assert_accurate(
        toy([Parameter(str(n), "", "", "", (0, 1), 0.5) for n in range(count)], simulate, data), *exact
    )


def test_counts_near_zero_get_the_poisson_posterior():
    shares, data = np.array([0, 1e-3, 3e-3, 1e-2]), [[0, 0, 0, 2], [0, 0, 1, 0], [0, 0, 0, 1]]
    problem = toy([RATE], lambda theta, rng: rng.poisson(theta * shares), data, resolution=1)
    exact = stats.gamma(np.sum(data) + 1, scale=1 / (3 * shares.sum()))
    assert_accurate(problem, exact.mean(), exact.std())


def test_noise_that_grows_along_a_ridge_tells_where_on_it_the_data_lie():
    def log_density(x, y, data):
        return sum(stats.norm(x + y, 0.02 * np.exp(2 * x)).logpdf(value) for value in data)

    data, (x, y) = [[0.97], [1.0], [1.04]], np.mgrid[0:1:400j, 0:1:400j].reshape(2, -1)
    parameters = [Parameter(name, "", "", "", (0, 1), 0.5) for name in "xy"]
    problem = toy(
        parameters, lambda theta, rng: rng.normal(theta.sum(axis=1), 0.02 * np.exp(2 * theta[:, 0])), data
    )
    assert_accurate(problem, *weighted_moments(np.column_stack([x, y]), log_density(x, y, data)), seeds=3)


def test_a_corner_of_the_prior_is_found_and_what_the_data_ignore_keeps_its_prior():
    def simulate(theta, rng):
        return rng.normal(np.log(theta[:, :1] + 1), 0.1, (len(theta), 20))

    idle = Parameter("idle", "", "", "", (0, 1), 0.3)
    data = simulate(np.full((2, 1), 5.0), np.random.default_rng(1))
    grid = np.linspace(3, 8, 2000)
    mean, sd = weighted_moments(grid, stats.norm(np.log(grid + 1), 0.1 / 40**0.5).logpdf(data.mean()))
    assert_accurate(toy([RATE, idle], simulate, data), [mean, 0.5], [sd, 12**-0.5])


@pytest.mark.parametrize("batches", ["aaaaaa", "aabbcc"])
def test_the_levels_are_integrated_out_as_by_quadrature_and_mcse_tells_the_truth(batches):
    """The log odds of the rate are measured, so given the levels' sizes the wells are jointly normal."""
    observed, same = (
        np.array([-2.0, -2.3, -1.5, -1.7, -2.6, -2.2]),
        np.equal.outer(list(batches), list(batches)),
    )
    rate = replace(RATE, well_sd=0.2, batch_sd=0.15)

    def log_odds(theta):
        return np.log(theta / (2000 - theta))

    grid, scores, likelihood = np.linspace(1, 1999, 2000), stats.norm.ppf((np.arange(40) + 0.5) / 40), 0
    factors = np.maximum(FACTOR_MEAN + FACTOR_SD * scores, 0)
    for well in factors:
        for batch in factors if "b" in batches else [1]:
            covariance = (0.1**2 + (0.2 * well) ** 2) * np.eye(6) + (0.15 * batch) ** 2 * same
            likelihood += stats.multivariate_normal(observed, covariance).pdf(
                np.outer(log_odds(grid), np.ones(6))
            )
    problem = toy([rate], lambda theta, rng: rng.normal(log_odds(theta), 0.1), observed[:, None], batches)
    mean, sd = weighted_moments(grid, np.log(likelihood + 1e-300))
    tables = pd.concat(assert_accurate(problem, mean, sd, seeds=8))
    assert 0.4 < tables["mean"].std() / tables["mcse"].mean() < 1.8


def line_problem(data):
    return toy([RATE], lambda theta, rng: rng.normal(theta * [1, 2, 0], 20), data)


def test_a_missing_measurement_counts_for_nothing():
    assert_accurate(line_problem([[300, np.nan, 5], [np.nan, 620, np.nan]]), 308, 20 / 5**0.5, seeds=3)


def test_views_that_are_a_little_off_do_not_move_the_estimate():
    problem = toy([RATE], lambda theta, rng: rng.normal(theta + np.array([0, 10, 20]), 20), [[300], [320]])
    wells = problem.experiment.wells
    setup = replace(wells[0].setup, views=(1, 2))
    experiment = replace(problem.experiment, wells=[well._replace(setup=setup) for well in wells])
    assert_accurate(replace(problem, experiment=experiment), 310, 20 / 2**0.5, seeds=3)


def test_data_that_no_rate_gives_are_named():
    misfit = Misfit(**Emulated(line_problem([[300, 600, 200]]), SIZES).fit().posterior.info["misfit"])
    assert misfit.p_value < 1e-9 and misfit.culprits[0] == "the high y2"


def test_a_borrower_simulates_only_to_check_and_scattered_jobs_make_the_same_table(tmp_path):
    method = Emulated(line_problem([[300, 610, 5]] * 2), SIZES)
    regions, pilot = method.pilot({}, {})
    for part in range(3):
        write_table(method.training(regions, pilot, (part, 3)), tmp_path / f"{part}.tsv")
    write_stage(regions, tmp_path / "region.json")
    training = read_tables(sorted(tmp_path.glob("*.tsv")))
    np.testing.assert_equal(training["toy"].values, method.training(regions, pilot)["toy"].values)
    lent = joined([pilot, training])
    borrower = replace(method, problem=line_problem([[300, 610, 5]] * 3))
    fitted = borrower.fit(read_stage(method.results[0], tmp_path / "region.json"), lent)
    assert fitted.posterior.simulations - count_rows(lent) < 1.1 * SIZES.pilot_batch


def test_the_papers_method_gives_the_exact_posterior_widened_by_its_tolerance():
    sizes = SIZES._replace(particles=1000, budget=60_000, tolerance=1, covariance=2000)
    posterior = Paper(line_problem([[300, 620, 5]]), sizes).fit().posterior
    (row,), sd = posterior.describe().to_dict("records"), 20 / 5**0.5 * (1 + 1 / 3) ** 0.5
    assert posterior.info["stopped_by"] == "tolerance" and not posterior.info["missed_region"]
    assert row["mean"] == pytest.approx(308, abs=0.15 * sd) and row["sd"] == pytest.approx(sd, rel=0.1)


def test_the_papers_normal_prior_invents_nothing_where_its_source_learnt_nothing():
    rng, experiment = np.random.default_rng(1), line_problem([[0, 0, 0]]).experiment
    source = Posterior(pd.DataFrame({"rate": rng.uniform(0, 2000, 20_000)}), np.full(20_000, 5e-5), 0)
    prior = BoxedPrior(experiment, Box([0], [800]), [source])
    draws = prior.sample(2000, rng)
    assert stats.kstest(draws[:, 0], stats.uniform(0, 2000).cdf).pvalue > 0.01
    assert prior.log_density(draws).std() < 0.03
