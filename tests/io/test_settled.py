import openpyxl
import pandas as pd
import pytest

from alphacut import InputError
from alphacut.io.writers._outputs import holds_review
from alphacut.io.writers._write import write_table

STUDY = "id,anna,ben\n007,1,2\n=8,2,2\n9,1,3\n"
WITHOUT_IDS = "anna,ben\n1,2\n2,2\n1,3\n"


@pytest.mark.parametrize("name", ["review.xlsx", "review.csv", "review.parquet"])
def test_a_sorted_sheet_is_joined_by_id(read, tmp_path, name):
    path = tmp_path / name
    review = pd.DataFrame({"id": ["9", "=8", "007"], "doubt": 0.5, "settled": None})
    write_table(review, path)
    assert not holds_review(path)
    assert read(STUDY, raters="anna,ben", settled=path).labels.settled.max() == -1
    write_table(review.assign(settled=[None, 3.0, 1.0]), path)
    with pytest.raises(InputError, match="settled labels or notes"):
        write_table(review, path)
    labels = read(STUDY, raters="anna,ben", settled=path).labels
    assert labels.settled.tolist() == [0, 2, -1]


def test_a_sheet_edited_in_a_spreadsheet(read, tmp_path):
    path = tmp_path / "review.xlsx"
    write_table(pd.DataFrame({"id": ["007", "9"], "settled": None}), path)
    book = openpyxl.load_workbook(path)
    book.active["B3"] = 2
    book.create_sheet("my notes")["A1"] = "ask Ben"
    book.save(path)
    labels = read(STUDY, raters="anna,ben", settled=path).labels
    assert labels.settled.tolist() == [-1, -1, 1]


def test_without_ids_rows_count_from_one(read, write):
    sheet = write("row,anna,ben,settled\n3,1,3,3\n1,1,2,\n", "review.csv")
    labels = read(WITHOUT_IDS, raters="*", settled=sheet).labels
    assert labels.settled.tolist() == [-1, -1, 2]
    with pytest.raises(InputError, match="rows must stay"):
        read("anna,ben\n1,3\n1,2\n2,2\n", raters="*", settled=sheet)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("9,\n007,4\n", "line 3, column 'settled': '4' is not one of the classes"),
        ("9,1|2\n", "line 2.*not one class"),
        ("9,1\n7,2\n", "line 3.*'7' is unknown"),
        ("9,1\n9,2\n", "line 3.*settled otherwise on line 2"),
        (",1\n", "line 2.*blank"),
    ],
)
def test_bad_sheets(read, write, rows, message):
    sheet = write("id,settled\n" + rows, "review.csv")
    with pytest.raises(InputError, match=message):
        read(STUDY, raters="anna,ben", settled=sheet)


def test_a_sheet_that_no_longer_reads_is_still_kept(write):
    assert holds_review(write("id,settled\n1,cat,oops\n"))
    assert holds_review(write("id,settled,my notes\n1,,ask Ben\n"))
    for other in (
        "",
        "id,settled\n1,\n",
        '<html>\n<p>"3 rows, settled,\n',
        b"PK\0\0\0\0",
    ):
        assert not holds_review(write(other))
