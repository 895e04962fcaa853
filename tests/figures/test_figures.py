import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats

from cellabc.inference.misfit import Misfit
from cellabc.report.figure_plan import plan_figures, plan_first_look
from cellabc.report.normality import chi_square_quantiles, draw_normality
from cellabc.report.posteriors import density, draw_comparison, draw_posterior
from cellabc.report.snapshots import draw_snapshots
from cellabc.report.summaries import draw_measurements, draw_predictions
from cellabc.report.validation import draw_time_steps
from cellabc.study.fitted import load_posterior
from cellabc.study.snapshots import snapshots
from cellabc.validation.time_steps import simulate_time_steps

DRAW = {"normality": draw_normality, "predictions": draw_predictions, "measurements": draw_measurements}
DRAW |= {"posterior": draw_posterior, "snapshots": draw_snapshots}
GAPS = [
    {"well": "g", "condition": "film", "assay": "scratch", "time_h": time, "proliferation": "no"}
    | {"gap_width_um": 400 - 20 * time, "start_density_per_mm2": None if time else 1200}
    for time in (0, 4, 8, 12)
]


def kinds_by_label(study):
    return {subject.label: set(subject.figures) for subject in plan_figures(study, {}).values()}


def draw(subject, kind):
    return DRAW.get(kind, draw_comparison)(*subject.figures[kind])


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def simulate_snapshots(analysis):
    pictures = snapshots(analysis.predicted, load_posterior(str(analysis.folder)))
    np.savez(analysis.folder.parent / "snapshots.npz", **pictures)
    return pictures


def test_the_papers_design_gives_each_of_its_figures(plan, wells):
    rows = [
        row
        for cells in (800, 1200)
        for row in wells("arrested", cells, proliferation="no") + wells("dividing", cells)
    ]
    expected = {"arrested": {"posteriors"}, "dividing": {"posteriors", "posteriors_sequential"}}
    for density_label in ("800 cells", "1200 cells"):
        expected[density_label] = {"measurements", "snapshots"}
        expected[f"arrested, {density_label}"] = {"predictions", "normality", "approaches"}
        expected[f"dividing, {density_label}"] = {"predictions", "normality", "priors"}
    assert kinds_by_label(plan(rows)) == expected


def test_a_new_condition_leaves_the_others_figures_alone(plan, wells):
    before = plan_figures(plan(wells("a")), {})
    after = plan_figures(plan(wells("a") + wells("b", 900)), {})
    assert all(after[name] == subject for name, subject in before.items())


def test_no_figure_grows_with_the_number_of_conditions(plan, wells):
    subjects = plan_figures(plan([row for number in range(20) for row in wells(f"drug {number}")]), {})
    assert max(len(figure.rows) for subject in subjects.values() for figure in subject.figures.values()) == 3


@pytest.mark.parametrize("design", ["one well", "two treatments", "scratch"])
def test_every_panel_shows_something_inside_the_figure(fitted, wells, design):
    rows = {
        "one well": wells(r"$\bad{$ <b>", times=[6]),
        "two treatments": wells("a", proliferation="no", count_2=30) + wells("b", isolated_1=0.2),
        "scratch": GAPS,
    }[design]
    study = fitted(rows, parameters={"q": 0.3})
    for analysis in study:
        simulate_snapshots(analysis)
    for subject in [plan_first_look(study[0], {}), *plan_figures(study, {}).values()]:
        for kind in subject.figures:
            figure = draw(subject, kind)
            assert subject.label in words(figure) and "Synthetic" not in words(figure)
            for axes in figure.axes:
                assert axes.has_data() and axes.get_xlabel() not in ("", "q")
                assert figure.bbox.padded(1).count_contains(axes.get_tightbbox().corners()) == 4, kind


def test_first_look_marks_the_truth_and_says_that_it_is_synthetic(fitted, wells):
    (analysis,) = fitted(wells("a", times=[6]))
    vars(analysis)["about"] = analysis.about._replace(data="synthetic")
    truths = {"a, 800 cells": [{"until_h": 6, "D": 150, "q": 0.25, "lambda": 0.03}]}
    figure = draw(plan_first_look(analysis, truths), "posterior")
    marks = [
        x for axes in figure.axes for line in axes.lines if line.get_marker() == "^" for x in line.get_xdata()
    ]
    assert marks == [150, 0.25, 0.03]
    assert "Synthetic data" in words(figure)


def test_predictions_set_unfitted_times_apart_and_show_the_verdict(fitted):
    (analysis,) = fitted(GAPS, {"film": Misfit(0.01, ["so odd a gap"])}, analyses={"fit_until_h": 8})
    figure = draw(plan_first_look(analysis, {}), "predictions")
    shown = {line.get_label(): line.get_xydata().tolist() for line in figure.axes[0].lines}
    assert shown["Observed"] == [[4, 320], [8, 240]]
    assert shown["Observed, not fitted"] == [[12, 160]]
    assert "Poor fit: the model rarely gives so odd a gap (p = 0.01) (D, q)." in words(figure)


def test_snapshots_grow_at_the_posteriors_rate_and_lose_no_cell(fitted, wells):
    arrested, dividing = fitted(
        wells("a", 300, [6], "no") + wells("b", 300, [6]), analyses={"sequential_priors": {}}
    )
    assert simulate_snapshots(arrested)["end"].sum() == 300
    # exp(0.04 × 6) = 1.27 without crowding, and the sd of the count is about 10.
    assert simulate_snapshots(dividing)["end"].sum() == pytest.approx(372, abs=35)


def test_density_of_a_weighted_sample_at_a_bound():
    values = np.random.default_rng(1).uniform(0, 4, 20_000)
    weights = stats.halfnorm.pdf(values) / stats.halfnorm.pdf(values).sum()
    grid, heights = density(values, weights, (0, 10))
    assert grid[0] == 0
    assert heights == pytest.approx(stats.halfnorm.pdf(grid), abs=0.04)


def test_chi_square_check_passes_a_weighted_normal_and_fails_a_flat_sample():
    theta = np.random.default_rng(1).uniform(-6, 6, (100_000, 2))
    weights = stats.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]]).pdf(theta)
    expected, found = chi_square_quantiles(theta, weights / weights.sum())
    assert expected[50] == pytest.approx(stats.chi2(2).ppf(0.505))
    assert found == pytest.approx(expected, rel=0.05, abs=0.02)
    assert chi_square_quantiles(theta, np.full(len(theta), 1e-5))[1][-1] < 0.6 * expected[-1]


def test_each_time_step_keeps_the_physical_rate_of_division(plan, wells):
    (analysis,) = plan(wells("a", 300, [6], count_2=8))
    wells = simulate_time_steps(analysis.fit, {"D": 0, "q": 0, "lambda": 0.04}, 200, threads=1)
    counts = wells[wells["kind"] == "count"].groupby("time_step_h")["value"]
    # The region has 100 of the barrier's 3,490 sites. Division in place is crowded a little.
    assert list(counts.mean().index) == [0.02, 0.04, 0.06, 0.08, 0.1]
    assert counts.mean().to_numpy() == pytest.approx(300 * 100 / 3490 * 1.23, abs=4 * counts.sem().max())


def test_time_steps_serve_a_scratch(plan):
    (analysis,) = plan(GAPS)
    figure = draw_time_steps(simulate_time_steps(analysis.fit, {"D": 200, "q": 0.3}, 10, threads=1))
    assert [(axes.get_xlabel(), len(axes.lines)) for axes in figure.axes] == [("Gap width (µm)", 5)]
