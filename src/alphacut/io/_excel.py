"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from alphacut._errors import InputError, listed, suggest
from alphacut.io._files import File
from alphacut.io._header import ROWS_SEARCHED, find_header, is_wanted
from alphacut.io._options import ReadOptions
from alphacut.io._source import Batch, PlainNumbers, Source, column_of, counted
from alphacut.io._xlsx import check_size, write_as_shown


class ExcelSource(Source):
    """The sheet of a workbook that holds the wanted columns."""

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        try:
            title, rows, merged = self._read(file, options.sheet, wanted)
        except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
            raise InputError(
                f"{self.name} is not a readable workbook ({error}). Save it again, "
                "with no password."
            ) from None
        if not _has_cells(rows[:ROWS_SEARCHED]):
            raise InputError(f"Sheet {title!r} of {self.name} is empty.")
        index = find_header(rows[:ROWS_SEARCHED], wanted)
        if _has_cells(rows[:index]):
            self.note(f"Took row {index + 1} of {self.name} as the header.")
        for (top, left), (bottom, right) in merged:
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

    def _read(
        self, file: File, stated: str | None, wanted: Collection[str]
    ) -> tuple[str, list[list[Any]], list[Any]]:
        """Give the sheet's title, its rows, and the corners of its merged cells."""
        with ExitStack() as stack:
            archive = None
            if zipfile.is_zipfile(file.path):
                archive = stack.enter_context(zipfile.ZipFile(file.path))
                if n_errors := check_size(archive, self.name):
                    self.note(
                        f"{self.name} has {counted(n_errors, 'formula error')}, such "
                        "as #DIV/0! or #N/A, read as blank."
                    )
            with file.path.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            self.n_sheets = len(book.sheet_names)
            title = self._choose_sheet(book, stated, wanted)
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            rows = sheet.to_python(skip_empty_area=False)
            if archive:
                write_as_shown(archive, title, rows)
        return title, rows, sheet.merged_cell_ranges or []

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


def _has_cells(rows: list[Any]) -> bool:
    return any(str(cell).strip() for row in rows for cell in row)
