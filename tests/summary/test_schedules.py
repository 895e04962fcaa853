"""Plates with unequal schedules, outlying wells and day effects, whose true answers are known."""

import re

import numpy as np
import pandas as pd
import pytest
import tifffile

from cellabc.report.summary import render

FACTORS = (0.97, 1, 1.03)


@pytest.fixture(autouse=True)
def skip_figure_files(monkeypatch):
    monkeypatch.setattr(render, "_saved", lambda *_: [])


def make_wells(condition, column, compute_value, times_h, factors=FACTORS, **labels):
    return [
        {"well": " ".join(map(str, [condition, *labels.values(), factor])), "condition": condition}
        | {"assay": "scratch", "time_h": time_h, column: compute_value(factor * time_h), **labels}
        for factor in factors
        for time_h in times_h
    ]


def make_gaps(condition, speed, times_h=range(0, 25, 4), **options):
    return make_wells(condition, "gap_width_um", lambda t: max(600 - 2 * speed * t, 0), times_h, **options)


def make_densities(condition, rate, times_h, **options):
    return make_wells(condition, "relative_wound_density", lambda t: min(rate * t, 0.99), times_h, **options)


def test_a_percentage_is_compared_before_it_saturates(summary_of):
    times_h = range(0, 49, 2)
    rows = make_densities("control", 0.06, times_h) + make_densities("drug", 0.025, times_h)
    lead = summary_of(pd.DataFrame(rows))["found"][0]
    assert re.match(r"Relative wound density at 14 h was 49(\.0)? percentage points lower in drug", lead)


def test_one_longer_day_does_not_become_the_whole_comparison(summary_of):
    rows = []
    for batch, end_h, ratio in (("a", 24, 1.2), ("b", 24, 1), ("c", 26, 0.8)):
        for condition, rate in (("control", 0.015), ("drug", 0.015 * ratio)):
            rows += make_densities(condition, rate, range(0, end_h + 1, 2), batch=batch)
    lead = summary_of(pd.DataFrame(rows))["found"][0]
    assert "at 24 h showed no clear difference" in lead and "n = 3 batches" in lead


def test_a_well_that_closes_far_sooner_than_its_replicates_does_not_end_the_window(summary_of):
    rows = make_gaps("control", 8) + make_gaps("drug", 4) + make_gaps("other", 8, factors=(0.97, 1.03, 12))
    said = summary_of(pd.DataFrame(rows))
    assert re.match(r"Front speed over 0–24 h was 50(\.0)?% lower in drug", said["found"][0])
    assert any("other 12" in line for line in said["attention"])


def test_one_closed_reading_in_an_open_gap_does_not_end_the_window(summary_of):
    sheet = pd.DataFrame(make_gaps("control", 8) + make_gaps("drug", 4) + make_gaps("other", 8))
    sheet.loc[(sheet["well"] == sheet["well"].iloc[-1]) & (sheet["time_h"] == 4), "gap_width_um"] = 0
    assert re.match(r"Front speed over 0–24 h was \S+ lower in drug", summary_of(sheet)["found"][0])


def test_doses_on_a_slower_plate_keep_their_ic50(summary_of, tmp_path):
    rows = []
    for batch, speed, doses in (("a", 10, (0.03, 0.1, 0.3)), ("b", 5, (1, 3, 10))):
        rows += make_gaps("DMSO", speed, batch=batch, dose=0)
        for dose in doses:
            rows += make_gaps("drug", speed / (1 + dose), batch=batch, dose=dose)
    summary_of(pd.DataFrame(rows))
    (curve,) = pd.read_csv(tmp_path / "tables/dose_response.tsv", sep="\t").itertuples()
    assert curve.ic50 == pytest.approx(1, rel=0.02)


def test_doses_that_never_shared_a_plate_with_the_control_have_no_ic50(summary_of, tmp_path):
    rows = make_gaps("DMSO", 12, batch="a", dose=0)
    for dose in (0.1, 0.3, 1, 3, 10):
        rows += make_gaps("drug", 8, batch="b", dose=dose)
    summary_of(pd.DataFrame(rows))
    (curve,) = pd.read_csv(tmp_path / "tables/dose_response.tsv", sep="\t").itertuples()
    assert curve.status == "confounded" and np.isnan(curve.ic50)


def test_wells_that_are_imaged_minutes_apart_lack_no_image(summary_of):
    sheet = pd.DataFrame(make_gaps("control", 8) + make_gaps("drug", 4))
    sheet["time_h"] += 0.05 * sheet["well"].factorize()[0] * (sheet["time_h"] > 0)
    assert not any("missing" in line for line in summary_of(sheet)["attention"])


def test_doses_of_which_some_never_shared_a_plate_with_the_control_have_no_ic50(summary_of):
    rows = make_gaps("DMSO", 12, batch="a", dose=0)
    for dose, batch, speed in ((0.1, "a", 12), (0.3, "a", 12), (1, "b", 9), (3, "c", 6.6), (10, "d", 6)):
        rows += make_gaps("drug", speed, batch=batch, dose=dose)
    page = summary_of(pd.DataFrame(rows))
    assert not any("dose" in line and "IC₅₀" in line for line in page["found"])
    assert any("no IC₅₀: some doses were never on the same plate" in line for line in page["untold"])


@pytest.mark.parametrize("control", ["drug", "DMSO"])
def test_dose_zero_is_the_control_when_it_comes_last(summary_of, tmp_path, control):
    rows = [row for dose in (8, 2) for row in make_gaps("drug", 12 / (1 + dose / 2), dose=dose)]
    summary_of(pd.DataFrame(rows + make_gaps(control, 12, dose=0)))
    primary = pd.read_csv(tmp_path / "tables/contrasts.tsv", sep="\t").query("role == 'primary'")
    assert list(primary["ratio"]) == pytest.approx([0.2, 0.5]) and set(primary["status"]) == {"lower"}


def test_a_closed_well_on_the_slower_side_makes_no_lower_bound(summary_of):
    widths_um = {"control": [700] * 4, "drug": [700, 700, 700, 310]}
    rows = [
        {"well": f"{condition} {index}", "condition": condition, "assay": "scratch", "time_h": time_h}
        | {"gap_width_um": max(width_um - 2 * speed * (0.99 + index / 150) * time_h, 0)}
        for condition, speed in (("control", 15), ("drug", 10))
        for index, width_um in enumerate(widths_um[condition])
        for time_h in (0, 8, 16)
    ]
    lead = summary_of(pd.DataFrame(rows), analyses={"primary": {"quantity": "closure", "time_h": 16}})[
        "found"
    ][0]
    assert "lower in drug" in lead and "had closed" in lead and "at least" not in lead


def test_each_contrast_of_one_plate_says_so(summary_of):
    rows = make_gaps("control", 12, batch="a") + make_gaps("single", 6, batch="a")
    for batch, factor in zip("abc", (1, 1.1, 0.9), strict=True):
        rows += make_gaps("several", 6.2 * factor - 0.1 * (batch == "a"), batch=batch)
        rows += make_gaps("control", 12 * factor, batch=batch) * (batch != "a")
    lead = summary_of(pd.DataFrame(rows))["found"][0]
    assert re.search(r"in single .*one plate or day only\) and .* in several", lead)


@pytest.mark.parametrize(("factors", "dropped"), [((0.97, 1.03), [1]), (FACTORS, [1, 9])])
def test_a_missing_image_is_named_however_few_replicates_are_whole(summary_of, factors, dropped):
    sheet = pd.DataFrame(make_gaps("control", 8, factors=factors) + make_gaps("drug", 4, factors=factors))
    (line,) = [line for line in summary_of(sheet.drop(index=dropped))["attention"] if "missing" in line]
    assert all(f"{sheet['well'][index]} at {sheet['time_h'][index]} h" in line for index in dropped)


def test_a_longer_follow_up_is_no_missing_image(summary_of):
    rows = make_gaps("control", 5, range(0, 49, 6)) + make_gaps("drug", 5, range(0, 25, 6))
    assert "missing" not in summary_of(pd.DataFrame(rows))["found"][0]


def test_a_fast_well_without_its_first_image_is_not_called_unscratched(summary_of):
    sheet = pd.DataFrame(make_gaps("control", 17, (0, 16, 24)) + make_gaps("drug", 6, (0, 16, 24)))
    assert not re.search("no gap|gap was absent", summary_of(sheet.drop(index=0))["page"].find("main").text)


@pytest.mark.parametrize(("speed", "expected"), [(6, "was not reached by every well"), (60, "was at most 4")])
def test_a_half_closure_that_was_not_timed_is_no_value(summary_of, speed, expected):
    page = summary_of(
        pd.DataFrame(make_gaps("only", speed, (0, 8, 16))), analyses={"primary": "half_closure_time"}
    )
    assert expected in page["found"][0]


@pytest.mark.parametrize("names", [("control", "like", "lost"), ("lost", "a", "b")])
def test_a_condition_whose_images_were_all_excluded_stays_in_the_comparison(summary_of, tmp_path, names):
    sheet = pd.DataFrame([row for name in names for row in make_gaps(name, 8, (0, 8), factors=(0.97, 1.03))])
    for index in sheet.index[sheet["condition"] == "lost"]:
        tifffile.imwrite(path := tmp_path / f"{index}.tif", np.zeros((160, 260), np.uint8))
        sheet.loc[index, ["image", "pixel_size_um", "gap_width_um"]] = str(path), 4, np.nan
    page = summary_of(sheet)
    assert "it was not measured in lost" in " ".join(page["found"] + page["untold"])
    assert set(pd.read_csv(tmp_path / "tables/contrasts.tsv", sep="\t")["reference_condition"]) == {
        f"{names[0]}, scratch"
    }
