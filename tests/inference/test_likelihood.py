"""The likelihood of wells that are linear in their effects, against the dense normal density of all data."""

import numpy as np
import pytest
from scipy import stats

from cellabc.inference.arrays import Normal
from cellabc.inference.emulator import Emulator, Noise, Surface
from cellabc.inference.experiment import Experiment, Setup, Well
from cellabc.inference.likelihood import Likelihood
from cellabc.inference.problem import Problem
from cellabc.quantities import Parameter, Summary

# With these limits and offset, the scaled input is the log of the rate, to which effects add.
RATE = Parameter("rate", "r", "", "rate", (0, 1e9), 1, True, (1, 3), 0.2, 0.15, offset=1e-9)
SLOPES, NOISE_SDS = np.array([3.0, -2, 1, 5]), np.array([0.3, 0.5, 0.2, 0.4])
CORRELATION = 0.7 * np.eye(4) + 0.3
SUMMARIES = [
    Summary(
        "y", place, time, f"y{place} at {time}", 1e-6, "errors", 0.2, lasting=0.5, discrepancy=0.3 * place
    )
    for time in (1, 2)
    for place in (0, 1)
]


def compute_means(log_rates, start):
    return np.multiply.outer(log_rates, SLOPES) + start


def create_problem(layout):
    """Each of `layout` is a well's condition, batch and start, and whether its last summary is missing."""
    setups, wells, emulators = {}, [], {}
    for index, (condition, batch, start, is_missing) in enumerate(layout):

        def simulate(rates, rng, start=start):
            noise = rng.multivariate_normal(
                np.zeros(4), CORRELATION * np.outer(NOISE_SDS, NOISE_SDS), len(rates)
            )
            return compute_means(np.log(rates[:, 0]), 100 + start) + noise

        name = f"{condition} {start}"
        setup = setups.setdefault(name, Setup(name, {condition: RATE}, SUMMARIES, simulate, cohort=condition))
        wells.append(Well(str(index), batch, setup, np.arange(4) < 4 - is_missing))
        region = Normal(setup.scale.transform(np.ones(1)), np.array([[4.0]]))
        surface = Surface(
            np.array([[0, 0, 0], [0, 0, 1]]), np.column_stack([np.full(4, 100 + start), 2 * SLOPES])
        )
        noise = Noise(np.zeros(4), NOISE_SDS**2, np.zeros(4), np.zeros((1, 4)), CORRELATION)
        emulators[name] = Emulator(region, surface, noise)
    experiment = Experiment({condition: RATE for condition, *_ in layout}, wells)
    rng = np.random.default_rng(1)
    scores = rng.standard_normal((5, len(experiment.unknowns) + len(experiment.factors)))
    data = [rows[0] for rows in experiment.simulate(experiment.values(scores[:1]), scores[:1], rng)]
    return Problem(experiment, data, 1), emulators, scores


def build_dense_normal(experiment, layout, scores):
    """Return the mean and covariance of all summaries, written out from the model's description."""
    (values,), factors = experiment.values(scores), experiment.compute_factors(scores)
    well_sd, batch_sd = factors.well_sds[0, 0], factors.batch_sds[0, 0]
    error, shared = factors.select(["errors"])[0, 0], factors.discrepancy[0]
    interaction_sd = factors.interaction_sds[0, 0] * bool(experiment.interacting_unknowns)
    conditions, batches, starts, _ = map(np.array, zip(*layout, strict=True))
    is_same_condition, is_same_batch = (labels[:, None] == labels for labels in (conditions, batches))
    effects = (
        well_sd**2 * np.eye(len(layout))
        + (batch_sd**2 + interaction_sd**2 * is_same_condition) * is_same_batch
    )
    own = CORRELATION * np.outer(NOISE_SDS, NOISE_SDS) + (0.2 * error) ** 2 * np.kron(
        [[1, 0.5], [0.5, 1]], np.eye(2)
    )
    discrepancy = shared**2 * np.kron([[1, np.exp(-0.5)], [np.exp(-0.5), 1]], np.diag([0, 0.3**2]))
    covariance = np.kron(effects, np.outer(SLOPES, SLOPES)) + np.kron(np.eye(len(layout)), own)
    rates = [values[list(experiment.unknowns).index(condition)] for condition in conditions]
    mean = compute_means(np.log(rates), 100 + starts[:, None]).ravel()
    return mean, covariance + np.kron(is_same_condition, discrepancy)


LAYOUTS = {
    "one plate": [("a", "x", 0, False), ("a", "x", 1, True), ("a", "x", 1, False)],
    "two conditions over three days": [
        (condition, batch, start, batch == "y") for condition in "ab" for batch in "xyz" for start in (0, 2)
    ],
    "a plate each": [(condition, condition, 0, False) for condition in "aabb"],
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
def test_all_shared_variables_are_integrated_out_exactly(layout):
    problem, emulators, scores = create_problem(layout)
    is_seen = np.concatenate([well.is_seen for well in problem.experiment.wells])
    expected = []
    for row in scores:
        mean, covariance = build_dense_normal(problem.experiment, layout, row[None])
        normal = stats.multivariate_normal(mean[is_seen], covariance[np.ix_(is_seen, is_seen)])
        expected.append(normal.logpdf(np.concatenate(problem.data)[is_seen]))
    assert np.ptp(Likelihood(problem, emulators)(scores) - expected) < 1e-3 < np.ptp(expected)


def test_simulated_experiments_have_that_covariance():
    layout = LAYOUTS["two conditions over three days"]
    problem, _, scores = create_problem(layout)
    experiment, repeated = problem.experiment, np.tile(scores[1], (20_000, 1))
    data = np.hstack(experiment.simulate(experiment.values(repeated), repeated, np.random.default_rng(2)))
    mean, covariance = build_dense_normal(experiment, layout, scores[1:2])
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), (data - mean).T)
    assert np.abs(whitened @ whitened.T / len(data) - np.eye(len(mean))).max() < 4.5 * (2 / len(data)) ** 0.5


def test_a_wells_inputs_are_drawn_from_their_conditional_normal():
    layout = LAYOUTS["one plate"][::2]
    problem, emulators, scores = create_problem(layout)
    experiment, count = problem.experiment, 4000
    draws = np.log(
        Likelihood(problem, emulators).solve(np.tile(scores[0], (count, 1)), problem.rng()).inputs[0]
    )
    mean, covariance = build_dense_normal(experiment, layout, scores[:1])
    factors = experiment.compute_factors(scores[:1])
    well_variance, batch_variance = factors.well_sds[0, 0] ** 2, factors.batch_sds[0, 0] ** 2
    cross = np.kron([well_variance + batch_variance, batch_variance], SLOPES)
    weights = np.linalg.solve(covariance, cross)
    expected = np.log(experiment.values(scores[:1])[0, 0]) + weights @ (np.concatenate(problem.data) - mean)
    sd = np.sqrt(well_variance + batch_variance - weights @ cross)
    assert draws.mean() == pytest.approx(expected, abs=4 * sd / count**0.5)
    assert draws.std() == pytest.approx(sd, rel=4 / (2 * count) ** 0.5)


def test_only_conditions_that_share_batches_get_effects_of_their_own():
    interacting = [
        set(create_problem(layout)[0].experiment.interacting_unknowns) for layout in LAYOUTS.values()
    ]
    assert interacting == [set(), {"a", "b"}, set()]
