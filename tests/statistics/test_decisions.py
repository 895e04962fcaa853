import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellabc.inference.verdict import Status
from cellabc.inputs.config import Analyses
from cellabc.report.contrast_parts import load_parts, save_part
from cellabc.report.contrast_verdicts import CONTRAST_LABELS, FLAG_REASONS
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.statistics.contrasts import REMARK, Comparison, Contrast, ContrastStatus, DiagnosticFlag, Side
from cellabc.statistics.estimates import Estimate
from cellabc.study.endpoints import decide_experiment


def make_contrast(effect, condition="drug", endpoint="speed", kind="treatment", flags=()):
    comparison = Comparison(Estimate(effect, 1, 10), 20 + effect, 20, 3, 3, False, 0.5, -0.5, 0.5)
    sides = Side(condition, "all"), Side("control", "all")
    return Contrast(kind, endpoint or "msd", "µm", *sides, comparison, "wells", True, endpoint, flags)


def tabulate(contrasts, **settings):
    analyses = Analyses(**settings)
    return tabulate_contrasts(decide_experiment(contrasts, analyses), analyses.confidence_level).table


def test_a_withheld_contrast_has_its_familys_simultaneous_interval():
    withheld = make_contrast(1, "c", flags=(DiagnosticFlag("drift_remains", ContrastStatus.DOUBTFUL, "c"),))
    table = tabulate([make_contrast(1, "a"), make_contrast(1, "b"), withheld])
    assert table["status"][2] == "doubtful" and table["difference_ci_low"].nunique() == 1


@given(
    st.lists(
        st.tuples(st.floats(-6, 6), st.sampled_from(["speed", "bias", "persistence", ""])),
        min_size=1,
        max_size=9,
    ),
    st.sampled_from([0.8, 0.95, 0.99]),
)
def test_interval_adjusted_p_and_status_never_disagree(effects, level):
    contrasts = [
        make_contrast(effect, str(index), endpoint) for index, (effect, endpoint) in enumerate(effects)
    ]
    table = tabulate(contrasts, confidence_level=level)
    planned, exploratory = table[table["role"] != "exploratory"], table[table["role"] == "exploratory"]
    assert set(exploratory["status"]) <= {"exploratory"} and exploratory["p_adjusted"].isna().all()
    for row in planned.itertuples():
        assert (row.status == "higher") == (row.ci_low > 1) == (row.difference_ci_low > 0)
        assert (row.status == "lower") == (row.ci_high < 1) == (row.difference_ci_high < 0)
        assert (row.status == "no_clear_difference") == (row.p_adjusted >= 1 - level)
        assert row.p_adjusted >= row.p_value


def test_the_primary_result_does_not_depend_on_the_secondary_endpoints():
    primary = [make_contrast(2.5)]
    secondary = [make_contrast(2.5, endpoint=name) for name in ("bias", "persistence")]
    table = tabulate(primary + secondary)
    assert list(table["role"]) == ["primary", "secondary", "secondary"]
    assert list(table["status"]) == ["higher", "no_clear_difference", "no_clear_difference"]
    assert table["ci_low"][0] == tabulate(primary)["ci_low"][0]
    assert tabulate(primary + secondary, primary="bias")["parameter"][0] == "bias"


def test_cell_types_are_primary_only_where_no_treatment_is_compared():
    cell_type, period = make_contrast(5, kind="cell type"), make_contrast(5, kind="period")
    assert list(tabulate([period, cell_type])["contrast"]) == ["cell type", "period"]
    assert list(tabulate([cell_type, make_contrast(0)])["contrast"]) == ["treatment", "cell type"]
    assert list(tabulate([period])["role"]) == ["secondary"]


@pytest.mark.parametrize(
    ("effect", "shift", "expected"),
    [
        (5, (-np.inf, np.inf), "doubtful"),
        (5, (0, np.inf), "higher"),
        (-5, (0, np.inf), "doubtful"),
        (0, (0, np.inf), "doubtful"),
        (5, (-1, 0), "higher"),
        (3, (-1, 0), "doubtful"),
        (0, (-1, 0), "no_clear_difference"),
        (5, REMARK, "higher"),
    ],
)
def test_a_flag_overturns_only_what_its_shift_could_and_is_always_stated(effect, shift, expected):
    flag = DiagnosticFlag("shared_motion", ContrastStatus.DOUBTFUL, "drug", shift)
    (row,) = tabulate([make_contrast(effect, flags=(flag,))]).itertuples()
    assert row.status == expected and "the cells of drug share a motion" in row.verdict


def test_a_withheld_contrast_uses_none_of_the_error_rate():
    withheld = make_contrast(9, "other", flags=(DiagnosticFlag("one_well", ContrastStatus.ONE_WELL),))
    table = tabulate([make_contrast(2.5), withheld])
    assert list(table["status"]) == ["higher", "one_well"] and table["p_adjusted"][0] == pytest.approx(
        table["p_value"][0]
    )


def test_every_status_and_every_doubt_of_a_fit_has_words():
    assert set(CONTRAST_LABELS) == set(ContrastStatus)
    assert set(Status) - {Status.GOOD, Status.ACROSS_ANIMALS} <= set(FLAG_REASONS)


def test_a_part_opens_as_it_was_saved(tmp_path):
    flag = DiagnosticFlag("unequal_missing", ContrastStatus.DOUBTFUL, "=drug", (0, np.inf), (3, 0))
    contrasts = [make_contrast(1, flags=(flag,)), make_contrast(1)._replace(comparison=Comparison())]
    save_part(contrasts, tmp_path / "part.json")
    assert tabulate(load_parts([tmp_path / "part.json"])).equals(tabulate(contrasts))
