import numpy as np
import pandas as pd

from cellabc.files import read_tsv
from cellabc.inputs.config import Plan
from cellabc.report.advice import addition_text, advice_sentences
from cellabc.report.plan_tables import tabulate_advice, tabulate_plan
from cellabc.study.power import REPLICATES, Curve, Subject, plan_rows


def saved(tabulated, folder):
    tabulated.save(folder / "table.tsv")
    return read_tsv(folder / "table.tsv")


def rows(subject, per_replicate):
    power = np.minimum(per_replicate * REPLICATES, 1)
    return plan_rows(subject, 0.15, Curve(power, power / 2, np.minimum(2 * power, 1)), Plan())


def test_the_sentences_give_the_tables_numbers(tmp_path):
    closure = Subject("closure", "well", "control", "24 h", "synthetic", 6, comparisons=4, times=2)
    plan = [
        *rows(closure, 0.1),
        *rows(closure._replace(quantity="radius"), 1),
        *rows(Subject("bias", "animal"), 0.01),
    ]
    assert advice_sentences(saved(tabulate_plan(plan), tmp_path), None) == [
        "With replicates like these synthetic ones, to see a 25% fall in closure at 24 h (against control; "
        "in one of 4 comparisons; as the primary endpoint), use 8 wells for each condition at each time "
        "(80 wells in all). The chance is then 80%, and may be from 40% to 100%.",
        "If the guessed variation of 15% holds, a 25% fall in attraction (as the primary endpoint) is hard "
        "to see. Even with 48 animals for each condition (96 in all), the chance is 48%, and may be from 24% "
        "to 96%.",
        "Only 6 wells showed the variation, so this is rough: closure may need from 4 to over 48 of them.",
        "These wells do not show how repeats on other days would vary; that takes several batches.",
    ]
    assert "Some rows are synthetic" not in (page := (tmp_path / "table.md").read_text())
    assert "Synthetic data" in page


def test_the_first_advice_is_the_best_on_average_and_a_small_gain_is_none(tmp_path):
    about = {"condition": "drug", "period": "0-24 h", "wells": 3, "width": 900, "expected_width": 400}
    gains = [
        ("D", "0 h wells", 0.3),
        ("D", "another time", 0.25),
        ("q", "another time", 0.1),
        ("q", "0 h wells", 0),
    ]
    table = pd.DataFrame(gains, columns=["parameter", "addition", "narrowing"])
    table = table.assign(**about, time_h=36.0, rank=1, unit="", data="measured")
    (sentence,) = advice_sentences(None, saved(tabulate_advice(table.to_dict("records")), tmp_path))
    assert "3 more wells, measured at 36 h" in sentence and sentence.endswith("of motility by about 25%.")
    (sentence,) = advice_sentences(None, table.assign(narrowing=0.05))
    assert sentence.startswith("No single addition")


def test_empty_tables_say_why_and_missing_ones_say_nothing(tmp_path):
    (sentence,) = advice_sentences(saved(tabulate_plan([]), tmp_path), saved(tabulate_advice([]), tmp_path))
    assert "does not show how replicates vary" in sentence
    assert advice_sentences(None, None) == []


def test_another_time_names_the_wells_that_it_takes():
    rows = pd.DataFrame({"addition": "another time", "time_h": 36, "wells": [0, 3]}).itertuples()
    assert list(map(addition_text, rows)) == ["measurements at 36 h", "3 more wells, measured at 36 h"]
