import numpy as np
import pandas as pd
import pytest

from cellabc.assays.fit import load_problem
from cellabc.files import read_tsv
from cellabc.inference.misfit import Misfit
from cellabc.inputs.config import Analyses
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.report.tables import tabulate_estimates, tabulate_measurements
from cellabc.statistics.contrasts import REMARK, ContrastStatus, DiagnosticFlag
from cellabc.study.analyses import periods_of
from cellabc.study.contrast_plan import plan_contrasts
from cellabc.study.contrasts import compare_fits
from cellabc.study.endpoints import decide_experiment


def tabulate_study_contrasts(study):
    contrasts = compare_fits(plan_contrasts(study, None)[0], Analyses().primary)
    return tabulate_contrasts(decide_experiment(contrasts, Analyses()), 0.95)


def pairs(contrasts, kind):
    return {
        (contrast.tested.about.condition, contrast.reference.about.condition)
        for contrast in contrasts
        if contrast.kind == kind
    }


def test_treatments_meet_the_control_at_their_own_density(plan, wells):
    study = plan(wells("b", 1200) + wells("a", 1200) + wells("a") + wells("b") + wells("c", 900))
    first_in_sheet = {(f"a, {cells} cells", f"b, {cells} cells") for cells in (800, 1200)}
    assert pairs(plan_contrasts(study, None)[0], "treatment") == first_in_sheet
    assert pairs(plan_contrasts(study, "a")[0], "treatment") == {pair[::-1] for pair in first_in_sheet}
    assert pairs(plan_contrasts(study, None)[0], "density") == {
        (f"{name}, 1200 cells", f"{name}, 800 cells") for name in "ab"
    }


def test_sequential_fits_contrast_only_periods_and_periods_come_from_one_posterior(plan, wells):
    study = plan(wells("a", proliferation="no") + wells("b"))
    contrasts = plan_contrasts(study, None)[0]
    *contrasts, pooled = contrasts
    assert (pooled.kind, pooled.tested.about.analysis) == ("pooled period", "sequential")
    assert {side.about.analysis for c in contrasts for side in (c.tested, c.reference)} == {
        "uniform",
        "joint",
    }
    periods = [c for c in contrasts if c.kind == "period"]
    assert [(c.tested.about.analysis, c.tested.label, c.reference.label) for c in periods] == [
        ("joint", "6-12 h", "0-6 h"),
        ("uniform", "6-12 h", "0-6 h"),
    ]
    assert all(c.tested.folder == c.reference.folder for c in periods)


def test_an_error_that_periods_share_cancels_but_not_between_treatments(fitted, wells):
    table = tabulate_study_contrasts(fitted(wells("a") + wells("b"))).table
    periods, treatments = (table[table["contrast"] == kind] for kind in ("period", "treatment"))
    assert periods[["ratio", "q05", "q95"]].to_numpy() == pytest.approx(1.2)
    assert set(periods["verdict"]) == {"Higher."}
    assert np.log(treatments["q95"] / treatments["q05"]).mean() == pytest.approx(
        3.29 * 0.1 * 2**0.5, rel=0.05
    )
    calls = set(zip(treatments["replicates"], treatments["status"], strict=True))
    assert calls == {("wells", "exploratory"), ("one well", "one_well")}
    assert set(treatments.query("role != 'exploratory'")["period"]) == {"0-12 h"}


def test_no_numbers_rest_on_what_is_not_a_result(fitted, wells):
    study = fitted(wells("a") + wells("b"), {"a": Misfit(0)})
    table = tabulate_study_contrasts(study).table
    is_spoilt = table["reference_condition"] == "a, 800 cells"
    assert is_spoilt.sum() == 12
    assert table.loc[is_spoilt, ["ratio", "q05", "q95", "p_increase"]].isna().all(axis=None)
    assert table.loc[is_spoilt, "verdict"].str.startswith("Not a result").all()
    assert table.loc[~is_spoilt, "ratio"].notna().all()


def test_one_well_has_no_contrasts_and_says_so(fitted, wells, tmp_path):
    tabulate_study_contrasts(fitted(wells("a", times=[6]))).save(tmp_path / "c.tsv")
    assert "nothing to contrast" in (tmp_path / "c.md").read_text()
    assert "p_increase" in read_tsv(tmp_path / "c.tsv")


def test_estimates_fall_into_the_papers_three_tables(fitted, wells):
    study = fitted(wells("a", proliferation="no") + wells("b"))
    estimates = tabulate_estimates(periods_of(study))
    assert [len(section.table) for section in estimates.sections] == [5, 3, 3]
    assert ["λ (1/h)" in section.table for section in estimates.sections] == [False, True, True]
    later = estimates.table.query("period == '6-12 h' and proliferation")
    assert later["doubling_h"].to_numpy() == pytest.approx(np.log(2) / 0.048, rel=0.03)


def test_measurements_show_what_was_typed_and_no_more(fitted, wells):
    study = fitted(wells("a", count_2=30))
    measured = tabulate_measurements(read_tsv(study[0].folder.parent / "measurements.tsv"))
    radii, counts = (section.table for section in measured.sections if len(section.table))
    assert list(radii["Radius (µm)"]) == ["606", "612"]
    assert counts.filter(like="Region").equals(pd.DataFrame({"Region 2": ["30.0", "30.0"]}))


def test_conditions_are_fitted_together_for_a_contrast_only_where_batches_have_effects(plan, wells):
    rows = wells("a", times=[6], batch="May 3") + wells("b", times=[6], batch="May 3")
    (contrast,), fits = plan_contrasts(plan(rows), None)
    experiment = load_problem(fits[contrast.together].fit).experiment
    assert experiment.batches[0] == ["May 3"] and {"D", "D_reference"} < set(experiment.unknowns)
    assert plan_contrasts(plan(rows, bench={"perfect": True}), None)[1] == {}
    assert plan_contrasts(plan(wells("a") + wells("b")), None)[1] == {}


def test_fits_take_the_same_dose_zero_as_their_control_as_readouts_do(plan, wells):
    study = plan(wells("high", times=[6], dose=2) + wells("none", times=[6], dose=0))
    (contrast,) = plan_contrasts(study, None)[0]
    assert contrast.reference.about.treatment.startswith("none")


@pytest.mark.parametrize(("batch", "codes"), [("May 3", []), ("May 4", ["confounded"])])
def test_fits_on_separate_plates_are_confounded(fitted, wells, batch, codes):
    rows = wells("a", batch="May 3") + wells("b", batch=batch)
    plans = plan_contrasts(fitted(rows, bench={"perfect": True}), None)[0]
    flags = compare_fits(plans, Analyses().primary)[0].flags
    assert [flag.code for flag in flags if flag.code != "one_well"] == codes


def test_a_fitted_contrast_remarks_on_the_images_that_its_readouts_lack(fitted, wells):
    plans = plan_contrasts(fitted(wells("a", times=[6]) + wells("b", times=[6])), None)[0]
    contrast = compare_fits(plans, Analyses().primary)[0]
    flag = DiagnosticFlag("unequal_missing", ContrastStatus.DOUBTFUL, "b", REMARK, (2, 0))
    readout = contrast._replace(kind="readout", parameter="radius", endpoint="radius", flags=(flag,))
    assert decide_experiment([readout, contrast], Analyses())[1].contrast.flags == (*contrast.flags, flag)
