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

from alphacut._errors import InputError, counted, listed, suggest
from alphacut.columns import BareColumns, fold_header
from alphacut.tables._options import ReadOptions
from alphacut.tables.formats._files import File
from alphacut.tables.formats._header import (
    ROWS_SEARCHED,
    find_header,
    is_wanted,
    locate_header,
)
from alphacut.tables.formats._source import Batch, Source, column_of
from alphacut.tables.formats._xlsx import check_size, unsaved_formulas, write_as_shown


class ExcelSource(Source):
    """The sheet of a workbook that holds the wanted columns."""

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        try:
            title, rows, merged, unsaved = self._read(file, options.sheet, wanted)
        except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
            raise InputError(
                f"{self.name} is not a readable workbook ({error}). Save it again, "
                "with no password."
            ) from None
        if not _has_cells(rows[:ROWS_SEARCHED]):
            raise InputError(f"Sheet {title!r} of {self.name} is empty.")
        for (top, left), (bottom, right) in merged:
            # A name merged over two rows of headers belongs to the lower one too.
            _spread(rows, top, left, bottom if left == right else top, left)
        head, lines = rows[:ROWS_SEARCHED], np.arange(1, len(rows) + 1)
        start, header = locate_header(
            head, wanted, options.header, self.name, lines[: len(head)].tolist()
        )
        if options.header is None and _has_cells(rows[: start - 1]):
            self.note(f"Took row {start} of {self.name} as the header.")
        named = [index for index, name in enumerate(header) if str(name).strip()]
        for (top, left), (bottom, right) in merged:
            if top >= start and left < right:
                # Across the whole table it is a section's title, and else each cell's.
                if left <= named[0] and named[-1] <= right and top == bottom:
                    rows[top] = [""] * len(header)
                    self.note(f"Skipped the titles that span {self.name}'s rows.")
                _spread(rows, top, left, bottom, right)
        columns = [
            c for c in zip(header, *rows[start:], strict=True) if _has_cells([c])
        ]
        self.set_columns([column[0] for column in columns])
        for row, column in unsaved:
            name = str(header[column]) if column < len(header) else ""
            if row >= start and not is_wanted(name, [*map(fold_header, options.drop)]):
                raise self.error(
                    row + 1,
                    "the formula has no stored value, as when a program wrote the "
                    "file. Open it in a spreadsheet and save it again.",
                    name,
                )
        arrays = [column_of([None if v == "" else v for v in c[1:]]) for c in columns]
        self._batch = Batch(pa.table(arrays, self.columns), lines[start:])

    def batches(self, bare: BareColumns | None = None) -> Iterator[Batch]:
        yield self._batch

    def _read(
        self, file: File, stated: str | None, wanted: Collection[str]
    ) -> tuple[str, list[list[Any]], list[Any], list[tuple[int, int]]]:
        """Give the title, rows, merged cells' corners, and formulas with no value."""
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
            unsaved = []
            if archive:
                write_as_shown(archive, title, rows)
                unsaved = unsaved_formulas(archive, title)
        return title, rows, sheet.merged_cell_ranges or [], unsaved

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


def _spread(
    rows: list[list[Any]], top: int, left: int, bottom: int, right: int
) -> None:
    """Give a merged cell's value to each cell that it covers."""
    for row in rows[top : bottom + 1]:
        for column in range(left, min(right + 1, len(row))):
            row[column] = rows[top][left]
