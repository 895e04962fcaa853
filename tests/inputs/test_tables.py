import csv
import math

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellabc.errors import InputError
from cellabc.inputs.numbers import parse_number
from cellabc.inputs.tables import key, read_table

CLEAN = "name,size_um\nµ-Größe,1.5\nb,20\n"


def read(path, **options):
    return read_table(path, lambda keys: "size_um" in keys, wanted="the column size_um", **options)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="table.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("text", "encoding", "lines"),
    [
        *[(CLEAN, encoding, [2, 3]) for encoding in ("utf-8", "utf-8-sig", "utf-16", "latin-1")],
        (CLEAN.replace("\n", "\r\n"), "utf-8", [2, 3]),
        (CLEAN.replace("\n", "\r"), "utf-8", [2, 3]),
        (CLEAN.replace("\n", ",,\n"), "utf-8", [2, 3]),
        *[(CLEAN.replace(",", mark), "utf-8", [2, 3]) for mark in ("\t", ";", "|", "   ", " , ")],
        ("sep=;\nname;size_um\nµ-Größe;1,5\nb;20", "cp1252", [3, 4]),
        ('"name","size_um"\n"µ-Größe","1,5"\n"b","20"\n', "utf-8-sig", [2, 3]),
        ("Plate 3; March, 2nd\n\nName,Size (µm)\n\nµ-Größe,1.5\n , \n# gone,7\nb,20\n,\n", "utf-8", [5, 8]),
        ('name,size_um,note\nµ-Größe,1.5,"two\nlines"\nb,20\n', "utf-8", [2, 4]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text, encoding, lines):
    table = read(saved(text, encoding))
    assert table.text("name").tolist() == ["µ-Größe", "b"]
    assert table.numbers("size_um").tolist() == [1.5, 20]
    assert table.lines.tolist() == lines


def test_a_workbook_is_searched_for_the_table_and_keeps_its_row_numbers(tmp_path):
    rows = [[], [], [None, "Plate 3"], [None, "Name", "size_um"], [None, 7, 1.234], [], [None, "b", "2,5"]]
    table = read(workbook(tmp_path / "t.xlsx", about=[["Read me"]], wells=rows))
    assert table.text("name").tolist() == ["7", "b"]
    assert table.numbers("size_um").tolist() == [1.234, 2.5]
    assert table.lines.tolist() == [5, 7]


def test_a_formulas_error_is_named_and_not_missing(tmp_path):
    table = read(workbook(tmp_path / "t.xlsx", wells=[["name", "size_um"], ["a", "#DIV/0!"], ["#REF!", 1]]))
    with pytest.raises(InputError, match="line 2, column 'size_um': '#DIV/0!' is not a number"):
        table.numbers("size_um")
    with pytest.raises(InputError, match="line 3, column 'name': '#REF!' is a formula's error"):
        table.text("name")


@pytest.mark.parametrize("header", ["Isolated 1 (%)", "isolated_1_percent", "% isolated 1"])
def test_a_percent_sign_in_a_header_applies_once_to_each_cell(saved, header):
    table = read(saved(f"size_um,{header}\n1,0.9\n1,0.9%\n1,40\n1,\n"))
    np.testing.assert_allclose(table.numbers("isolated_1"), [0.009, 0.009, 0.4, np.nan])


def test_doubtful_percentages_are_refused(saved, tmp_path):
    with pytest.raises(InputError, match="cannot be a percentage"):
        read(saved("size_um,Count 1 (%)\n1,12\n")).numbers("count_1")
    path = workbook(tmp_path / "t.xlsx", wells=[["size_um", "Isolated 1 (%)"], [1, 0.9]])
    with pytest.raises(InputError, match=r"may be 0.9% or a cell that shows 90%"):
        read(path).numbers("isolated_1")


def test_two_worksheets_with_a_table_are_refused(tmp_path):
    path = workbook(tmp_path / "t.xlsx", old=[["size_um"], [1]], new=[["size_um"], [2]])
    with pytest.raises(InputError, match="worksheets 'old', 'new' all hold"):
        read(path)


def test_an_old_excel_file_matches_its_csv_export(shared_data):
    folder = shared_data / "neutrophils"
    excel = read_table(folder / "samplecelltracks.xls", lambda keys: "position_x" in keys, wanted="x")
    plain = np.genfromtxt(folder / "tracks.csv", delimiter=",", skip_header=1)[:, 2]
    assert np.sort(excel.numbers("position_x")) == pytest.approx(np.sort(plain), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no header with the column size_um"),
        ("name,size\na,1\n", "found no header with the column size_um"),
        ("size_um,Size (um)\n1,2\n", "two columns are named"),
        ("name,size_um\na,1,5\n", "line 2: the row has more values.*decimal comma"),
        ('name,size_um\n"a,1\nb,2\nc",3\n', "quotation opened on line 2"),
        ("name,size_um\n\na,big\n", "line 3, column 'size_um': 'big' is not a number"),
        ("name,size_um\na,inf\n", "'inf' is not a number"),
        ("name,size_um\na,1e999\n", "'1e999' is not a number"),
        ("name,size_um\na,1_0\n", "'1_0' is not a number"),
        ("name,size_um\na,2 mm\n", "'2 mm' is not a number"),
        ("name\tsize_um\na\t1,234\n", "'1,234' could mean 1234 or a fraction"),
        ("name;size_um\na;1.234\nb;0,5\n", "'1.234' could mean 1234 or a fraction"),
        ("name,size_um\n" + "a,x\n" * 1005, "1,000 more cells"),
        ("size_um\0\1\2", "not readable text"),
    ],
)
def test_a_broken_or_ambiguous_table_names_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text)).numbers("size_um")


def test_files_that_are_no_tables_are_refused(saved, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a readable workbook"):
        read(saved(CLEAN, name="table.xlsx"))
    monkeypatch.setattr("cellabc.inputs.tables.MAX_MEGABYTES", 1e-5)
    with pytest.raises(InputError, match="at most 1e-05 MB"):
        read(saved(CLEAN))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name\tsize_um\na\t1,234\nb\t0,5\n", [1.234, 0.5]),
        ("name\tsize_um\na\t1,234\nb\t0.5\n", [1234, 0.5]),
        ("name;size_um\na;1,234\nb;2\n", [1.234, 2]),
        ("name;size_um\na;1.234\nb;2\n", [1.234, 2]),
        ("name;size_um\na;1.234,5\nb;1 234,5\n", [1234.5, 1234.5]),
        ("name\tsize_um\na\t1,234.5\nb\t1'234\n", [1234.5, 1234]),
        ("name;size_um\na;−3 µm\nb;1,5E+02\n", [-3, 150]),
        ("name,size_um\na,NA\nb,-\nc,\nd\ne,4\n", [math.nan] * 4 + [4]),
    ],
)
def test_the_rest_of_the_table_settles_what_a_comma_means(saved, text, expected):
    np.testing.assert_array_equal(read(saved(text)).numbers("size_um"), expected)


def test_a_count_takes_a_group_of_three_digits_for_thousands():
    assert parse_number("20,000", whole=True) == parse_number("20.000", ",", whole=True) == 20000
    with pytest.raises(ValueError, match="could mean 20000"):
        parse_number("20.000", whole=True)


def test_keys_ignore_case_punctuation_and_symbols():
    assert [key(name) for name in (" Time (h)", "Gap area [µm²]", "POSITION_X")] == [
        "time_h",
        "gap_area_um2",
        "position_x",
    ]


@given(
    rows=st.lists(
        st.tuples(st.text("ab é\"'$/=,;\t", max_size=8), st.floats(allow_nan=False, allow_infinity=False)),
        min_size=1,
    ),
    style=st.sampled_from([(",", "."), ("\t", "."), (";", "."), (";", ",")]),
)
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, style):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    with open(path, "w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=style[0])
        writer.writerows([("name", "size_um"), *((name, repr(x).replace(".", style[1])) for name, x in rows)])
    table = read(path)
    assert table.text("name").tolist() == [name.strip() for name, _ in rows]
    assert table.numbers("size_um").tolist() == [x for _, x in rows]
