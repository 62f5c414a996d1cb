import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from alphacut import InputError, read_table
from alphacut.io import write_table

TEXTS = ["007", "=1+1", "+A1", "-2+3", "@SUM(1)", "a;=1", 'a,"b"\nc', "-1", "<r>x</r>"]
FRAME = pd.DataFrame({"id": TEXTS, "=p": np.linspace(0, 1, len(TEXTS)), "y": "a"})


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.XLSX", "t.parquet"])
def test_pieces_read_back_as_they_were(tmp_path, name):
    write_table([FRAME[:4], FRAME[4:]], tmp_path / name)
    table = read_table(tmp_path / name, label="y")
    assert table.ids.tolist() == TEXTS
    np.testing.assert_array_equal(table.features["=p"], FRAME["=p"])


def test_csv_text_is_no_formula(tmp_path):
    write_table(FRAME, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "'=p", "y"]
    assert [row[0] for row in rows[1:5]] == ["'" + text for text in TEXTS[1:5]]
    assert rows[7][0] == "-1"


def test_a_workbook_holds_text_and_is_ready_to_sort(tmp_path):
    write_table(FRAME.assign(settled=None, upper=np.inf), tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in (*sheet["A"], *sheet[1])} == {"s"}
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", "A1:E10")
    assert (sheet["D2"].value, sheet["E2"].value) == (None, "inf")


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_a_failure_leaves_the_old_file(tmp_path, write, name):
    def pieces():
        yield FRAME
        raise InputError("stop")

    path = write("old", name)
    with pytest.raises(InputError, match="stop"):
        write_table(pieces(), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_refusals(tmp_path, write):
    source = write("old")
    (tmp_path / "link.csv").symlink_to(source)
    for name, message in [
        ("link.csv", "also an input"),
        ("none/t.csv", "no folder"),
        ("t.xls", r"use \.csv"),
        ("", "is a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            write_table(FRAME, tmp_path / name, inputs=[source])
    assert source.read_text() == "old"
