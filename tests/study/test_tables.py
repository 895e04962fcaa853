import re

import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.weightstats import DescrStatsW

from cellabc.files import read_tsv
from cellabc.inference.posterior import Posterior
from cellabc.inputs.bundle import ROOT
from cellabc.report.readable import Section, Tabulated, escape_markdown, interval
from cellabc.report.tables import compute_correlations, tabulate_comparison
from cellabc.study.checks import describe_doubling_time


def test_correlations_and_doubling_time_use_the_weights():
    rng = np.random.default_rng(1)
    samples = pd.DataFrame({"D": rng.random(20_000), "lambda": rng.random(20_000)})
    weights = np.exp(-8 * (samples["D"] - samples["lambda"] / 2) ** 2).to_numpy()
    weights = weights / weights.sum()
    correlation = compute_correlations(Posterior(samples, weights, 0))["r_D_lambda"]
    assert correlation == pytest.approx(DescrStatsW(samples, weights).corrcoef[0, 1])
    found = describe_doubling_time(samples["lambda"].to_numpy(), weights, 0.95)
    assert found["doubling_h"] == pytest.approx(np.log(2) / DescrStatsW(samples["lambda"], weights).mean)
    expected = DescrStatsW(np.log(2) / samples["lambda"], weights).quantile([0.025, 0.05, 0.95, 0.975])
    assert [found[f"doubling_{key}"] for key in ("ci_low", "q05", "q95", "ci_high")] == pytest.approx(
        list(expected), rel=0.01
    )


def test_intervals_show_two_figures_of_their_width():
    assert interval(230.4, 209.1, 252.2) == "230 (209 to 252)"
    assert interval(0.03912, 0.03741, 0.04079) == "0.0391 (0.0374 to 0.0408)"
    assert interval(2, 1, np.inf) == "2.00 (1.00 to inf)"


@pytest.mark.parametrize("label", ["<script>alert(1)</script>", "=1+1", "a|b *c* [d](e)", "007", "1e3"])
def test_a_label_stays_text_in_each_form(tmp_path, label):
    table = pd.DataFrame({"condition": [label], "data": ["synthetic"]})
    Tabulated("Title", table, [Section("Heading", "Note.", table)]).save(tmp_path / "t.tsv")
    page = BeautifulSoup((tmp_path / "t.html").read_text(encoding="utf-8"), "html.parser")
    markdown = (tmp_path / "t.md").read_text(encoding="utf-8")
    assert page.td.get_text().strip() == label and page.script is None
    assert markdown.splitlines()[-1].strip("| ") == escape_markdown(label)
    assert read_tsv(tmp_path / "t.tsv", ("condition",))["condition"][0] == label
    assert "Synthetic data" in markdown and "Synthetic data" in page.get_text()


@given(st.text())
def test_escaped_text_holds_no_markup_and_reads_back(text):
    escaped = escape_markdown(text)
    assert not set(re.sub(r"\\.", "", escaped)) & set("\\|<>*_`[]\n")
    assert re.sub(r"\\(.)", r"\1", escaped) == " ".join(text.split())


def test_only_synthetic_estimates_meet_the_truth_and_the_published_range():
    estimates = pd.DataFrame(
        {"period": ["0-24 h", "0-48 h", "0-24 h"], "truth": [230, None, None]}
        | {"data": ["synthetic", "synthetic", "measured"], "analysis": "uniform", "condition": "a"}
        | {"parameter": "D", "symbol": "D", "unit": "µm²/h", "mean": 250, "sd": 10, "q05": 234, "q95": 266}
    )
    published = yaml.safe_load((ROOT / "resources/published.yaml").read_text(encoding="utf-8"))
    table = tabulate_comparison(estimates, published).table
    numbers = table[["z", "published_low", "published_high"]].to_numpy(float)
    np.testing.assert_equal(numbers, [[2, 226, 268], [np.nan] * 3])
