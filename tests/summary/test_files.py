from base64 import b64decode
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from cellabc.files import write_tsv
from cellabc.inputs.config import Config
from cellabc.report.readout_figures import draw_conditions, draw_curves, draw_plate
from cellabc.report.summary import workbook
from cellabc.report.summary.render import write_summary
from cellabc.report.summary.results import Results
from cellabc.report.summary.setup import plan_page
from cellabc.study.project import Project
from cellabc.study.readout_means import mean_table
from cellabc.study.readouts import read_readouts


def test_a_flagged_image_is_shown_with_its_reason(imaged, read_summary):
    said = read_summary(imaged)
    assert said["attention"][0] == "1 doubtful image was left out of all results."
    (figure,) = said["page"].select("#attention figure")
    assert "well w4, 8 h" in figure.text and figure.img["src"].startswith("data:image/jpeg")
    assert str(imaged) not in str(said["page"])


def test_figures_keep_their_text(imaged, labels):
    for name in ("front_speed", "front_speed_over_time"):
        svg = ElementTree.parse(imaged / f"figures/{name}.svg")
        texts = "".join(each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")).replace(" ", "")
        assert all(label.replace(" ", "")[:40] in texts for label in labels)
        pdf = (imaged / f"figures/{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_workbook_has_a_column_for_each_condition_and_no_formula(imaged, labels, read_summary):
    path = imaged / "tables/summary.xlsx"
    book, readouts = openpyxl.load_workbook(path), pd.read_csv(imaged / "tables/readouts.tsv", sep="\t")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    speeds = readouts.query("quantity == 'front_speed'")["value"].tolist()
    heading, first, second = book["Front speed"].values
    assert list(heading) == labels and second[2] is None
    assert [first[0], second[0], first[1], second[1], first[2]] == pytest.approx(speeds)

    heading, *rows = book["Gap width"].values
    assert list(heading) == ["Time (h)", *(label for label in labels for _ in range(2))]
    widths = readouts.query("quantity == 'gap_width'").pivot(index="time_h", columns="well", values="value")
    pd.testing.assert_frame_equal(
        pd.DataFrame(rows, dtype=float).iloc[:, :6],
        widths.reset_index().set_axis(range(6), axis=1),
        check_dtype=False,
    )
    link = read_summary(imaged)["page"].find(id="workbook")["href"]
    assert b64decode(link.partition(",")[2]) == path.read_bytes()


def test_a_sheet_beyond_excels_columns_goes_on_in_another(summary_of, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_COLUMNS", 8)
    summary_of({name: [10, 11, 12] for name in "abcde"})
    book = openpyxl.load_workbook(tmp_path / "tables/summary.xlsx")
    assert max(sheet.max_column for sheet in book) == 8
    headings = [next(book[name].values) for name in ("Gap width", "Gap width 2", "Gap width 3")]
    assert ["".join(heading[1:]) for heading in headings] == ["aaabbb", "cccddd", "eee"]
    assert {heading[0] for heading in headings} == {"Time (h)"}


def test_a_new_page_replaces_its_own_figures_and_keeps_the_users(summary_of, tmp_path):
    (tmp_path / "figures").mkdir()
    for name, text in {".written": "radius", "radius.svg": "old", "radius edited.svg": "mine"}.items():
        (tmp_path / "figures" / name).write_text(text)
    summary_of({"only": [12]})
    names = {path.stem for path in tmp_path.glob("figures/*.svg")}
    assert names == {"front_speed", "front_speed_over_time", "radius edited"}


def test_the_readouts_curves_mark_each_interval_that_their_axes_cut_off(imaged):
    readouts = read_readouts(imaged / "tables/readouts.tsv").query("quantity == 'closure'")
    means, group = mean_table(readouts, 0.95), readouts["group"].iloc[0]
    (axes,) = draw_curves(readouts, means, [group], {}, 0.95).axes
    cut = means[(means["group"] == group) & (means["ci_high"] > axes.get_ylim()[1])]
    (marks,) = (line for line in axes.lines if line.get_marker() == "^")
    assert list(marks.get_xdata()) == list(cut["time_h"]) == [16]


def test_batches_get_their_means_as_replicates(summary_of, tmp_path):
    speeds = {"a": (12, 14), "b": (6, 9)}
    cells = {
        (("condition", name), ("batch", f"day {n}")): own[n] for name, own in speeds.items() for n in (0, 1)
    }
    said = summary_of({key: [speed - 1, speed + 1] for key, speed in cells.items()})
    book = pd.read_excel(tmp_path / "tables/summary.xlsx", "Front speed, batches", engine="openpyxl")
    assert book.round(6).to_dict("list") == {"a": [12, 14], "b": [6, 9]}
    assert "2 batches, paired" in said["found"][0] and "one plate" not in said["found"][0]


def test_fits_of_some_conditions_are_told_as_what_they_are(summary_of, read_summary, tmp_path):
    summary_of({"a": [11, 12], "b": [5, 6], "c": [7, 8]})
    fit = {"analysis": "uniform", "period": "0-16 h", "start_h": 0, "end_h": 16, "model": "sheet"}
    fit |= {
        "parameter": "D",
        "symbol": "D",
        "unit": "µm²/h",
        "mean": 300,
        "ci_low": 200,
        "ci_high": 400,
        "wells": 2,
    }
    rows = [
        fit
        | {"condition": "a, scratch", "status": "missed_region", "verdict": "Raise it.", "data": "measured"},
        fit | {"condition": "other", "status": "good", "verdict": "Good.", "data": "synthetic"},
    ]
    write_tsv(pd.DataFrame(rows), tmp_path / "tables/posteriors.tsv")
    setup = plan_page(Project(Config(results=str(tmp_path))), [], {}, {})
    results = Results(setup, set(map(str, tmp_path.rglob("*"))))
    write_summary(results, tmp_path / "summary.html", tmp_path / "figures", tmp_path / "book.xlsx")
    said = read_summary(tmp_path)
    methods = " ".join(said["page"].find(id="paragraph").text.split())
    assert (
        methods.startswith("Some of these data are synthetic") and "fitted to each of 2 conditions" in methods
    )
    assert said["attention"] == ["A fit of a gave no result."]
    labelled = {path.stem for path in tmp_path.glob("figures/*.svg") if "Synthetic" in path.read_text()}
    assert labelled == {"D"}


def test_a_batch_has_one_place_in_every_condition(summary_of, tmp_path):
    speeds = {("a", "x"): 12, ("a", "y"): 13, ("a", "z"): 14, ("b", "z"): 7, ("b", "x"): 5}
    summary_of({(("condition", name), ("batch", day)): [speed] for (name, day), speed in speeds.items()})
    book = openpyxl.load_workbook(tmp_path / "tables/summary.xlsx")
    rounded = [[cell and round(cell) for cell in row] for row in [*book["Front speed, batches"].values][1:]]
    assert rounded == [[12, 5], [13, None], [14, 7]]
    assert [*book["Gap width, batches"].values][2] == (8, 408, 392, 376, 520, None, 488)
    assert any("never got there" in about for _, about in book["Contents"].values)


def test_long_names_stay_apart_in_the_readouts_figures(imaged):
    readouts = read_readouts(imaged / "tables/readouts.tsv")
    names = [f"MDA_MB_231_serum_starved_cytochalasin_D_{dose}uM, scratch" for dose in (1, 3, 10)]
    readouts["group"] = [names[place] for place in pd.factorize(readouts["group"])[0]]
    for figure in (draw_conditions(readouts, mean_table(readouts, 0.95), 0.95), draw_plate(readouts)):
        assert len({label.get_text() for label in figure.axes[0].get_yticklabels()}) == 3
