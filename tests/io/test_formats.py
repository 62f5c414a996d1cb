import datetime
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import xlsxwriter
from scipy import sparse

from alphacut import InputError, read_table
from alphacut.tables.formats import _xlsx

FRAME = pd.DataFrame(
    {
        "id": ["007", "1E5", "9"],
        "kg": [1.234, np.nan, 3.0],
        "seen": pd.to_datetime(["2024-01-15", "2024-02-03", None]),
        "tame": [True, False, True],
        "label": ["cat", "cat|dog", None],
    }
)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl", "json", None])
def test_formats_agree(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    if suffix in ("json", "jsonl"):
        lines = suffix == "jsonl"
        FRAME.to_json(path, orient="records", lines=lines, date_format="iso")
    elif suffix:
        getattr(FRAME, "to_" + suffix.replace("xlsx", "excel"))(path)
    table = read_table(path if suffix else FRAME, label="label")
    assert table.ids.tolist() == ["007", "1E5", "9"]
    assert table.labels.to_text() == ["cat", "?", "?"]
    expected = FRAME[["kg", "seen", "tame"]].astype({"tame": float, "seen": "M8[us]"})
    pd.testing.assert_frame_equal(table.features, expected)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_lists_are_sets(tmp_path, suffix):
    frame = pd.DataFrame({"x": [0.5] * 4, "y": [["a"], ["b", "a"], [], ["c|d"]]})
    options = {"orient": "records", "lines": True} if suffix == "jsonl" else {}
    getattr(frame, "to_" + suffix.rstrip("l"))(tmp_path / f"t.{suffix}", **options)
    labels = read_table(tmp_path / f"t.{suffix}", label="y").labels
    assert labels.classes.tolist() == ["a", "b", "c|d"]
    assert labels.degrees.tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1], [0, 0, 1]]


def test_json_objects_are_columns_or_degrees(write):
    records = [
        {"id": 2**60 + 1, "size": {"kg": 1}, "y": {"cat": 1, "dog": 0.5}},
        {"y": "dog", "size": {"kg": "2"}, "id": 2},
    ]
    table = read_table(
        write("\n\n".join(map(json.dumps, records)), "t.jsonl"), label="y"
    )
    assert table.features["size.kg"].tolist() == [1, 2]
    assert table.labels.to_text() == ["cat:1|dog:0.5", "dog"]
    assert table.ids.tolist() == [str(2**60 + 1), "2"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('{"y": "a"}\n{"y": ', "t.jsonl", "line 2: not valid JSON"),
        ('{"y": "a"}\n5', "t.jsonl", "line 2: expected an object"),
        ('{"y": "\\ud800"}', "t.jsonl", "invalid text"),
        ("[" * 100_000, "t.json", "nested more than 100"),
        ("[]", "t.json", "is empty"),
        ("x,y\n1,a", "t.xlsx", "not a readable workbook"),
        ("x,y\n1,a", "t.parquet", "not a readable Parquet"),
        ("x,y\n1,a", "t.mat", "not a readable MATLAB"),
        ("x,y\n1,a", "t.sav", "Save it as CSV"),
        (b"\0\1\2\0" * 50, "t.csv", "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_damaged_files(write, content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(write(content, name), label="y")


def test_workbook_with_notes_a_title_and_typed_text(tmp_path):
    rows = [
        ["Study"],
        [],
        ["", "id", "kg", "y"],
        ["", 1, 1.234, 1],
        ["", 2, "2,5", "1|2"],
    ]
    path = workbook(
        tmp_path / "t.xlsx", notes=[["Read me"]], data=[*rows, ["", 3, 4, 3]]
    )
    table = read_table(path, label="y")
    assert table.features.kg.tolist() == [1.234, 2.5, 4]
    assert table.labels.to_text() == ["1", "1|2", "3"]
    assert table.ids.tolist() == ["1", "2", "3"]


def test_two_fitting_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", one=[["y"], ["a"]], two=[["y"], ["b"]])
    with pytest.raises(InputError, match="--sheet"):
        read_table(path, label="y")
    assert read_table(path, label="y", sheet="two").labels.to_text() == ["b"]


def test_a_range_that_became_a_date_is_refused(tmp_path):
    rows = [["y"], [1], [2], [datetime.date(2024, 2, 3)]]
    with pytest.raises(InputError, match=r"row 4, column 'y'.*2\.\.3"):
        read_table(workbook(tmp_path / "t.xlsx", data=rows), label="y")


def test_a_merged_cell_holds_for_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", "a", "b", "a"])
        sheet.write_column(0, 1, ["patient", "", "", "p2"])
        sheet.merge_range(1, 1, 2, 1, "p1")
    table = read_table(tmp_path / "t.xlsx", label="y", group="patient")
    assert table.groups.tolist() == [0, 0, 1]


def test_workbook_limits(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", "a"])
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read_table(tmp_path / "t.xlsx", label="y")
    with zipfile.ZipFile(tmp_path / "t.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    monkeypatch.setattr(_xlsx, "MAX_WORKBOOK_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        read_table(tmp_path / "t.xlsx", label="y")


@pytest.mark.parametrize("kind", [np.array, sparse.csc_array])
def test_partial_label_mat(tmp_path, kind):
    data = np.array([[0.5, 1], [2, 3.5], [4, 5]])
    sets = np.array([[1.0, 1, 0], [0, 1, 1], [0, 0, 1], [0, 0, 0]])
    truth = np.eye(4, 3)
    matrices = {"data": data, "partial_target": kind(sets), "target": kind(truth)}
    scipy.io.savemat(tmp_path / "t.mat", matrices)
    table = read_table(tmp_path / "t.mat")
    np.testing.assert_array_equal(table.features, data)
    np.testing.assert_array_equal(table.labels.degrees, sets.T)
    np.testing.assert_array_equal(table.truth.degrees, truth.T)


def formatted_workbook(path, columns):
    """Write a second sheet, from each column's display format and cells."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("notes").write(
            1, 0, 7, book.add_format({"num_format": "00"})
        )
        sheet = book.add_worksheet("data")
        for index, (name, (shown, cells)) in enumerate(columns.items()):
            style = book.add_format({"num_format": shown})
            sheet.write_column(0, index, [name, *cells], style)
    return path


@pytest.mark.parametrize(
    ("shown", "ids"),
    [
        ("000", ["007", "012", "1234"]),
        ('"P-"0000;@', ["P-0007", "P-0012", "P-1234"]),
        (r"[Blue]00\-0", ["00-7", "01-2", "123-4"]),
        ("#,##0.00", ["7", "12", "1234"]),
        ("General", ["7", "12", "1234"]),
    ],
)
def test_codes_are_read_as_the_workbook_shows_them(tmp_path, write, shown, ids):
    columns = {"id": (shown, [7, 12, 1234]), "kg": ("00", [1, 2.5, -3])}
    path = formatted_workbook(tmp_path / "t.xlsx", columns)
    answers = write("id,rater,label\n" + "".join(f"{i},a,c{i}\n" for i in ids[::-1]))
    table = read_table(path, ratings=answers, sheet="data")
    assert table.ids.tolist() == ids
    assert table.labels.to_fuzzy().to_text() == [f"c{i}" for i in ids]
    assert table.features.kg.tolist() == [1, 2.5, -3]
    assert read_table(path, label="id").labels.to_text() == ids


def test_a_percentage_among_typed_ones_has_their_scale(tmp_path):
    columns = {"x": ("0%", [0.5, 0.07]), "y": ("0.0%", ["3%-7%", 0.07])}
    table = read_table(formatted_workbook(tmp_path / "t.xlsx", columns), interval="y")
    assert table.labels.to_text() == ["3..7", "7"]
    assert table.features.x.tolist() == [0.5, 0.07]
