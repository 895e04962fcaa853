import numpy as np
import pandas as pd
import pytest

SMALL = "inference={training: 200, pilot_batch: 40, particles: 300, enough_ess: 0, budget: 200}"


def test_the_scratch_example_predicts_a_time_that_it_did_not_fit(checkout, shared_data):
    settings = f"data_dir={shared_data / 'scratch_pc3'}", SMALL, "analyses={fit_until_h: 18}"
    checkout.run("--cores", "2", "--config", *settings, config="config/examples/pc3.yaml")
    results = checkout.folder / "results/pc3"
    (path,) = (results / "colonies").glob("*/*/predictions.tsv")
    counts = pd.read_csv(path, sep="\t").query("kind == 'count'").set_index("time_h")
    assert list(counts["fitted"]) == [True, False]
    assert counts.loc[36, "observed"] == (1414 + 893 + 1121) / 3
    assert counts.loc[18, "q05"] < counts.loc[18, "observed"] < counts.loc[18, "q95"] < counts.loc[36, "q05"]
    growth = (
        pd.read_csv(results / "tables/posteriors.tsv", sep="\t").set_index("parameter").loc["growth_rate"]
    )
    measured = pd.read_csv(results / "tables/measurements.tsv", sep="\t").query("kind == 'count'")
    first, then = measured.groupby("time_h")["value"].sum()[[0, 18]]
    assert growth["model"] == "lattice" and growth["mean"] == pytest.approx(
        np.log(then / first) / 18, rel=0.15
    )
    assert "without the lag" in set(pd.read_csv(results / "tables/models.tsv", sep="\t")["variant"])
    assert list(results.glob("figures/colonies/*/mechanisms.png"))
