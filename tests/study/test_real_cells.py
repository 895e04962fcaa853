"""Which model a sheet gets, and what its fit may be quoted for."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import erfc

from cellabc import Posterior
from cellabc.assays.fit import load_design, load_method
from cellabc.errors import InputError
from cellabc.inference.method import Sizes
from cellabc.inference.verdict import Status
from cellabc.inputs.config import Config
from cellabc.inputs.profiles import read_profile
from cellabc.models.mechanisms import MOTILITY, PROLIFERATION
from cellabc.report.verdicts import with_verdicts
from cellabc.study.checks import conflicts, estimates
from cellabc.study.choices import free_names
from cellabc.study.contrasts import cancel_model_errors
from cellabc.study.mechanisms import with_variants
from cellabc.study.model_errors import apply_model_errors
from cellabc.study.outcome import described
from cellabc.study.periods import ALONE, About, Period
from cellabc.study.plan import plan_analyses
from cellabc.study.project import load_project
from cellabc.study.readout_plan import plan_readouts
from cellabc.study.readouts import readout_table
from cellabc.study.realised import with_realised
from cellabc.study.samples import name_samples

SCRATCH = {"field_width_um": 1000, "field_height_um": 1400, "direction": "horizontal"}
COLONY = {"well_diameter_um": 4000, "radius_um": 1000, "region_left_edges_um": [0]}
SMALL = Sizes(40, 200, particles=256, budget=400)
GAPS = "well,condition,assay,time_h,gap_width_um\n" + "".join(
    f"{well},x,scratch,{time},{700 - 15 * time}\n" for well in "ab" for time in (0, 12.25, 24.5)
)


def analysis_of(sheet, folder, **settings):
    (folder / "samples.csv").write_text(sheet)
    paths = {"samples": str(folder / "samples.csv"), "results": str(folder), "data_dir": str(folder)}
    project = load_project(paths | {"scratch": SCRATCH, "barrier": COLONY} | settings)
    return plan_analyses(list(name_samples(project.samples, folder).values()), project.config, {})[-1]


def fitted(analysis, compares=False):
    method = load_method(analysis.fit, SMALL)
    fit, problem = method.fit(), method.problem
    posterior = described(fit, problem.experiment, {"borrowed": 0})
    posterior = with_realised(posterior, fit, load_design(analysis.fit)[0], problem)
    table = with_verdicts(estimates(posterior, analysis.periods)).set_index("parameter")
    return table, with_variants(posterior, fit, problem).info.get("variants") if compares else None


@pytest.mark.parametrize(
    ("columns", "cells", "settings", "model"),
    [
        ("radius_um", "1100", {}, "sheet"),
        ("count_1", "200", {"parameters": {"q": 0}}, "sheet"),
        ("count_1", "200", {"parameters": {"q": 0.3}}, "lattice"),
        ("isolated_1", "0.2", {}, "lattice"),
        ("isolated_1", "0.2", {"model": "paper"}, "paper"),
        ("isolated_1", "0.2", {"inference": {"adjust": False}}, "paper"),
    ],
)
def test_the_kind_of_data_picks_the_model(tmp_path, columns, cells, settings, model):
    sheet = f"well,condition,assay,time_h,cells_seeded,{columns}\na,x,barrier,24,2000,{cells}\n"
    assert analysis_of(sheet, tmp_path, **settings).model.name == model


def test_a_parameter_of_another_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="the sheet model has no such parameter"):
        analysis_of(GAPS, tmp_path, parameters={"q": 0.2}, model="sheet")


@pytest.mark.parametrize(
    ("parameters", "free"),
    [
        ({}, "D lambda capacity pressure crowding lag delay loss"),
        ({"lag": 0}, "D lambda capacity pressure crowding loss"),
        ({"pressure": 0, "lag": 0}, "D lambda capacity"),
        ({"pressure": 1, "lag": 0, "loss": None}, "D lambda capacity loss"),
    ],
)
def test_the_settings_for_fishers_equations_still_give_them(tmp_path, parameters, free):
    sheet = "well,condition,assay,time_h,cells_seeded,count_1\na,x,barrier,24,2000,200\n"
    assert free_names(analysis_of(sheet, tmp_path, parameters=parameters).choices) == free.split()


def test_a_colony_with_profiles_needs_no_number_seeded_and_has_readouts(tmp_path):
    radii_um = np.arange(25, 2000, 50)
    for time, (radius_um, density) in {0: (1000, 1000), 24: (1400, 1500)}.items():
        table = pd.DataFrame({"position_um": radii_um, "density_per_mm2": density * (radii_um < radius_um)})
        table.to_csv(tmp_path / f"{time}.csv", index=False)
    analysis = analysis_of(
        "well,condition,assay,time_h,profile\na,x,barrier,0,0.csv\na,x,barrier,24,24.csv\n", tmp_path
    )
    assert load_design(analysis.fit)[0].cohorts[0].wells[0].assay.cells == round(1000 * np.pi)
    table = readout_table(
        plan_readouts(analysis.samples, tmp_path), {}, analysis.config.barrier_geometry, None
    )
    values = table.groupby("quantity")["value"].agg(list)
    assert values["radius"] == [1000, 1400] and values["front_speed"] == pytest.approx([400 / 24])
    assert values["cell_count"] == pytest.approx([1000 * np.pi, 1500 * np.pi * 1.4**2])


def test_a_stated_range_is_judged_on_the_draws_as_fitted():
    rate = replace(PROLIFERATION, prior=(0.02, 0.05), shape=None)
    samples = pd.DataFrame({"lambda": np.random.default_rng(1).normal(0.035, 0.002, 2000)})
    info = {"unknowns": {"lambda": asdict(rate)}, "misfit": {"p_value": 0.5}, "replicates": "wells"}
    info |= {"variation": {}, "simulations_by_stage": {"borrowed": 0}}
    posterior = Posterior(apply_model_errors(samples, {"lambda": rate}), np.full(2000, 1 / 2000), 0, info)
    period = Period(
        About("uniform", "x", "x", "scratch", None, True, "synthetic", 3), 0, 24, "", ALONE, "", ""
    )
    row = with_verdicts(estimates(posterior, [period])).squeeze()
    assert row["status"] == Status.GOOD and row["cv"] == pytest.approx(rate.model_sd, rel=0.1)
    pd.testing.assert_frame_equal(cancel_model_errors(posterior).samples, posterior.samples)
    slower = replace(posterior, samples=posterior.samples / 2)
    assert conflicts(slower, [(posterior, {"lambda": "lambda"})]) == {"lambda"}


def test_model_errors_widen_a_parameter_by_their_sd_and_that_of_motility_cancels_in_a_contrast():
    samples = pd.DataFrame({"D": 300.0, "D_earlier": 100.0, "D_reference": 300.0}, range(2000))
    unknowns = dict.fromkeys(samples, MOTILITY)
    widened = apply_model_errors(samples, unknowns)
    assert np.log(widened).std().tolist() == pytest.approx([MOTILITY.model_sd] * 3, rel=0.01)
    assert np.log(widened).corr().loc["D"].tolist() == pytest.approx([1, 1, 0], abs=0.08)
    info = {"unknowns": dict.fromkeys(samples, asdict(MOTILITY))}
    posterior = Posterior(widened, np.full(2000, 1 / 2000), 0, info)
    pd.testing.assert_frame_equal(cancel_model_errors(posterior).samples, samples)


def test_a_sheet_takes_more_cells_than_a_lattice_but_no_impossible_number(tmp_path):
    sheet = "well,condition,assay,time_h,cells_seeded,radius_um\na,x,barrier,24,{},1100\n"
    assert analysis_of(sheet.format(20_000), tmp_path).model.name == "sheet"
    with pytest.raises(InputError, match="no monolayer has 636,620 cells"):
        analysis_of(sheet.format(2_000_000), tmp_path)


def test_settings_that_are_read_again_still_leave_the_cells_size_to_be_learnt():
    assert "spacing_um" not in Config(**Config().as_dict()).lattice.model_fields_set
    assert Config(lattice={"spacing_um": 18}).as_dict()["lattice"]["spacing_um"] == 18


def test_gaps_need_no_density_and_no_whole_steps_and_say_what_they_cannot_tell(tmp_path):
    table, variants = fitted(analysis_of(GAPS, tmp_path), compares=True)
    assert set(table["status"]) == {Status.EDGE_ALONE} and set(table["model"]) == {"sheet"}
    assert variants is None


def test_profiles_that_spread_and_grow_by_a_formula_give_its_rates_and_need_no_pressure(tmp_path):
    rng, rows, x = np.random.default_rng(1), [], np.arange(25, 1400, 50)
    for well, time in ((well, time) for well in "abc" for time in (0, 12, 24)):
        shape = sum(erfc((300 + side * (x - 700)) / np.sqrt(4 * 400 * time + 1e-9)) / 2 for side in (-1, 1))
        densities = rng.poisson(0.05 * 700 * shape * np.exp(0.02 * time)) / 0.05
        table = pd.DataFrame({"position_um": x, "density_per_mm2": densities})
        table.to_csv(tmp_path / f"{well}{time}.csv", index=False)
        rows.append(f"{well},x,scratch,{time},{well}{time}.csv\n")
    sheet = "well,condition,assay,time_h,profile\n" + "".join(rows)
    table, variants = fitted(analysis_of(sheet, tmp_path), compares=True)
    growth, motility = table.loc["growth_rate"], table.loc["D"]
    assert growth["status"] == Status.GOOD and abs(growth["mean"] - 0.02) < 2.5 * growth["sd"] < 0.007
    assert growth["doubling_q05"] < np.log(2) / growth["mean"] == pytest.approx(growth["doubling_h"])
    assert abs(motility["mean"] - 400) < 2.5 * motility["sd"]
    assert [each.name for each in variants] == ["classical", "pressure", "crowding", "lag", "delay", "loss"]
    assert not any(each.is_needed for each in variants)


def test_mdck_cells_grow_at_the_counted_rate_and_lambda_is_marked(tmp_path, shared_data):
    counted = shared_data / "barrier_mdck/measurements.csv"
    rows = pd.read_csv(counted).drop(columns="cells")
    sheet = rows.assign(well="a", condition="MDCK", assay="barrier", cells_seeded=12400).to_csv(index=False)
    edges = [-2100, -1400, -700, 0, 700, 1400]
    barrier = {"well_diameter_um": 6000, "radius_um": 1426, "region_left_edges_um": edges}
    table, _ = fitted(analysis_of(sheet, tmp_path, barrier=barrier))
    assert table.loc["growth_rate", "mean"] == pytest.approx(np.log(32598 / 12411) / 24, rel=0.17)
    assert list(table.loc[["growth_rate", "lambda"], "status"]) == [Status.GOOD, Status.EXTRAPOLATED]


def test_a_profile_may_be_unsorted_and_uneven(tmp_path):
    (tmp_path / "p.csv").write_text("Position (µm);Density (per mm²)\n200;5,5\n0;100\n50;80\n100;60\n")
    edges, densities = read_profile(tmp_path / "p.csv")
    assert list(edges) == [-25, 25, 75, 150, 250] and list(densities) == [100, 80, 60, 5.5]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("0,100\n50,100\n50,90\n100,100\n", "line 4: position 50 comes twice"),
        ("0,100\n50,\n100,90\n150,100\n", "line 3: a number is missing"),
        ("0,100\n0.05,100\n0.1,90\n0.15,100\n", "Check that they are in µm"),
        ("0,0.001\n50,0.001\n100,0\n150,0.001\n", "cells per mm²"),
    ],
)
def test_a_faulty_profile_is_named(tmp_path, rows, words):
    (tmp_path / "p.csv").write_text("position_um,density_per_mm2\n" + rows)
    with pytest.raises(InputError, match=words):
        read_profile(tmp_path / "p.csv")


def test_a_colonys_isolated_shares_at_the_start_measure_its_clumping(tmp_path):
    rows = "".join(f"{time},x,barrier,{time},2000,0.4\n" for time in (0, 12))
    analysis = analysis_of("well,condition,assay,time_h,cells_seeded,isolated_1\n" + rows, tmp_path)
    (start,) = [well.setup for well in load_design(analysis.fit)[0].experiment().wells if well.name == "0"]
    assert list(start.inputs) == ["clumping", "seeding", "edge"]
    # With randomly filled sites, four neighbours are empty with this probability.
    isolated_fraction = (1 - 2000 * 18**2 / (np.pi * 1000**2)) ** 4
    simulated = start.simulate(np.tile([0.5, 1, 0], (100, 1)), np.random.default_rng(1))[:, 0]
    assert simulated.mean() == pytest.approx(isolated_fraction**0.5, abs=4 * simulated.std() / 10)
