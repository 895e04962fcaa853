import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellabc.inference.posterior import Posterior
from cellabc.inputs.geometry import Scale
from cellabc.models.lattice import LatticeModel
from cellabc.report.validation_tables import sampler_ratios, sampler_runs, step_differences, tabulate_ratios
from cellabc.validation.time_steps import usable_steps


def run(simulations, sd=1.0, stopped_by="tolerance"):
    corners = pd.DataFrame({"D": [-sd, -sd, sd, sd], "q": [-1, 1, -1, 1]})
    return Posterior(corners, np.full(4, 0.25), simulations, {"tolerance": 2, "stopped_by": stopped_by})


def test_ratios_pair_runs_and_leave_out_those_short_of_the_tolerance():
    runs = sampler_runs(
        {
            "asmc": [run(100), run(200), run(100)],
            "rsmc": [run(200), run(600), run(9000, stopped_by="budget")],
            "apmc": [run(100, 2), run(200, 3), run(100, 1)],
            "apmc_all": [run(100, 3)] * 3,
        }
    )
    cost, variance_keeping_all, variance, _ = sampler_ratios(runs)[
        ["ratio", "least", "most", "runs"]
    ].to_numpy()
    assert cost == pytest.approx([400 / 150, 2, 3, 2])
    assert variance == pytest.approx([4, 1, 9, 3])
    assert variance_keeping_all == pytest.approx([9, 9, 9, 3])


def test_no_cost_ratio_if_no_run_reached_the_tolerance():
    runs = sampler_runs(
        {name: [run(100, stopped_by="budget")] * 2 for name in ("asmc", "rsmc", "apmc", "apmc_all")}
    )
    ratios = tabulate_ratios(runs, "synthetic").table
    assert np.isnan(ratios["ratio"][0]) and list(ratios["runs"]) == [0, 2, 2, 2]


def test_differences_between_steps_agree_with_welchs_test():
    rng = np.random.default_rng(1)
    values = {0.02: rng.normal(0, 2, 500), 0.1: rng.normal(1, 3, 500)}
    simulated = pd.concat(
        pd.DataFrame({"time_step_h": step, "kind": "radius", "value": wells})
        for step, wells in values.items()
    )
    coarse, finest = step_differences(simulated).itertuples()
    welch = stats.ttest_ind(values[0.1], values[0.02], equal_var=False)
    assert coarse.difference_sds / coarse.standard_error_sds == pytest.approx(welch.statistic)
    assert coarse.difference_sds == pytest.approx(0.5, abs=0.25)
    assert np.isnan(finest.difference_sds)


@pytest.mark.parametrize(
    ("hours", "diffusivity", "expected"),
    [
        (24, 220, [0.1, 0.08, 0.06, 0.05, 0.04, 0.02]),
        (10, 220, [0.1, 0.08, 0.05, 0.04, 0.02]),
        (24, 1200, [0.06, 0.05, 0.04, 0.02]),
    ],
)
def test_steps_divide_the_time_and_keep_probabilities_within_one(hours, diffusivity, expected):
    models = usable_steps(LatticeModel(Scale(18, 0.05)), hours, {"D": diffusivity, "q": 0, "lambda": 0})
    assert [model.scale.time_step_h for model in models] == expected
