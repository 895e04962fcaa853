import csv
import os
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cellabc.errors import InputError
from cellabc.inputs.geometry import Barrier, Scale
from cellabc.study import row_files
from cellabc.study.project import load_project

WELL = {
    "well": "A1",
    "condition": "control",
    "assay": "barrier",
    "time_h": 24,
    "cells_seeded": 20000,
    "radius_um": 3280,
}
SCRATCH = {"well": "S1", "condition": "wound", "assay": "scratch", "time_h": 12, "gap_width_um": 300}
START = SCRATCH | {"time_h": 0, "gap_width_um": 500, "start_density_per_mm2": 900}
FIELD = {"field_width_um": 1000, "field_height_um": 800, "direction": "horizontal"}
TREATED = WELL | {"well": "B1", "condition": "treated", "proliferation": "no"}
PAIR = [WELL | {"proliferation": "yes"}, TREATED]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(rows=(WELL,), **config):
    with open("wells.csv", "w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, {name: None for row in rows for name in row})
        writer.writeheader()
        writer.writerows(rows)
    return load_project({"samples": "wells.csv", "model": "paper"} | deepcopy(config))


def problems(rows=(WELL,), **config):
    with pytest.raises(InputError) as caught:
        load(rows, **config)
    return caught.value.problems


def assert_only(found, pattern):
    assert len(found) == 1 and re.search(pattern, found[0]), found


def without(row, column):
    return {name: value for name, value in row.items() if name != column}


def save_cells(name, low, high, cells=200):
    np.savetxt(name, np.random.default_rng(1).uniform(low, high, (cells, 2)), delimiter=",", fmt="%.2f")


def test_the_config_is_frozen_and_loads_again_from_its_plain_form():
    config = load(lattice={"spacing_um": 17}, bench=None, parameters={"lambda": [0, 0.1]}).config
    assert config.as_dict()["lattice"] == {"spacing_um": 17, "time_step_h": 0.04, "edge_closing_um": 54}
    assert config.bench.perfect is False and config.barrier_geometry == Barrier(Scale(17))
    assert load_project(config.as_dict()).config == config
    with pytest.raises(ValueError, match="frozen"):
        config.lattice.spacing_um = 1


def test_settings_that_yaml_mistakes_for_another_type_are_read_as_meant():
    config = load(
        [WELL | {"condition": 10}],
        seed="1e3",
        tracks="null",
        lattice={"time_step_h": "0,02", "spacing_um": "17 µm"},
        parameters={"lambda": [0, "5e-2"]},
        scratch={"direction": "Vertical"},
        analyses={"control": 10},
        bench={"perfect": "false"},
    ).config.as_dict()
    assert repr(config["seed"]) == "1000" and config["tracks"] is None and config["bench"]["perfect"] is False
    assert (config["lattice"]["time_step_h"], config["lattice"]["spacing_um"]) == (0.02, 17)
    assert config["parameters"]["lambda"] == [0, 0.05]
    assert (config["scratch"]["direction"], config["analyses"]["control"]) == ("vertical", "10")


def test_a_sheet_typed_by_hand_gives_plain_rows():
    Path("my data").mkdir()
    save_cells("my data/cells.csv", -3000, 3000)
    Path("wells.csv").write_text(
        "Melanoma, spring\n\n"
        "Well;Condition;Assay;Time (h);Cells seeded;Proliferation;"
        "Radius (µm);Count2;isolated 2;positions;Date\n"
        "A1;=Müller $1/2;Barrier;0;20.000;No;3170,5;;;my data\\cells.csv;3.4.\n"
        "A1;;;24 h;;;3.280,5;310;12,5%;n/a;4.4.\n"
        "A1;;;48;;;;;;;lost\n",
        encoding="cp1252",
    )
    start, end = load_project({"samples": "wells.csv"}).samples
    shared = {"well": "A1", "condition": "=Müller $1/2", "assay": "barrier", "cells_seeded": 20000}
    shared |= {"proliferation": False, "override_pixel_size": False, "dose_unit": "", "curve": ""}
    assert {name: value for name, value in start.as_dict().items() if value is not None} == shared | {
        "line": 4,
        "time_h": 0,
        "radius_um": 3170.5,
        "positions": "my data/cells.csv",
    }
    assert {name: value for name, value in end.as_dict().items() if value is not None} == shared | {
        "line": 5,
        "time_h": 24,
        "radius_um": 3280.5,
        "counts": [None, 310, None, None, None, None],
        "isolated": [None, 0.125, None, None, None, None],
    }


def test_an_excel_sheet_gives_the_same_rows_as_a_csv():
    row = WELL | {"well": 1, "proliferation": False, "count_1": 300}
    book = openpyxl.Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.save("wells.xlsx")
    assert load_project({"samples": "wells.xlsx"}).samples == load([row]).samples


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.from_regex(r"[=a-zé\"'$/{][a-zé\"'$/{},;%]{0,12}", fullmatch=True) | st.sampled_from(["None", "007"])
)
def test_labels_stay_as_typed(label):
    (row,) = load([WELL | {"well": label, "condition": label}]).samples
    assert row.well == row.condition == label


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sead": 2}, "'sead': there is no such setting. Did you mean 'seed'"),
        ({"lattice": {"Spacing_um": 2}}, "'lattice.Spacing_um'.*Did you mean 'spacing_um'"),
        ({"spacing_um": 12}, "belongs, indented, under 'lattice:'"),
        ({"lattice": {"seed": 1}}, "belongs at the top level"),
        ({"lattice": 18}, "'lattice': it is 18 but must be a section"),
        ({"seed": 1.5}, "'seed': it is 1.5 but must be a whole number"),
        ({"seed": None}, "'seed': it is empty"),
        ({"lattice": {"spacing_um": 0}}, "must be above 0"),
        ({"lattice": {"spacing_um": float("nan")}}, "must be a finite number"),
        ({"scratch": {"direction": "up"}}, "must be horizontal or vertical"),
        ({"parameters": {"q": [0, 0, 5]}}, "'parameters.q'.*at most 2 entries"),
        ({"parameters": {"q": "low"}}, "must be a number or a list"),
        ({"parameters": {"q": [0.5, 0.1]}}, r"range \[0.5, 0.1\] is empty"),
        ({"parameters": {"q": 2}}, r"2 is beyond the 1 that the model can hold. Lower it\.$"),
        ({"parameters": {"D": [0, 4000]}}, "beyond the 2025 .* 'lattice.time_step_h' to 0.02"),
        ({"parameters": {"D": 200, "q": 0, "lambda": 0.04}}, "nothing to estimate"),
        ({"lattice": {"spacing_um": 3}}, "5,200 sites, and the limit is 4,096. Set it to 12288"),
        ({"lattice": {"edge_closing_um": 600}}, "33 sites, and the limit is 31. Set it to 558"),
        ({"barrier": {"radius_um": 3.1}}, "less than one site"),
        ({"barrier": {"radius_um": 8000}}, "does not fit in a well of 15600"),
        ({"barrier": {"region_left_edges_um": [0, 7500]}}, "region 2, from 7500 to 8200 µm, lies outside"),
        ({"barrier": {"region_left_edges_um": [0, 1e30]}}, "region 2.* lies outside"),
        ({"analyses": {"control": "contrl"}}, "no condition 'contrl'. Did you mean 'control'"),
        ({"analyses": {"period_ends_h": [12]}}, "nothing is measured at 12 h. Choose from 24"),
        ({"analyses": {"sequential_priors": {"control": "mmc"}}}, "no condition 'mmc'"),
        ({"samples": "absent.tsv"}, "'samples': there is no file absent.tsv"),
        ({"samples": None}, "nothing to analyse"),
        ({"example": "absent.yaml"}, "'example': there is no file"),
        ({"data_dir": "absent"}, "'data_dir': there is no folder absent"),
        ({"results": "wells.csv"}, "cannot hold the results"),
    ],
)
def test_a_bad_setting_gets_one_message(config, message):
    assert_only(problems(**config), message)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [without(WELL, "radius_um") | {"raduis_um": 3280}],
            "no column 'raduis_um'. Did you mean 'radius_um'",
        ),
        ([WELL | {"Diameter (mm)": 6.5}], r"no column 'Diameter \(mm\)'"),
        ([without(WELL, "assay")], "add the column 'assay'"),
        ([WELL | {"count_7": 3}], "'count_7': the regions are numbered 1 to 6"),
        ([WELL | {"count_1": 3, "count01": 4}], "'count_1' and 'count01' name one column"),
        ([WELL | {"well": ""}], "line 2, column 'well': it is empty"),
        ([WELL, {"well": "Total", "cells_seeded": 20000}], "line 3: the row has no condition.*totals"),
        ([WELL | {"well": "#A1"}], "looks commented out"),
        ([WELL | {"time_h": "NA"}], "column 'time_h': it is empty"),
        ([WELL | {"time_h": "1 day"}], "column 'time_h': '1 day' is not a number"),
        ([WELL | {"time_h": -1}], "must be at least 0"),
        ([WELL | {"time_h": 4004}], "100,100 time steps, and the limit is 100,000"),
        ([WELL | {"assay": "wound"}], "'wound' but must be barrier or scratch"),
        ([WELL | {"proliferation": "maybe"}], "'maybe' but must be yes or no"),
        ([WELL, TREATED], "line 2, column 'proliferation': it is empty"),
        ([WELL | {"cells_seeded": 2.5}], "must be a whole number"),
        ([WELL | {"cells_seeded": 200000}], "200,000 cells do not fit on the 98,.* to 12.5 or less"),
        ([WELL | {"cells_seeded": 10**12}], "No usable spacing"),
        ([WELL | {"count_2": 1500}], "region 2 holds 1500 cells but only 1,092 sites.* to 15 or less"),
        ([WELL | {"isolated_1": 12}], "'isolated_1': it is 12.0 but must be at most 1"),
        ([WELL | {"radius_um": 3.28}], "cannot have a radius of 3.28 µm"),
        ([WELL | {"radius_um": 9000}], "radius of 9000 µm does not fit"),
        ([WELL | {"gap_width_um": 90}], "'gap_width_um' is for scratch assays"),
        ([without(WELL, "radius_um")], "no row has an image or a measurement"),
        ([WELL | {"image": "a.tif"}], "column 'image': there is no file a.tif.*data_dir"),
        ([WELL | {"positions": "Wells.tsv"}], "Did you mean 'wells.csv'"),
        ([WELL | {"image": "."}], "is a folder"),
        ([WELL | {"image": "example:colony"}], "needs the true values in the setting 'example'"),
        ([WELL | {"mask": "example:colony"}], "cannot be rendered here"),
        ([WELL, WELL], "lines 2, 3: well 'A1' has 2 rows at 24 h"),
        (
            [WELL, WELL | {"time_h": 48, "condition": "x"}],
            "'condition' of well 'A1' changes from 'control' to 'x'",
        ),
        ([WELL, WELL | {"time_h": 48, "cells_seeded": 9}], "'cells_seeded' of well 'A1' changes"),
        ([WELL, WELL | {"well": "A2", "condition": "Control"}], "spelt 'control' and 'Control'"),
        ([PAIR[0], TREATED | {"condition": "control"}], "wells with and without proliferation"),
        ([START | {"start_density_per_mm2": 4000}, SCRATCH], "do not fit on 3,086 sites.* to 15.5 or less"),
        ([START | {"gap_width_um": 900}, SCRATCH], "more than the whole field's 800"),
    ],
)
def test_a_bad_sheet_gets_one_message(rows, message):
    assert_only(problems(rows, scratch=FIELD), message)


def test_an_accent_matches_however_it_was_composed():
    rows = [WELL | {"condition": "contr\u00f4le"}, WELL | {"well": "A2", "condition": "contro\u0302le"}]
    project = load(rows, analyses={"control": "contro\u0302le"})
    assert {row.condition for row in project.samples} == {project.config.analyses.control}


@pytest.mark.parametrize(
    ("rows", "config", "reason"),
    [
        ([WELL], {"analyses": {"fit_until_h": 12}}, "nothing to fit up to 12 h"),
        ([WELL | {"time_h": 24.01}], {}, "24.01 h is not a whole number of time steps.*to 24, or .* 0.01"),
        ([WELL | {"cells_seeded": ""}], {}, "needs 'cells_seeded'"),
        ([WELL | {"time_h": 0}], {}, "no image or measurement after 0 h"),
        ([SCRATCH], {"scratch": FIELD}, "needs a row at 0 h"),
        ([without(START, "start_density_per_mm2"), SCRATCH], {"scratch": FIELD}, "needs a row at 0 h"),
        ([START, SCRATCH], {"scratch": without(FIELD, "direction")}, "Set 'scratch.direction'"),
    ],
)
def test_wells_that_cannot_be_fitted_are_still_measured(rows, config, reason):
    other = WELL | {"well": "Z", "condition": "other", "time_h": 12}
    project = load([*rows, other], model="paper", **config)
    assert [row.well for row in project.samples] == ["Z"] and len(project.measured) == len(rows) + 1
    assert_only(project.notices, f"not fitted: wells.csv, line.*{reason}")


def test_scratch_wells_need_their_field():
    assert len(load([START, SCRATCH], scratch=FIELD).samples) == 2
    area = without(SCRATCH, "gap_width_um") | {"gap_area_um2": 1e5}
    assert_only(problems([START, area]), "'gap_area_um2' needs the field's size")
    assert_only(problems([START, SCRATCH], scratch=FIELD | {"bands": 24}), "too few for 24 bands")


def test_a_sequential_prior_comes_from_cells_that_do_not_divide():
    assert len(load(PAIR, analyses={"sequential_priors": {"control": "treated"}}).samples) == 2
    assert_only(problems(PAIR, analyses={"sequential_priors": {"treated": "control"}}), "in that order")


def test_a_sheet_without_rows_is_refused():
    Path("empty.csv").write_text("well,condition,assay,time_h\n")
    assert_only(problems(samples="empty.csv"), "0 rows under the header")


@pytest.mark.parametrize(
    ("assay", "low", "high", "cells", "message"),
    [
        ("scratch", 0, 1000, 200, r"of 200 positions, such as \(.*\), lie outside the field of 1000 × 800"),
        ("scratch", 0, 500, 200, "as if in pixels or mm"),
        (
            "scratch",
            0,
            (1000, 800),
            3000,
            "3,000 cells do not fit on the field's 2,464 sites.* to 16 or less",
        ),
        ("barrier", -9000, 9000, 200, "lie outside the well"),
        ("barrier", 0, 6000, 200, "seem to start from the image's corner"),
        ("barrier", (10, -200), (600, 200), 1500, "region 4 holds 1500 cells"),
    ],
)
def test_positions_must_fit_the_lattice(assay, low, high, cells, message):
    save_cells("cells.csv", low, high, cells)
    rows = [START, SCRATCH] if assay == "scratch" else [WELL]
    assert_only(problems([*rows[:-1], rows[-1] | {"positions": "cells.csv"}], scratch=FIELD), message)


@pytest.mark.parametrize("row", [WELL | {"cells_seeded": 123456}, WELL | {"count_1": 2345}])
def test_the_spacing_that_a_message_names_is_the_widest_that_fits(row):
    spacing = float(re.search(r"to ([\d.]+) or less", problems([row])[0])[1])
    assert load([row], lattice={"spacing_um": spacing}).samples
    assert "or less" in problems([row], lattice={"spacing_um": spacing + 0.5})[0]


def test_every_problem_is_listed_at_once():
    tifffile.imwrite("blank.tif", np.zeros((64, 64), np.uint8))
    rows = [
        WELL | {"time_h": 4004},
        WELL | {"well": "A2", "image": "absent.tif", "cells_seeded": 500000},
        without(WELL, "radius_um") | {"well": "A3", "image": "blank.tif", "pixel_size_um": 5},
        WELL | {"well": "A4", "radius_um": "big"},
    ]
    found = problems(rows, sead=1, tracks="absent.tsv")
    expected = [
        "'sead'",
        "absent.tsv",
        "line 2: 4004 h",
        "absent.tif",
        "500,000",
        "line 4: .*blank",
        "'big'",
    ]
    assert [sum(bool(re.search(pattern, problem)) for problem in found) for pattern in expected] == [1] * 7
    assert len(found) == 7


def test_a_file_serves_one_time_and_has_no_curly_brackets():
    save_cells("{a}.csv", -3000, 3000)
    save_cells("a.csv", -3000, 3000)
    assert_only(problems([WELL | {"positions": "{a}.csv"}]), "curly brackets.*Rename it")
    rows = [WELL | {"positions": "a.csv", "time_h": time} for time in (24, 48)]
    assert_only(problems(rows), "lines 2, 3: a.csv cannot show both 24 and 48 h")
    with open("a.csv", "w") as stream:
        stream.write("time_h,x,y\n24,-5,5\n48,90,-90\n")
    assert len(load(rows).samples) == 2


def test_one_faulty_setting_leaves_its_neighbours_in_force():
    barrier = {"region_left_edges_um": [0] * 7, "radius_um": "wide"}
    assert_only(problems([WELL | {"count_7": 3}], barrier=barrier), "'barrier.radius_um'")


def test_real_wells_are_never_pooled_with_synthetic_ones():
    Path("truth.yaml").touch()
    rows = [WELL, without(WELL, "radius_um") | {"well": "A2", "image": "example:colony"}]
    assert_only(problems(rows, example="truth.yaml"), "mixes synthetic")


def test_a_counts_table_fills_what_the_sheet_leaves_empty():
    Path("counts.csv").write_text("Time (h);cells;Count1;count_2;isolated_2\n0;9;1;2;0,9\n24;9;30;40;0,25\n")
    start, end = load(
        [WELL | {"counts_table": "counts.csv"} | own for own in ({"time_h": 0}, {"count_1": 7})]
    ).samples
    assert (start.counts[:3], end.counts[:3]) == ((1, 2, None), (7, 40, None))
    assert end.isolated == (None, 0.25, None, None, None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_h,cells\n24,5\n", "line 2: counts.csv: found no header with the columns time_h and count_1"),
        ("time_h,count_1\n12,5\n", "0 rows at 24 h"),
        ("time_h,count_1\n24,5\n24,6\n", "2 rows at 24 h"),
        ("time_h,count_7\n24,5\n", "'count_7': give one column for each of the regions 1 to 6"),
        ("time_h,count_1\n0,1\n24,-5\n", "counts.csv, line 3, column 'count_1'.*at least 0"),
        ("time_h,count_1\n24,5000\n", "region 1 holds 5000 cells"),
    ],
)
def test_a_bad_counts_table_gets_one_message(text, message):
    Path("counts.csv").write_text(text)
    assert_only(problems([WELL | {"counts_table": "counts.csv"}]), message)


def test_a_setting_given_twice_is_refused():
    load()
    Path("config.yaml").write_text("lattice:\n  spacing_um: 12\nseed: 1\nlattice:\n  time_step_h: 0.02\n")
    with pytest.raises(InputError, match=r"config\.yaml, line 4: 'lattice' is already set on line 1"):
        load_project({"samples": "wells.csv"}, ["config.yaml"])


def test_a_file_is_checked_again_only_after_it_or_its_settings_change(monkeypatch):
    opened, read = [], row_files.read_positions
    monkeypatch.setattr(
        row_files, "read_positions", lambda path, **row: opened.append(path) or read(path, **row)
    )
    rows = [START | {"positions": "cells.csv"}, SCRATCH]
    save_cells("cells.csv", 0, (1000, 800))
    load(rows, scratch=FIELD)
    load(rows[::-1], scratch=FIELD, seed=2)
    assert len(opened) == 1
    for _ in range(2):
        assert_only(problems(rows, scratch=FIELD | {"field_width_um": 700}), "lie outside")
    before = os.stat("cells.csv")
    Path("cells.csv").write_text(re.sub(r"(?m)^\d\d\d\.", "9999", Path("cells.csv").read_text(), count=1))
    os.utime("cells.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.stat("cells.csv").st_size == before.st_size
    assert_only(problems(rows, scratch=FIELD), "lie outside")


def test_loading_a_project_imports_no_heavy_library():
    load()
    code = (
        "import sys; from cellabc.study.project import load_project; load_project({'samples': 'wells.csv'});"
        "print(sorted({'pandas', 'scipy', 'numba', 'skimage', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
