"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from alphacut._errors import InputError, listed, suggest
from alphacut.io._files import File
from alphacut.io._header import ROWS_SEARCHED, find_header, is_wanted
from alphacut.io._options import ReadOptions
from alphacut.io._source import Batch, PlainNumbers, Source, column_of, counted

MAX_WORKBOOK_BYTES = 2**29
MAX_SHEET_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Z]{1,9})(\d{1,12})["'][^>/]*>""")


class ExcelSource(Source):
    """The sheet of a workbook that holds the wanted columns."""

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        try:
            if zipfile.is_zipfile(file.path):
                self._check_size(file)
            with file.path.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            self.n_sheets = len(book.sheet_names)
            title = self._choose_sheet(book, options.sheet, wanted)
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            rows = sheet.to_python(skip_empty_area=False)
        except (CalamineError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self.name} is not a readable workbook ({error}). Save it again, "
                "with no password."
            ) from None
        if not _has_cells(rows[:ROWS_SEARCHED]):
            raise InputError(f"Sheet {title!r} of {self.name} is empty.")
        index = find_header(rows[:ROWS_SEARCHED], wanted)
        if _has_cells(rows[:index]):
            self.note(f"Took row {index + 1} of {self.name} as the header.")
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
            # A cell merged over several rows of data holds for each of them.
            if top > index and left == right and left < len(rows[0]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        columns = [c for c in zip(*rows[index:], strict=True) if _has_cells([c])]
        self.set_columns([column[0] for column in columns])
        arrays = [column_of([None if v == "" else v for v in c[1:]]) for c in columns]
        lines = np.arange(index + 2, len(rows) + 1)
        self._batch = Batch(pa.table(arrays, self.columns), lines)

    def batches(self, numbers: PlainNumbers) -> Iterator[Batch]:
        yield self._batch

    def _choose_sheet(
        self, book: Any, stated: str | None, wanted: Collection[str]
    ) -> str:
        if stated is not None:
            if stated not in book.sheet_names:
                raise InputError(
                    f"{self.name} has no sheet {stated!r}, only "
                    f"{listed(book.sheet_names)}.{suggest(stated, book.sheet_names)}"
                )
            return stated
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
        if len(titles) == 1:
            return titles[0]
        scores = {}
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(nrows=ROWS_SEARCHED)
            if _has_cells(rows):
                header = rows[find_header(rows, wanted)]
                scores[title] = sum(is_wanted(cell, wanted) for cell in header)
        best = [title for title in scores if scores[title] == max(scores.values())]
        if not best:
            raise InputError(f"{self.name} is empty.")
        if len(best) > 1:
            raise InputError(
                f"The table in {self.name} may be on sheet {listed(best)}. Name one "
                "with --sheet."
            )
        if len(scores) > 1:
            self.note(f"Read sheet {best[0]!r} of {self.name}.")
        return best[0]

    def _check_size(self, file: File) -> None:
        with zipfile.ZipFile(file.path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(
                    f"{self.name} unpacks to more than {MAX_WORKBOOK_BYTES >> 20:,} "
                    "MiB. Save the table as CSV or Parquet."
                )
            for name in archive.namelist():
                if "worksheets/" in name and name.endswith(".xml"):
                    with archive.open(name) as part:
                        self._check_extent(part)

    def _check_extent(self, part: IO[bytes]) -> None:
        """Refuse a far-off cell, for which the parser would allocate the whole grid."""
        width = height = n_errors = 0
        tail = b""
        while chunk := part.read(2**22):
            text, _, tail = (tail + chunk).rpartition(b"<")
            tail = tail[-1000:]
            n_errors += text.count(b' t="e"')
            if cells := _FILLED_CELL.findall(text):
                letters, numbers = map(set, zip(*cells, strict=True))
                width = max(width, *map(_column_number, letters))
                height = max(height, *map(int, numbers))
            if width * height > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {self.name} spans {height:,} rows by {width:,} "
                    f"columns; the limit is {MAX_SHEET_CELLS:,} cells. Delete stray "
                    "cells, or save the table as CSV."
                )
        if n_errors:
            self.note(
                f"{self.name} has {counted(n_errors, 'formula error')}, such as "
                "#DIV/0! or #N/A, read as blank."
            )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**i for i, code in enumerate(reversed(letters)))


def _has_cells(rows: list[Any]) -> bool:
    return any(str(cell).strip() for row in rows for cell in row)
