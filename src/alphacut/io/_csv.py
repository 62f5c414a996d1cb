"""Delimited text, read a block at a time."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import IO

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from alphacut._errors import InputError
from alphacut._limits import MAX_CELL_LENGTH
from alphacut.io._files import File
from alphacut.io._header import ROWS_SEARCHED, find_header
from alphacut.io._options import ReadOptions
from alphacut.io._source import (
    MAX_LINE_LENGTH,
    Batch,
    PlainNumbers,
    Source,
    counted,
    filler_rows,
)
from alphacut.preprocessing._cells import fold_header

_BLOCK_CHARACTERS = 2**22
_SNIFFED_CHARACTERS = 2**13
_NO_DELIMITER = "\x1f"
# Mechanical Turk's rows may stop short of these columns.
_OPTIONAL_LAST = ["Approve", "Reject"]


class CsvSource(Source):
    """A CSV or TSV file.

    Arrow parses the blocks in which each line is one whole row. The standard library's
    reader takes the others, since it can tell on which line a row starts.
    """

    unit = "line"

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        self._file, self._encoding = file, file.encoding(options.encoding)
        if self._encoding == "cp1252" and not options.encoding:
            self.note(f"Read {self.name} as Windows-1252; --encoding names another.")
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
        with file.text(self._encoding) as stream:
            head = list(itertools.islice(self._lines(stream), ROWS_SEARCHED))
        if "".join(head).count("\0") > 3 * len(head):
            raise InputError(
                f"{self.name} is not text. Give it its format's extension, or name its "
                "encoding, as in --encoding utf-16-le."
            )
        self._delimiter = _delimiter(head, options.delimiter, wanted)
        self._read_header(head, wanted)

    def _read_header(self, head: list[str], wanted: Collection[str]) -> None:
        records = list(self._records(head, 0, strict=False))
        rows = [row for _, _, row in records]
        if not any(cell.strip() for row in rows for cell in row):
            raise InputError(f"{self.name} is empty.")
        index = find_header(rows, wanted)
        first_line, self._header_end, header = records[index]
        if any(cell.strip() for row in rows[:index] for cell in row):
            self.note(f"Took line {first_line} of {self.name} as the header.")
        self.set_columns(header)
        named = [column for column, name in enumerate(header) if name.strip()]
        self._fewest = named[-1] + 1 - 2 * (self.columns[-2:] == _OPTIONAL_LAST)

    def batches(self, numbers: PlainNumbers) -> Iterator[Batch]:
        size = min(max(_BLOCK_CHARACTERS, len(self.columns) * 2**14), 2**26)
        with self._file.text(self._encoding) as stream:
            lines = self._lines(stream)
            done = len(list(itertools.islice(lines, self._header_end)))
            while block := stream.read(size):
                block += next(lines, "")
                n_lines = block.count("\n") + (not block.endswith("\n"))
                table = self._parse_lines(block, n_lines, numbers)
                if table is None:
                    batch, done = self._parse_records(block, lines, done, n_lines)
                else:
                    batch = Batch(table, np.arange(done + 1, done + 1 + n_lines))
                    done += n_lines
                yield batch

    def _lines(self, stream: IO[str]) -> Iterator[str]:
        while line := stream.readline(MAX_LINE_LENGTH):
            if len(line) == MAX_LINE_LENGTH:
                raise InputError(
                    f"{self.name} has a line longer than {MAX_LINE_LENGTH:,} characters."
                )
            yield line

    def _parse_lines(
        self, block: str, n_lines: int, numbers: PlainNumbers
    ) -> pa.Table | None:
        if '"' in block:
            last_line = block[block.rfind("\n", 0, -1) + 1 :]
            if last_line.count('"') % 2 or f'{self._delimiter} "' in block:
                return None
        data = pa.py_buffer(block.encode("utf-8", "replace"))
        for numeric in [numbers.columns] * bool(numbers.columns) + [set()]:
            kinds = {
                name: pa.float64() if name in numeric else pa.string()
                for name in self.columns
            }
            try:
                table = pyarrow.csv.read_csv(
                    data,
                    pyarrow.csv.ReadOptions(
                        column_names=self.columns,
                        use_threads=False,
                        block_size=len(data) + 1,
                    ),
                    pyarrow.csv.ParseOptions(delimiter=self._delimiter),
                    pyarrow.csv.ConvertOptions(
                        column_types=kinds,
                        null_values=list(numbers.blanks),
                        decimal_point=numbers.mark,
                    ),
                )
            except pa.ArrowInvalid:
                continue
            if len(table) != n_lines:
                return None
            # Only as text can a row of NA be told from an empty one.
            if not numeric or not len(filler_rows(table)):
                return table
        return None

    def _parse_records(
        self, block: str, more: Iterable[str], done: int, n_lines: int
    ) -> tuple[Batch, int]:
        """Read the rows that start in a block; the last may go on into `more`."""
        rows, starts, width = [], [], len(self.columns)
        lines, end = itertools.chain(io.StringIO(block), more), done
        for start, end, row in self._records(lines, done, strict=True):
            is_spacer = len(row) < max(width, 2) and re.fullmatch(
                r"\s*(```)?\s*", "".join(row)
            )
            if not is_spacer or (width == 1 and row == [""]):
                if len(row) < self._fewest or "".join(row[width:]).strip():
                    raise self.error(start, self._ragged(row))
                rows.append(row[:width] + [""] * (width - len(row)))
                starts.append(start)
            if end >= done + n_lines:
                break
        columns = list(zip(*rows, strict=True)) or [()] * width
        arrays = [pa.array(column, pa.string()) for column in columns]
        return Batch(pa.table(arrays, self.columns), np.array(starts, np.int64)), end

    def _records(
        self, lines: Iterable[str], done: int, strict: bool
    ) -> Iterator[tuple[int, int, list[str]]]:
        """Yield each row with its first and last line."""
        reader = csv.reader(
            lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict
        )
        start = done + 1
        try:
            for row in reader:
                yield start, done + reader.line_num, row
                start = done + reader.line_num + 1
        except csv.Error as error:
            problem = (
                'a quote is left open or misplaced. Write a quote in a cell as "".'
            )
            if "field limit" in str(error):
                problem = (
                    f"a cell is longer than {MAX_CELL_LENGTH:,} characters, or a quote "
                    "is left open."
                )
            raise self.error(start, problem) from None

    def _ragged(self, row: list[str]) -> str:
        remedy = (
            f"Put quotes around any cell that holds {self._delimiter!r}"
            if len(row) > len(self.columns)
            else "Complete the row or delete it"
        )
        return (
            f"the row has {counted(len(row), 'cell')} but the header has "
            f"{len(self.columns):,}. {remedy}, or name the separator with --delimiter."
        )


def _delimiter(head: list[str], stated: str | None, wanted: Collection[str]) -> str:
    if stated:
        stated = "\t" if stated in ("tab", r"\t") else stated
        if len(stated) != 1 or not stated.isascii() or stated in '"\r\n':
            raise InputError(f"--delimiter is {stated!r}; give one character, or tab.")
        return stated
    # Below a lone name, cat|dog is one cell.
    first = next((line for line in head if line.strip()), "")
    if fold_header(first.strip().strip('"')) in wanted:
        return _NO_DELIMITER
    sample = "".join(head)
    end = sample.find("\n", _SNIFFED_CHARACTERS)
    sample = sample[: end if end >= 0 else None][: 8 * _SNIFFED_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    return (dialect and dialect.delimiter) or ","
