import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellabc.assays.bench import Bench
from cellabc.assays.design import Cohort, Design, WellPlan
from cellabc.assays.fit import problem_of
from cellabc.assays.on_sheet import SheetScratch
from cellabc.inference.emulated import Emulated
from cellabc.inference.experiment import Setup
from cellabc.inference.method import Sizes
from cellabc.inputs.config import Config, Plan
from cellabc.inputs.geometry import Field, Scale
from cellabc.inputs.profiles import Profile
from cellabc.models.sheet import SheetModel
from cellabc.quantities import Parameter, Summary
from cellabc.study.checks import estimates
from cellabc.study.information import Response, despite, key_of
from cellabc.study.next_fit import plan_from_fit
from cellabc.study.outcome import described
from cellabc.study.periods import ALONE, About, Period
from cellabc.study.realised import with_realised

BENCH, FIELD = Bench(**dict(Config().bench)), Field(Scale(), 900, 1400, "horizontal")
GAP = SheetScratch(FIELD, "gap", None, 600, 1000)
COUNTED = SheetScratch(FIELD, "counted", Profile(np.array([0, 400, 1000, 1400.0]), np.array([1e3, 0, 1e3])))
TRUTH = {"D": 350, "lambda": 0.035, "capacity": 2200, "pressure": 0.4, "lag": 3}
OFF = {"crowding": 1.0, "delay": 0.0, "loss": 0.0}


def fitted(is_counted, batches=(None,) * 3):
    """Three scratches at 12 and 24 h, which differ in D and λ."""
    rng, model, assay = np.random.default_rng(1), SheetModel(is_counted), COUNTED if is_counted else GAP
    is_seen, plans, values = (np.arange(10) > 0) == is_counted, [], {}
    for well, batch in zip("abc", batches, strict=True):
        own = TRUTH | OFF | {name: TRUTH[name] * rng.lognormal(0, 0.13) for name in ("D", "lambda")}
        state = assay.start({}, rng)
        for time in (12, 24):
            model.advance(state, time - 12, time, own, rng)
            row = assay.measure(state, is_seen)[0] * rng.normal(1, 0.03, 10)
            values |= {(well, each): x for each, x in zip(assay.summaries(time, BENCH), row, strict=True)}
        plans.append(WellPlan(well, batch, assay, {12: is_seen, 24: is_seen}))
    design = Design(model, [Cohort("control", plans, OFF, BENCH)], [24])
    problem = problem_of(design, values, 1)
    fit = Emulated(problem, Sizes(pilot_batch=50, training=600, particles=400)).fit()
    posterior = with_realised(described(fit, problem.experiment, {"borrowed": 0}), fit, design, problem)
    about = About("uniform", "control", "control", "scratch", None, True, "synthetic", 3)
    table = estimates(posterior, [Period(about, 0, 24, "", ALONE, "", "")])
    return design, posterior, pd.DataFrame(fit.factor_scores, columns=problem.experiment.factors), table


@pytest.fixture(scope="module")
def counted():
    return fitted(True)


def test_information_is_that_of_a_linear_model_and_none_comes_from_the_simulations_noise():
    inputs = {name: Parameter(name, name, "", name, (-10, 10), 0) for name in ("seen", "idle")}
    summaries = [Summary("count", place, 1, str(place), 0) for place in range(20)]
    setup = Setup("toy", inputs, summaries, lambda x, rng: 2 * x[:, :1] + rng.normal(0, 1, (len(x), 20)))
    centre, per_unit = (
        setup.scale.transform(np.zeros(2)),
        setup.scale.transform(np.ones(2)) - setup.scale.transform(np.zeros(2)),
    )
    found = [
        Response.simulated(setup, centre, 0.3 * per_unit, 200, np.random.default_rng(seed)).information(
            set(map(key_of, summaries)), np.ones((1, 20)), list(inputs)
        )[0]
        for seed in range(20)
    ]
    seen, idle = np.diag(np.mean(found, axis=0)) * per_unit**2
    assert seen == pytest.approx(20 * 2**2, rel=0.12)
    # Uncorrected, it would be 20 / (400 × 0.3²) = 0.56.
    assert idle < 0.2


def test_effects_add_their_variance_to_that_of_the_measurement():
    information, covariance = np.array([[4.0, 1], [1, 2]]), np.diag([0.3, 0])
    assert np.linalg.inv(despite(information, covariance)) == pytest.approx(
        np.linalg.inv(information) + covariance
    )


def test_a_gap_alone_calls_for_counts_which_narrow_a_refit_as_foretold(counted):
    before = fitted(False)
    rows = plan_from_fit(*before, Plan(), 0.95, 1)
    advice = pd.DataFrame(rows["advice"])
    assert rows["plan"] == []
    assert set(advice["addition"]) == {"nuclei counts", "arrested control", "another time", "more wells"}
    first = advice[advice["rank"] == 1].set_index("parameter")
    assert set(first["addition"]) == {"nuclei counts"}
    old, new = (fit[3].set_index("parameter").eval("(q95 - q05) / `mean`") for fit in (before, counted))
    assert first["narrowing"].to_dict() == pytest.approx((1 - new / old)[first.index].to_dict(), abs=0.2)


def test_the_chance_for_a_growth_rate_agrees_with_its_posterior_and_rises_with_wells(counted):
    def curve(effect):
        rows = pd.DataFrame(plan_from_fit(*counted, Plan(effect=effect), 0.95, 1)["plan"])
        return rows[rows["quantity"] == "growth_rate"].set_index("replicates")["power"]

    cv, found = counted[3].set_index("parameter").loc["growth_rate", "cv"], curve(0.15)
    assert found[3] == pytest.approx(stats.norm.cdf(0.15 / (cv * np.sqrt(1.85)) - 1.96), abs=0.2)
    assert found.is_monotonic_increasing and found[48] > 0.8
    assert curve(1e-6).max() <= 0.05


def test_a_fit_of_several_batches_plans_batches():
    rows = pd.DataFrame(plan_from_fit(*fitted(True, "xyz"), Plan(), 0.95, 1)["plan"])
    assert set(zip(rows["replicate"], rows["seen"], strict=True)) == {("batch", 3)}
