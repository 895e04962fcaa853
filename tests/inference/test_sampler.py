import numpy as np
import pytest
from scipy import stats

import cellabc
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.kernel import Kernel
from cellabc.inference.priors import Uniform

PRIOR = {"mean": stats.norm(0, 2)}
EXACT_MEAN, EXACT_SD = 1.5 * 4 / 4.25, np.sqrt(1 / 4.25)


def noisy(theta, rng):
    return rng.normal(theta, 0.5)


def assert_matches(posterior, mean, sd):
    row = posterior.describe().iloc[0]
    assert abs(row["mean"] - mean) < 3.5 * sd / np.sqrt(row["ess"])
    assert row["sd"] == pytest.approx(sd, rel=3.5 / np.sqrt(2 * row["ess"]))


def test_a_conjugate_posterior_is_recovered():
    posterior = cellabc.asmc(noisy, PRIOR, [1.5])
    assert_matches(posterior, EXACT_MEAN, EXACT_SD)
    assert posterior.simulations == 10_000 and posterior.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("method", ["asmc", "rsmc", "apmc", "smc"])
def test_each_sampler_draws_from_the_exact_abc_posterior_at_its_tolerance(method):
    grid, errors = np.linspace(-3, 6, 2000), []
    for seed in range(12):
        options = {"method": method, "tolerance": 0.3, "adjust": False, "particles": 400}
        posterior = cellabc.asmc(
            noisy, PRIOR, [1.5], 10**6, seed, distance=lambda s, o: abs(s - o)[:, 0], **options
        )
        reach = posterior.info["tolerance"]
        assert reach <= 0.3
        density = (
            PRIOR["mean"].pdf(grid)
            * np.diff(stats.norm.cdf([[1.5 - reach], [1.5 + reach]], grid, 0.5), axis=0)[0]
        )
        exact = [np.average(grid**power, weights=density) for power in (1, 2)]
        errors.append(
            [posterior.weights @ posterior.samples["mean"] ** power for power in (1, 2)] - np.array(exact)
        )
    assert (np.abs(np.mean(errors, axis=0)) < 4 * stats.sem(errors)).all()


def test_apmc_that_keeps_all_particles_keeps_the_last_proposals_however_far():
    proposals = []

    def simulate(theta, rng):
        proposals.append(theta[:, 0])
        return noisy(theta, rng)

    options = {"distance": lambda s, o: abs(s - o)[:, 0], "adjust": False, "particles": 200}
    posterior = cellabc.asmc(simulate, PRIOR, [1.5], 4000, method="apmc_all", **options)
    tolerances = [generation["tolerance"] for generation in posterior.info["generations"]]
    assert len(posterior.weights) == 200 and np.isin(proposals[-1], posterior.samples["mean"]).all()
    assert len(tolerances) == 39 and (np.diff(tolerances) > 0).any()
    assert (
        tolerances[-1]
        > 10 * cellabc.asmc(noisy, PRIOR, [1.5], 4000, method="apmc", **options).info["tolerance"]
    )


def test_a_kernel_that_is_not_split_is_the_papers_mixture_at_twice_the_covariance():
    rng = np.random.default_rng(1)
    theta, points = rng.normal(np.repeat([-5, 5], 50), 0.1)[:, None], np.linspace(-6, 6, 7)[:, None]
    expected = stats.norm.pdf(points, theta.T, np.sqrt(2 * theta.var())).mean(axis=1)
    density = Kernel(theta, np.full(100, 0.01), split_peaks=False).log_density(points)
    assert np.ptp(density - np.log(expected)) < 1e-6 and len(Kernel(theta, np.full(100, 0.01)).peaks) == 2


def test_adjustment_makes_a_small_budget_enough():
    adjusted, plain = (
        cellabc.asmc(noisy, PRIOR, [1.5], 1000, particles=800, adjust=on) for on in (True, False)
    )
    assert_matches(adjusted, EXACT_MEAN, EXACT_SD)
    assert plain.describe()["sd"][0] > 2 * EXACT_SD


def test_two_peaks_keep_their_masses_and_widths():
    prior = {"x": stats.norm(0.3, 1.5)}
    posterior = cellabc.asmc(lambda theta, rng: rng.normal(np.abs(theta), 0.1), prior, [2])
    x, right = posterior.samples["x"].to_numpy(), prior["x"].pdf(2) / prior["x"].pdf([2, -2]).sum()
    assert posterior.weights @ (x > 0) == pytest.approx(right, abs=3.5 * 0.5 / np.sqrt(posterior.ess))
    assert np.sqrt(posterior.weights @ (np.abs(x) - 2) ** 2) == pytest.approx(0.1, rel=0.1)


def test_a_posterior_against_a_bound_stays_inside_it():
    posterior = cellabc.asmc(noisy, Uniform({"x": (0, 10)}), [0.2])
    exact = stats.truncnorm(-0.4, np.inf, 0.2, 0.5)
    assert posterior.samples["x"].min() >= 0
    assert_matches(posterior, exact.mean(), exact.std())


def test_no_adjustment_reaches_beyond_the_simulations():
    with pytest.warns(UserWarning, match="beyond"):
        posterior = cellabc.asmc(noisy, Uniform({"x": (0, 1)}), [30], 2000, tolerance=0.1)
    assert posterior.info["adjustment"] == ["none"]


def precise(theta, rng):
    return rng.normal(theta, 0.1)


def with_noise(count):
    return lambda theta, rng: np.hstack([precise(theta, rng), rng.normal(size=(len(theta), count))])


def standard(count=1):
    return {f"x{number}": stats.norm() for number in range(count)}


@pytest.mark.parametrize(
    ("simulate", "parameters", "observed"),
    [
        (precise, 1, [8]),
        (precise, 1, [7]),
        (precise, 3, [4, 4, 4]),
        (precise, 5, [6, 0, 0, 0, 0]),
        (with_noise(20), 1, [6] + [1, -1] * 10),
        (with_noise(1), 1, [0, 9]),
        (lambda theta, rng: rng.normal(theta, 1), 1, [9]),
        (lambda theta, rng: precise(np.abs(theta), rng), 1, [12]),
    ],
)
def test_data_beyond_the_simulations_are_refused(simulate, parameters, observed):
    with pytest.raises(ValueError, match="lie beyond the nearest of 10,000 simulations"):
        cellabc.asmc(simulate, standard(parameters), observed)


@pytest.mark.parametrize(("observed", "budget"), [(5, 1e4), (8, 5e4)])
def test_data_in_the_priors_tail_give_the_exact_posterior_once_reached(observed, budget):
    assert_matches(cellabc.asmc(precise, standard(), [observed], budget), observed / 1.01, 0.1 / 1.01**0.5)


@pytest.mark.parametrize(
    ("simulate", "observed"),
    [
        (with_noise(60), [1] + [1, -1] * 30),
        (lambda theta, rng: np.abs(precise(theta, rng) - 1), [0]),
        (lambda theta, rng: ((precise(np.tile(theta, 30), rng) - 1) ** 2).sum(axis=1), [0]),
    ],
    ids=["many summaries", "at the end of a range", "a discrepancy"],
)
@pytest.mark.parametrize("seed", range(3))
def test_sound_data_that_lie_outermost_are_not_refused(simulate, observed, seed):
    row = cellabc.asmc(simulate, standard(), observed, 2000, seed).describe().iloc[0]
    assert row["q05"] < 1 < row["q95"]


def apart(summaries, observed):
    return np.abs(summaries - observed)


@pytest.mark.parametrize("options", [{"adjust": False}, {"distance": apart}, {"tolerance": 0.01}])
def test_a_callers_own_rules_get_the_nearest_simulations_and_a_warning(options):
    with pytest.warns(UserWarning, match="beyond"):
        assert cellabc.asmc(precise, standard(), [8], 1000, **options).simulations == 1000


@pytest.mark.filterwarnings("error")
def test_a_tolerance_that_is_met_needs_no_warning():
    posterior = cellabc.asmc(precise, standard(), [8], np.inf, tolerance=7, distance=apart, particles=100)
    assert posterior.info["stopped_by"] == "tolerance"


def test_a_folder_resumes_the_same_model_only_and_keeps_other_files(tmp_path):
    rows = []

    def counted(theta, rng):
        rows.append(len(theta))
        return noisy(theta, rng)

    np.savez(tmp_path / "mine.npz", [1])
    first = cellabc.asmc(noisy, PRIOR, [1.5], 1000, checkpoint=tmp_path)
    assert cellabc.asmc(counted, PRIOR, [1.5], 1000, checkpoint=str(tmp_path)).samples.equals(first.samples)
    assert sum(rows) == 10
    changed = cellabc.asmc(precise, PRIOR, [1.5], 1000, checkpoint=tmp_path)
    assert changed.samples.equals(cellabc.asmc(precise, PRIOR, [1.5], 1000).samples)
    assert (tmp_path / "mine.npz").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": {"a": (0, 1)}}, r"prior of 'a'.*stats.uniform\(low, high - low\)"),
        ({"prior": {"a": stats.poisson(3)}}, "continuous"),
        ({"prior": (0, 1)}, "must name each parameter"),
        ({"prior": stats.norm()}, "must name each parameter"),
        ({"distance": lambda s, o: np.linalg.norm(s - o)}, "one number for each row.*axis=1"),
        ({"distance": 0.5}, "must be a function"),
        ({"budget": 100.5}, "budget must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
    ],
)
def test_a_mistaken_argument_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        cellabc.asmc(noisy, **{"prior": PRIOR, "observed": [1]} | options)


def test_failed_simulations_ties_constants_and_unlike_scales_do_no_harm():
    def awkward(theta, rng):
        counts = np.where(rng.random(len(theta)) < 0.3, np.nan, rng.poisson(theta[:, 0] * 1e6))
        return np.column_stack([counts, np.ones(len(theta))])

    prior = {"rate": stats.gamma(2, scale=1e-6), "idle": stats.uniform(0, 1e9)}
    posterior = cellabc.asmc(awkward, prior, [4, 1], 50_000)
    assert posterior.info["stopped_by"] == "tolerance"
    assert_matches(posterior, 3e-6, np.sqrt(6) / 2e6)


def test_the_threads_change_nothing():
    one, two = (cellabc.asmc(noisy, PRIOR, [1.5], 3000, threads=threads) for threads in (1, 2))
    assert one.samples.equals(two.samples) and (one.weights == two.weights).all()


@pytest.mark.parametrize(("stamp", "repeated"), [("same", False), ("other data", True)])
def test_a_killed_run_resumes_only_from_its_own_checkpoint(tmp_path, stamp, repeated):
    rows = []

    def counted(theta, rng, limit=np.inf):
        if sum(rows) > limit:
            raise KeyboardInterrupt
        rows.append(len(theta))
        return noisy(theta, rng)

    with pytest.raises(KeyboardInterrupt):
        cellabc.asmc(
            lambda *given: counted(*given, 2000),
            PRIOR,
            [1.5],
            4000,
            checkpoint=Checkpoint(tmp_path, "same", 0),
        )
    rows.clear()
    resumed = cellabc.asmc(counted, PRIOR, [1.5], 4000, checkpoint=Checkpoint(tmp_path, stamp, 0))
    assert resumed.samples.equals(cellabc.asmc(noisy, PRIOR, [1.5], 4000).samples)
    assert sum(rows) == 4000 if repeated else sum(rows) < 2500


@pytest.mark.parametrize(
    ("simulate", "observed", "message"),
    [
        (noisy, [1, 2], "1 summaries, but 2"),
        (noisy, [np.nan], "finite"),
        (lambda theta, rng: theta[:1], [1], "shape"),
        (lambda theta, rng: theta * np.nan, [1], "finite distance"),
    ],
)
def test_a_faulty_model_is_named(simulate, observed, message):
    with pytest.raises(ValueError, match=message):
        cellabc.asmc(simulate, PRIOR, observed, 500)


def test_a_posterior_survives_saving_and_opens_in_arviz(tmp_path):
    posterior = cellabc.asmc(noisy, PRIOR, [1.5], 3000)
    posterior.save(tmp_path / "posterior.tsv")
    loaded = cellabc.Posterior.load(tmp_path / "posterior.tsv")
    assert loaded.describe().equals(posterior.describe()) and loaded.simulations == 3000
    assert float(loaded.to_arviz().posterior["mean"].mean()) == pytest.approx(
        posterior.moments()[0][0], abs=0.05
    )
