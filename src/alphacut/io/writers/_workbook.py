"""Writing a workbook that is ready to sort and to fill in."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter

from alphacut._errors import InputError

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767


def write_workbook(pieces: Iterable[pa.Table], path: Path) -> None:
    """Write tables one below another, under a frozen header with a filter."""
    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent})
    sheet = book.add_worksheet()
    n_rows = n_columns = 0
    try:
        for index, piece in enumerate(pieces):
            if n_rows + len(piece) > _MOST_ROWS or piece.num_columns > _MOST_COLUMNS:
                raise InputError(
                    f"A workbook holds at most {_MOST_ROWS:,} rows and "
                    f"{_MOST_COLUMNS:,} columns. Write .csv or .parquet."
                )
            if index == 0:
                _write_header(book, sheet, piece)
                n_columns = piece.num_columns
            for row in zip(
                *(cells.to_pylist() for cells in piece.columns), strict=True
            ):
                n_rows += 1
                for column, value in enumerate(row):
                    _write_cell(sheet, n_rows, column, value)
        sheet.autofilter(0, 0, n_rows, n_columns - 1)
    finally:
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_header(book: Any, sheet: Any, piece: pa.Table) -> None:
    bold = book.add_format({"bold": True, "bottom": 1})
    # As text, what the user types stays as typed: 007 keeps its zeros, 2-3 is no date.
    text = book.add_format({"num_format": "@"})
    for column, (name, cells) in enumerate(
        zip(piece.column_names, piece.columns, strict=True)
    ):
        is_text = cells.type == pa.string() or cells.null_count == len(cells)
        shown = [str(cell) for cell in cells[:1000].to_pylist()] if is_text else []
        width = min(max(len(name) + 4, 12, *(len(cell) + 2 for cell in shown)), 50)
        sheet.set_column(column, column, width, text if is_text else None)
        _write_cell(sheet, 0, column, name, bold)
    sheet.freeze_panes(1, 1)


def _write_cell(
    sheet: Any, row: int, column: int, value: Any, style: Any = None
) -> None:
    if value is None or value == "":
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    # Excel keeps 15 digits, so longer whole numbers go as text.
    elif (isinstance(value, float) and math.isfinite(value)) or (
        isinstance(value, int) and abs(value) < 1e15
    ):
        sheet.write_number(row, column, value)
    elif len(text := str(value)) > _LONGEST_TEXT:
        raise InputError(
            f"Row {row} has text longer than the {_LONGEST_TEXT:,} characters that a "
            "workbook's cell holds. Write .csv or .parquet."
        )
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such text for ready-made XML; in pieces it is escaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)
