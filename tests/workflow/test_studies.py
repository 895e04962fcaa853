import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from scipy.special import erfc


def test_the_calibration_and_validation_targets_run(lab):
    settings = (
        "calibration={experiments: 10, complete_runs: 1, foreign_experiments: 2, "
        "scenarios: [scratch_gap_only, death_profiles]}",
        "validation={runs: 2, particles: 40, tolerance: 3, step_simulations: 10}",
    )
    lab.run(
        "--cores", "2", "calibration", "validation", "--set-scatter", "simulations=1", "--config", *settings
    )
    coverage = lab.table("calibration")
    assert list(coverage["experiments"]) == [10] * 3
    assert coverage["coverage_90"].mean() > 0.9 - 3.5 * np.sqrt(0.9 * 0.1 / 30)
    foreign = lab.table("calibration_foreign").query("scenario == 'all' and check == 'covers'")
    assert foreign.groupby("wells")["experiments"].sum().to_dict() == {3: 8, 12: 8}
    assert foreign["share"].mean() > 0.7
    runs = lab.table("sampler_runs").groupby("sampler")
    assert set(runs.groups) == {"asmc", "rsmc", "apmc", "apmc_all"}
    assert runs["tolerance"].min()["apmc_all"] > runs["tolerance"].max()["asmc"]


def test_a_calibration_scenario_that_does_not_exist_is_named(new_lab):
    output = new_lab.run("-n", "--config", "calibration={scenarios: [colonies]}", fails=True)
    assert "there is no scenario 'colonies'" in output


def test_a_cytotoxic_drug_loses_cells_and_has_no_share_of_growth(new_lab):
    """The synthetic profiles spread at 400 µm²/h, and grow at 0.02 /h or shrink at 0.015 /h."""
    rng, rows, x = np.random.default_rng(1), ["well,condition,assay,time_h,profile"], np.arange(25, 1400, 50)
    for condition, rate in {"control": 0.02, "toxic": -0.015}.items():
        for well, time in ((well, time) for well in "abc" for time in (0, 12, 24)):
            shape = sum(erfc((300 + side * (x - 700)) / np.sqrt(1600 * time + 1e-9)) / 2 for side in (-1, 1))
            densities, name = (
                rng.poisson(70 * shape * np.exp(rate * time)) / 0.075,
                f"{condition}_{well}{time}.csv",
            )
            pd.DataFrame({"position_um": x, "density_per_mm2": densities}).to_csv(
                new_lab.folder / name, index=False
            )
            rows.append(f"{condition} {well},{condition},scratch,{time},{name}")
    (new_lab.folder / "config/samples.tsv").write_text("\n".join(rows))
    (new_lab.folder / "config/config.yaml").write_text(
        "samples: config/samples.tsv\n"
        "scratch: {field_width_um: 1500, field_height_um: 1400, direction: horizontal}\n"
        "parameters: {pressure: 0, lag: 0, loss: null}\n"
        "inference: {pilot_batch: 40, training: 200, particles: 200, enough_ess: 0, budget: 400}\n"
    )
    new_lab.run("--cores", "2", "results/tables/posteriors.tsv", "results/summary.html")
    estimates = new_lab.table().set_index("parameter")
    growth = estimates.loc["growth_rate"]
    assert ((growth["mean"] - [0.02, -0.015]).abs() < 3 * growth["sd"]).all() and set(growth["status"]) == {
        "good"
    }
    assert estimates.loc["division_share", "condition"].startswith("control")
    share = new_lab.table("contrasts").query("parameter == 'division_share'").squeeze()
    assert share["status"] == "no_result" and "no net growth was found in toxic" in share["verdict"]
    page = BeautifulSoup((new_lab.folder / "results/summary.html").read_text(encoding="utf-8"), "html.parser")
    assert "Cells were lost: the growth rate was −0.01" in page.text
