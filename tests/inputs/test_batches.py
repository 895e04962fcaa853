from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cellabc.errors import InputError
from cellabc.study.project import load_project


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(columns, rows):
    """Barrier wells of one condition, from rows of `well,time_h,` and these columns, parted by spaces."""
    lines = [f"c,barrier,20000,3200,{row}" for row in rows.split()]
    header = f"condition,assay,cells_seeded,radius_um,well,time_h,{columns}"
    Path("wells.csv").write_text("\n".join([header, *lines]))
    return load_project({"samples": "wells.csv"}).samples


@pytest.mark.parametrize(
    ("columns", "rows", "batches"),
    [
        ("batch", "A,24,x B,24,", {"A": "x", "B": None}),
        ("plate", "A,0,1 A,24, B,24,2", {"A": "plate 1", "B": "plate 2"}),
        ("plate", "A,0,1.0 A,24,NA A,48,1 B,24,2.0", {"A": "plate 1", "B": "plate 2"}),
        ("line", "A,24,HeLa", {"A": None}),
        ("session", "A,0,1 A,24,2", {"A": None}),
        ("Plate ID", "A,24,p B,24,q", {"A": "plate id p", "B": "plate id q"}),
        ("batch,plate,day", "A,24,x,1,Mon B,24,x,1,Mon", {"A": "x", "B": "x"}),
        ("plate,batch", "A,24,1,x B,24,2,x", {"A": "x, plate 1", "B": "x, plate 2"}),
        ("day", "A,0,1 A,24,1 B,0,2 B,24,", {"A": "day 1", "B": "day 2"}),
        ("day", "A,24,1 B,24,2 C,48,2", {"A": "day 1", "B": "day 2", "C": "day 2"}),
        # A day that follows time_h is no batch, whether wells are followed or fixed.
        ("day", "A,0,0 A,24,1 B,0,0 B,24,1", {"A": None, "B": None}),
        ("day", "A,0,0 B,24,1 C,48,2", {"A": None, "B": None, "C": None}),
        (
            "batch,date",
            "A,0,x,3.5. B,24,x,4.5. C,0,y,7.5. D,24,y,8.5.",
            dict(zip("ABCD", "xxyy", strict=True)),
        ),
        ("day", "A,0,3 A,24,4 B,24,4 C,0,10 C,24,11", {"A": "day 3", "B": "day 3", "C": "day 10"}),
        # One name on two plates or days is two wells.
        ("plate", "A,0,1 A,24,2", {"A (plate 1)": "plate 1", "A (plate 2)": "plate 2"}),
        ("day", "A,0,1 A,24,1 A,0,2 A,24,2", {"A (day 1)": "day 1", "A (day 2)": "day 2"}),
        ("batch", "A,24,x A,24,y", {"A (x)": "x", "A (y)": "y"}),
        (
            "experiment,plate",
            "A,24,1,1 A,24,2,2",
            {f"A (experiment {n}, plate {n})": f"experiment {n}, plate {n}" for n in "12"},
        ),
        # A replicate numbers a well, unless it holds several like wells.
        ("replicate", "A,24,1 B,24,2", {"A": None, "B": None}),
        ("rep", "A,0,1 A,24,1 A,24,2", {"A (rep 1)": None, "A (rep 2)": None}),
        ("rep", "A,24,1 B,24,1 C,24,2", {"A": "rep 1", "B": "rep 1", "C": "rep 2"}),
        ("plate,rep", "A,24,1,1 B,24,1,2 C,24,2,1", {"A": "plate 1", "B": "plate 1", "C": "plate 2"}),
        ("note plate,dose,plate_type", "A,24,1,5,x B,24,2,5,y", {"A": None, "B": None}),
    ],
)
def test_wells_and_batches(columns, rows, batches):
    assert {sample.well: sample.batch for sample in load(columns, rows)} == batches


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("AB"), *[st.sampled_from("12")] * 3), min_size=1, unique=True))
def test_wells_share_a_batch_just_if_batch_plate_and_day_agree(wells):
    rows = " ".join(f"{name},{time},{','.join(batch)}" for name, *batch in wells for time in (0, 24))
    samples = load("batch,plate,day", rows)
    assert [sample.well for sample in samples[::2]] == [sample.well for sample in samples[1::2]]
    assert len({sample.well for sample in samples}) == len(wells)
    pairs = {(sample.batch, well[1:]) for sample, well in zip(samples[::2], wells, strict=True)}
    assert len(pairs) == len({label for label, _ in pairs}) == len({batch for _, batch in pairs})


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        ("plate", "A,24,1 B,24, C,24,2", "line 3, column 'plate': it is empty"),
        ("plate", "A,0,1 A,24, A,24,2", "line 3, column 'plate': it is empty"),
        ("batch", "A,0,x A,24,y", "'batch' of well 'A' changes from 'x' to 'y'"),
        ("day", "A,0,3 A,24,4 A,0,10 A,24,11", "well 'A' has 2 rows at 0 h"),
        ("rep2,rep3", "A,24,3310,3320", "side by side, in 'rep2', 'rep3'"),
        ("cell line", "A,24,HeLa B,24,PC-3", "has both 'HeLa' and 'PC-3'"),
        ("exclude", "A,24, B,24,x", "'exclude': it leaves no row out"),
    ],
)
def test_a_column_that_leaves_the_wells_in_doubt_is_named(columns, rows, message):
    with pytest.raises(InputError, match=message):
        load(columns, rows)


def test_one_counts_table_serves_many_wells():
    Path("n.csv").write_text("plate,well,condition,time_h,count_1\n1,A,c,24,10\n1,B,,24,20\n2,A,,24,30\n")
    samples = load("plate,counts_table", "A,24,2,n.csv B,24,1,n.csv A,24,1,n.csv")
    assert [sample.counts[0] for sample in samples] == [30, 20, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("well,time_h,count_1\nB,24,5", "no row of well 'A', but has well 'B'"),
        ("well,time_h,count_1\nA,0,5\nB,24,5", "0 rows at 24 h"),
        ("well,time_h,count_1\nA,0,5\n,24,5\nB,24,5", "line 3, column 'well': it is empty"),
        ("condition,time_h,count_1\nd,24,5", "no row of condition 'c', but has condition 'd'"),
        ("replicate,time_h,count_1\n1,0,5\n2,24,5", "'replicate': it tells wells apart"),
        ("time_h,count_1,rep2,rep3\n24,5,6,7", "side by side, in 'rep2', 'rep3'"),
        ("time_h,count_1,count_1.1\n24,5,6", "side by side, in 'count_1.1'"),
    ],
)
def test_a_counts_table_of_other_wells_is_named(text, message):
    Path("n.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load("counts_table", "A,24,n.csv")
