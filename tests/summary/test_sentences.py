import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cellabc.inputs.config import Analyses
from cellabc.report.summary import render
from cellabc.report.summary.odd_wells import odd_wells
from cellabc.study.readouts import read_readouts
from cellabc.study.variation import from_readouts


def test_the_lead_gives_direction_size_interval_p_and_n(summary_of):
    said = summary_of({"control": [11, 12, 13], "drug": [5, 6, 7], "mild": [10, 12, 13]})
    assert said["found"] == [
        "Front speed over 0–16 h was 50% lower in drug than in control (95% CI 30% to 66%; 6.0 against 12.0 "
        "µm/h; adjusted p = 0.002; n = 3 wells a side, from one plate or day only). There was no clear "
        "difference in mild."
    ]
    assert said["untold"][0].startswith(
        "Front speed over 0–16 h showed no clear difference from control in mild"
    )
    assert said["attention"] == [] and not said["page"].select("#synthetic, #failed, #model")
    methods = said["page"].find(id="paragraph").text
    assert "9 wells in 3 conditions" in methods and "Dunnett" in methods
    assert not re.search("fitted|image|track", methods)


def test_where_nothing_differs_nothing_is_found(summary_of):
    said = summary_of({"control": [11, 12, 13], "drug": [11.5, 12, 13.5]})
    (lead,) = said["found"]
    assert lead.startswith(
        "Front speed over 0–16 h showed no clear difference from control in drug: the change was +3%"
    )
    assert not re.search("higher|lower", lead)


def test_the_settings_choose_the_primary_endpoint_and_the_level(summary_of):
    analyses = {"confidence_level": "99%", "primary": {"quantity": "Closure", "time_h": 8}}
    said = summary_of({"control": [11, 12, 13], "drug": [5, 6, 7]}, analyses=analyses)
    assert said["found"][0].startswith(
        "Closure at 8 h was 16 percentage points lower in drug than in control (99% CI"
    )
    assert "95%" not in said["page"].find("main").text


def test_a_verdict_has_one_name_on_the_page_and_in_the_tables_with_its_meaning(summary_of, tmp_path):
    page = summary_of({"control": [11, 12, 13], "drug": [5, 6, 7], "like": [11, 13], "lone": [3]})["page"]
    names = {chip.text for chip in page.select("main a.chip")}
    verdicts = pd.read_csv(tmp_path / "tables/contrasts.tsv", sep="\t").query("role == 'primary'")["verdict"]
    assert names == set(verdicts.str.split(r"[.:]").str[0]) == {term.text for term in page.select("#key dt")}
    assert names < set(
        pd.read_excel(tmp_path / "tables/summary.xlsx", "Verdicts", engine="openpyxl")["Verdict"]
    )


def test_a_single_well_gets_its_value_and_no_range(summary_of):
    said = summary_of({"only": [12]})
    assert said["found"] == ["Front speed over 0–16 h was 12.0 µm/h in only, from one well only."]
    assert "t test" not in said["page"].find(id="paragraph").text


@pytest.mark.parametrize(
    ("speeds", "reason"),
    [
        ({"a": [12], "b": [3]}, "a side has one well"),
        (
            {(("condition", name), ("batch", name)): [v, v + 1] for name, v in (("a", 12), ("b", 3))},
            "same plate",
        ),
        ({"a": [50, 60, 70], "b": [50, 60, 36]}, "closed by their second image"),
    ],
)
def test_a_comparison_in_doubt_is_no_finding(summary_of, speeds, reason):
    found = summary_of(speeds)["found"]
    assert not re.search("higher|lower", " ".join(found)) and reason in found[0]


def test_a_condition_that_lacks_the_readout_is_named(summary_of):
    ends = [("a", 48, 3900), ("a", 48, 3950), ("b", 24, 3500), ("b", 24, 3550)]
    sheet = pd.DataFrame(ends, columns=["condition", "time_h", "radius_um"])
    said = summary_of(sheet.assign(well=list("wxyz"), assay="barrier", cells_seeded=20_000))
    assert said["found"] == [
        "Whether colony radius at 48 h in b differs from a cannot be told: it was not measured in b."
    ]


def make_doses(respond, doses=(0, 0.5, 2, 8, 32), cv=0.03):
    return {
        (("condition", "drug"), ("dose (µM)", dose)): respond(dose) * np.array([1 - cv, 1, 1 + cv])
        for dose in doses
    }


def test_doses_give_an_ic50(summary_of):
    said = summary_of(make_doses(lambda dose: 14 / (1 + dose / 2)))
    assert re.search(r"fell with the dose\. The IC₅₀, .* was 2\.0\d? µM \(95% CI", said["found"][1])


def test_a_bell_shaped_response_has_no_ec50(summary_of):
    said = summary_of(make_doses({0: 7, 0.1: 10, 1: 14, 3: 10, 10: 7}.get, (0, 0.1, 1, 3, 10)))
    assert "not monotone" in said["found"][1] and "EC₅₀" not in " ".join(said["found"])


def test_no_curve_contradicts_a_lead_that_finds_no_difference(summary_of):
    said = summary_of(make_doses(lambda dose: 12 - np.log1p(dose), (0, 1, 2, 4, 8, 16, 32), cv=0.2))
    (lead,) = said["found"]
    assert "no clear difference" in lead and said["untold"] == [
        "There is no IC₅₀: the doses had no clear effect."
    ]


def test_each_dose_has_a_colour_and_a_marker_of_its_own(summary_of, monkeypatch):
    plots, claim_plots = [], render.claim_plots
    monkeypatch.setattr(render, "claim_plots", lambda *arguments: plots.extend(claim_plots(*arguments)) or [])
    summary_of(make_doses(lambda dose: 14 / (1 + dose / 2), (0, *2.0 ** np.arange(-3, 6))))
    (legend,) = next(plot for plot in plots if plot.key.endswith("over_time")).figure.legends
    handles = legend.legend_handles
    assert (
        len({str(line.get_color()) for line in handles}) == len({line.get_marker() for line in handles}) == 10
    )


def test_a_widening_that_replicates_share_is_a_result_and_a_lone_one_is_flagged(summary_of):
    control = [(500, 380, 250), (505, 375, 240), (500, 370, 700)]
    said = summary_of(
        {"control": control, "toxic": [(500, 400, 650), (495, 405, 640), (500, 410, 670)]}, images=True
    )
    assert re.match(r"Front speed over 0–16 h was 1[23]\.\d+ µm/h lower in toxic", said["found"][0])
    assert "measurements number 0 in toxic, against 1 in the control" in said["found"][0]
    (caption,) = said["page"].select("#attention figcaption")
    assert "w3_16.tif, line 10 of the sheet" in caption.text


def test_a_missing_image_is_named_with_the_file_to_edit(summary_of):
    rows = [(f"w{well}", time_h, 600 - (20 + well) * time_h) for well in range(3) for time_h in (0, 8, 16)]
    sheet = pd.DataFrame(rows[:-1], columns=["well", "time_h", "gap_width_um"])
    said = summary_of(sheet.assign(condition="a", assay="scratch"))
    assert said["attention"][0] == "Images or measurements are missing: well w2 at 16 h."
    assert said["page"].select_one("#attention code").text == "sheet.csv"


SPEEDS = st.lists(st.sampled_from([-2, 0, 0.01, 5, 5.2, 5.3, 14, 14.5, 15, 60]), min_size=1, max_size=4)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(SPEEDS, min_size=1, max_size=9))
def test_any_speeds_give_sentences_that_the_tables_bear_out(summary_of, monkeypatch, speeds):
    monkeypatch.setattr(render, "claim_plots", lambda *_: [])
    said = summary_of({f"c{place}": own for place, own in enumerate(speeds)})
    assert said["found"] or said["untold"]


def test_48_conditions_take_few_words(screen, read_summary):
    said = read_summary(screen)
    assert said["found"][0].startswith("Front speed over 0–16 h was lower in 16 conditions, than in siRNA 0.")
    assert "no clear difference from siRNA 0 in 31 conditions" in said["untold"][0]
    assert len(" ".join(said["found"] + said["untold"]).split()) < 130
    assert "higher or lower than siRNA 0." in said["page"].select_one("#front_speed figcaption").text
    assert ">siRNA 0</text>" in (screen / "figures/front_speed_over_time.svg").read_text()
    figure = (screen / "figures/front_speed.svg").read_text()
    assert all(f">siRNA {n}</text>" in figure for n in range(48))


def test_the_check_catches_a_number_that_is_not_the_tables(screen, read_summary, tmp_path):
    page = (screen / "summary.html").read_text(encoding="utf-8")
    (tmp_path / "tables").symlink_to(screen / "tables")
    for wrong in (re.sub(r'(ci_low">)', r"\g<1>1", page, count=1), page.replace("lower in", "higher in")):
        (tmp_path / "summary.html").write_text(wrong, encoding="utf-8")
        with pytest.raises(AssertionError):
            read_summary(tmp_path)


def test_an_odd_well_and_a_failure_are_named(summary_of):
    failed = [{"condition": "lost", "log": "logs/lost.log"}]
    said = summary_of({"control": [12, 12.5, 11.6, 3], "drug": [6, 6.3, 5.8, 6.1]}, failed=failed)
    assert said["attention"] == [
        "A job failed for lost, and whatever rests on it is missing here.",
        "Well w4 is odd: its front speed is 3.0 µm/h, far below that of the other wells of control.",
    ]
    assert "lost" in said["page"].find(id="failed").text


@pytest.mark.parametrize("spread", [lambda means: 0.15 * means, lambda means: 1.5 + 0 * means])
def test_sound_plates_seldom_have_an_odd_well(spread):
    """At most 5% should; 150 plates put that within 3.6 points."""
    rng, means = np.random.default_rng(1), np.repeat([14.0, 12, 7, 3], 4)
    wells = pd.DataFrame({"group": means, "batch": ""})
    plates = (wells.assign(value=rng.normal(means, spread(means))) for _ in range(150))
    assert np.mean([bool([*odd_wells(plate)]) for plate in plates]) < 0.086


def test_a_control_on_other_plates_too_does_not_contradict_the_finding(summary_of):
    means = {("control", "fast"): 16, ("drug", "fast"): 12, ("control", "slow"): 4}
    cells = {(("condition", name), ("batch", plate)): mean for (name, plate), mean in means.items()}
    said = summary_of({key: [mean - 0.2, mean, mean + 0.2] for key, mean in cells.items()})
    assert re.search(r"was 25% lower in drug .*; 12\.00 against 16\.00 µm/h", said["found"][0])
    assert "each comparison uses only those that both sides share" in said["page"].text


def test_wells_that_closed_too_soon_give_a_least_change_and_no_plan(summary_of, tmp_path):
    said = summary_of({"control": [35, 36, 37], "drug": [11, 12, 13]})
    assert re.search(
        r"at least 67% lower in drug .* CI \d+% or more.*had closed by their second image", said["found"][0]
    )
    planned = from_readouts(read_readouts(tmp_path / "tables/readouts.tsv"), Analyses(), None)
    assert "front_speed" not in {subject.quantity for subject, _ in planned}


def test_a_name_that_ends_like_its_dose_gets_no_unit(summary_of):
    speeds = {("DMSO", 0): 12, ("Y27632", 2): 6, ("drug", 1): 8, ("drug", 5): 4}
    cells = {(("condition", name), ("dose (µM)", dose)): speed for (name, dose), speed in speeds.items()}
    said = summary_of({key: [speed - 0.2, speed, speed + 0.2] for key, speed in cells.items()})
    assert [name.text for name in said["page"].select(".lead b")] == [
        "Y27632",
        "DMSO",
        "drug 1 µM",
        "drug 5 µM",
    ]
    assert "grey band" not in said["page"].text


def test_an_ic50_rests_on_the_controls_of_its_own_plate(summary_of):
    doses = {("drug", dose, "one"): 14 / (1 + dose / 2) for dose in (0, 0.5, 2, 8, 32)} | {
        ("drug", 0, "two"): 7
    }
    cells = {tuple(zip(("condition", "dose (µM)", "batch"), key, strict=True)): v for key, v in doses.items()}
    said = summary_of({key: [0.97 * speed, speed, 1.03 * speed] for key, speed in cells.items()})
    assert re.search(r"half of the effect, was 2\.0\d? µM", said["found"][-1])


def test_the_table_of_a_comparison_of_single_wells_has_no_range_and_no_direction(summary_of):
    cells = summary_of({"a": [12], "b": [3]})["page"].select("#front_speed td")
    assert cells[1].text == "-9 µm/h; n = 1 and 1"


def test_a_condition_that_was_not_measured_is_not_said_to_be_like_the_control(summary_of):
    ends = [(name, 24 if name == "c" else 48, radius) for name in "abc" for radius in (3900, 3950)]
    sheet = pd.DataFrame(ends, columns=["condition", "time_h", "radius_um"])
    said = summary_of(sheet.assign(well=list("uvwxyz"), assay="barrier", cells_seeded=20_000))
    assert "It cannot be told for c" in said["found"][0] and "not measured in c" in said["untold"][0]


def test_a_doubtful_ic50_is_neither_drawn_nor_described(summary_of):
    doses = {(("condition", "drug"), ("dose", dose)): 36 / (1 + dose / 2) for dose in (0, 0.5, 2, 8, 32)}
    said = summary_of({cells: [0.97 * speed, speed, 1.03 * speed] for cells, speed in doses.items()})
    assert any(line.startswith("There is no IC₅₀: some wells had closed") for line in said["untold"])
    assert not re.search("grey band|logistic", said["page"].text)
