"""From a sheet of typed numbers to verdicts, on small synthetic experiments."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellabc.assays.fit import load_method, load_problem
from cellabc.inference.method import Sizes
from cellabc.inference.misfit import Misfit
from cellabc.inference.posterior import Posterior
from cellabc.inference.verdict import Status, judge
from cellabc.quantities import Parameter
from cellabc.report.verdicts import with_verdicts
from cellabc.study.checks import conflicts, estimates, inherited_doubts
from cellabc.study.outcome import described
from cellabc.study.plan import plan_analyses
from cellabc.study.predictions import predictions
from cellabc.study.project import load_project
from cellabc.study.samples import name_samples

SCRATCH = {"field_width_um": 1000, "field_height_um": 1400, "direction": "horizontal"}


def analyses_of(sheet, tmp_path, **settings):
    (tmp_path / "samples.csv").write_text(sheet)
    project = load_project(
        {"samples": str(tmp_path / "samples.csv"), "results": str(tmp_path), "model": "paper", **settings}
    )
    return plan_analyses(list(name_samples(project.samples, tmp_path).values()), project.config, {})


def fitted(analysis):
    method = load_method(analysis.fit, Sizes(60, 400, particles=1000, budget=600))
    fit = method.fit()
    posterior = described(fit, method.problem.experiment, {"borrowed": 0})
    table = estimates(posterior, analysis.periods, assumed_radius_um=analysis.assumed_radius_um)
    return fit, with_verdicts(table).set_index("parameter")


def gap_sheet(*wells, density=1500, hours=12):
    rows = [
        f"{well},x,scratch,{hours * step},{width},{density}"
        for well, widths in enumerate(wells)
        for step, width in enumerate(widths)
    ]
    return "well,condition,assay,time_h,gap_width_um,start_density_per_mm2\n" + "\n".join(rows)


def test_a_gap_alone_is_not_said_to_determine_any_of_three_parameters(tmp_path):
    (analysis,) = analyses_of(
        gap_sheet(*[(700, 520, 400)] * 3), tmp_path, scratch=SCRATCH, lattice={"time_step_h": 0.1}
    )
    status = fitted(analysis)[1]["status"]
    assert Status.GOOD not in set(status) and status["q"] == Status.NOT_IDENTIFIED


def test_a_gap_determines_d_once_the_rest_is_fixed_and_predicts_itself(tmp_path):
    settings = {"scratch": SCRATCH, "parameters": {"q": 0, "lambda": 0.04}}
    (setup,) = load_problem(
        analyses_of(gap_sheet((700, 1, 1)), tmp_path, **settings)[0].fit
    ).experiment.setups
    widths = setup.simulate(np.tile([400.0, 1, 0], (40, 1)), np.random.default_rng(1)).mean(axis=0).round()
    (analysis,) = analyses_of(gap_sheet(*[(700, *widths)] * 3), tmp_path, **settings)
    fit, table = fitted(analysis)
    assert list(table.index) == ["D"] and abs(table.loc["D", "mean"] - 400) < table.loc["D", "sd"] < 160
    predicted = predictions(analysis.predicted, fit.posterior, pd.DataFrame())
    assert predicted["observed"].between(predicted["q05"], predicted["q95"]).all()


def test_scattered_wells_widen_the_interval_and_keep_their_own_estimates(tmp_path):
    settings = {"lattice": {"spacing_um": 24}, "parameters": {"q": 0, "lambda": 0.04}}
    settings["scratch"] = SCRATCH | {"field_width_um": 1440, "field_height_um": 1900}
    (scattered, table), (_, alike) = (
        fitted(*analyses_of(gap_sheet(*wells, density=480, hours=18), tmp_path, **settings))
        for wells in (
            [(890, 806, 690), (890, 663, 350), (890, 646, 310)],
            [(890, 707, 455), (890, 705, 450), (890, 703, 445)],
        )
    )
    assert (table["q95"] - table["q05"])["D"] > 1.5 * (alike["q95"] - alike["q05"])["D"]
    assert scattered.wells["mean"].is_monotonic_increasing and table.loc["D", "replicates"] == "wells"


@pytest.mark.parametrize(
    ("parameters", "step", "remedy"),
    [({"D": [0, 60]}, 0.04, "widen parameters.D"), ({}, 1, "shorten lattice.time_step_h")],
)
def test_an_estimate_against_its_upper_bound_names_the_remedy(tmp_path, parameters, step, remedy):
    settings = {"parameters": {"q": 0, "lambda": 0.04, **parameters}, "lattice": {"time_step_h": step}}
    (analysis,) = analyses_of(gap_sheet(*[(700, 560, 470)] * 3), tmp_path, scratch=SCRATCH, **settings)
    assert remedy in fitted(analysis)[1].loc["D", "verdict"]


def test_a_wrong_barrier_gets_advice_about_its_radius_and_not_the_time_step(tmp_path):
    rows = "".join(f"{radius},x,barrier,24,2000,no,{radius}\n" for radius in (1290, 1300, 1285))
    settings = {
        "barrier": {"well_diameter_um": 4000, "radius_um": 1000, "region_left_edges_um": []},
        "lattice": {"time_step_h": 0.1},
    }
    sheet = "well,condition,assay,time_h,cells_seeded,proliferation,radius_um\n" + rows
    verdict = fitted(*analyses_of(sheet, tmp_path, parameters={"q": 0}, **settings))[1].loc["D", "verdict"]
    assert "barrier.radius_um being 1000" in verdict and "time_step" not in verdict


def sample_of(distribution, **info):
    return Posterior(
        pd.DataFrame({"x": distribution.ppf((np.arange(500) + 0.5) / 500)}), np.full(500, 1 / 500), 0, info
    )


@pytest.mark.parametrize(
    ("distribution", "misfit", "words"),
    [
        (stats.norm(0.4, 0.02), Misfit(0.5), "Good"),
        (stats.uniform(), Misfit(0.5), "Not identified"),
        (stats.beta(12, 1), Misfit(0.5), "At its upper limit of 1."),
        (stats.beta(1, 30), Misfit(0.5), "Cannot be told from its lower limit of 0"),
        (stats.lognorm(0.6, scale=0.05), Misfit(0.5), "Weakly determined"),
        (stats.norm(0.8, 0.02), Misfit(0.5), "Implausible: cells are not known for haste above 0.6"),
        (
            stats.norm(0.4, 0.02),
            Misfit(0.01, ["the low {gap}"]),
            "Poor fit: the model rarely gives the low {gap} (p = 0.01)",
        ),
        (
            stats.uniform(),
            Misfit(0, ["the gap"]),
            "Not a result: no simulation resembles the data in the gap",
        ),
    ],
)
def test_verdicts_say_what_is_wrong(distribution, misfit, words):
    parameters = {"x": Parameter("x", "x", "", "haste", (0, 1), 0.5, plausible=0.6)}
    table = judge(sample_of(distribution), parameters, sample_of(stats.uniform()).samples, misfit)
    assert with_verdicts(table)["verdict"][0].startswith(words)


@pytest.mark.parametrize(
    ("p_value", "missed", "expected"),
    [(0.5, False, []), (0.01, False, [Status.RESTS_ON_POOR_FIT]), (0.5, True, [Status.RESTS_ON_NO_RESULT])],
)
def test_a_sources_fault_passes_to_the_fits_that_rest_on_it(p_value, missed, expected):
    source = sample_of(stats.norm(), misfit={"p_value": p_value}, missed_region=missed)
    assert [doubt.status for doubt in inherited_doubts({"arrested": source})] == expected


def test_data_that_drag_an_unknown_from_its_source_are_in_conflict_with_it():
    source = sample_of(stats.norm())
    moved = [replace(source, samples=source.samples + shift) for shift in (2, 4)]
    assert [conflicts(each, [(source, {"x": "x"})]) for each in moved] == [set(), {"x"}]
