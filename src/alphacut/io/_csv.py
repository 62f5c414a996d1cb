"""Delimited text, read a block at a time."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from alphacut._errors import InputError
from alphacut._limits import MAX_CELL_LENGTH
from alphacut._typing import Ints
from alphacut.io._files import File
from alphacut.io._header import ROWS_SEARCHED, is_wanted, locate_header
from alphacut.io._options import ReadOptions
from alphacut.io._source import (
    Batch,
    PlainNumbers,
    Source,
    counted,
    filler_rows,
)
from alphacut.preprocessing._cells import fold_header

_HEAD_CHARACTERS = 2**18
_SNIFFED_CHARACTERS = 2**13
_DELIMITERS = ",;\t|"
_SPACER = re.compile(r"\s*(```)?\s*")
_RECORD_CELLS = 2**21
_MOST_THREADS = 4
_NO_CHARACTER = "\x1f"
# Mechanical Turk's rows may stop short of these columns.
_OPTIONAL_LAST = ["Approve", "Reject"]


class CsvSource(Source):
    """A CSV or TSV file.

    Arrow parses the blocks that hold nothing but whole, well-formed rows. The standard
    library's reader takes the others, since it can tell on which line a fault lies.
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
        head = list(itertools.islice(file.lines(self._encoding), ROWS_SEARCHED))
        if "".join(head).count("\0") > 3 * len(head):
            raise InputError(
                f"{self.name} is not text. Give it its format's extension, or name its "
                "encoding, as in --encoding utf-16-le."
            )
        # Titles are short, so a few long lines are enough.
        head = head[: max(_HEAD_CHARACTERS // max(map(len, head), default=1), 20)]
        self.delimiter = _delimiter(head, options.delimiter, wanted)
        self._read_header(head, wanted, options.header)
        self.expected_rows = file.path.stat().st_size * len(head) // sum(map(len, head))

    def _read_header(
        self, head: list[str], wanted: Collection[str], stated: str | None
    ) -> None:
        records = list(self._records(head, 0, strict=False))
        rows = [row for _, _, row in records]
        if not any(cell.strip() for row in rows for cell in row):
            raise InputError(f"{self.name} is empty.")
        lines = [first for first, _, _ in records]
        start, header = locate_header(rows, wanted, stated, self.name, lines)
        self._header_end = records[start - 1][1] if start else 0
        above = rows[: max(start - 1, 0)]
        if stated is None and any(cell.strip() for row in above for cell in row):
            self.note(f"Took line {lines[start - 1]} of {self.name} as the header.")
        self.set_columns(header)
        named = [column for column, name in enumerate(header) if str(name).strip()]
        self._fewest = (
            max(named, default=0) + 1 - 2 * (self.columns[-2:] == _OPTIONAL_LAST)
        )

    def batches(self, numbers: PlainNumbers) -> Iterator[Batch]:
        done = self._header_end
        parsed = _ahead(lambda block: self._parse_lines(block, numbers), self._blocks())
        for block, rows in parsed:
            if rows is None:
                more = (block for block, _ in parsed)
                done = yield from self._parse_records(block, more, done)
            else:
                table, starts, n_lines = rows
                yield Batch(table, done + 1 + starts)
                done += n_lines

    def _blocks(self) -> Iterator[bytes]:
        size, to_skip = _block_size(len(self.columns)), self._header_end
        # The first is small, since it is read twice: once to learn the columns' kinds.
        sizes = itertools.chain([min(size // 4, 2**20)], itertools.repeat(size))
        rest = b""
        for block in self._file.blocks(self._encoding, sizes):
            if to_skip:
                lines = block.splitlines(keepends=True)
                block, to_skip = b"".join(lines[to_skip:]), max(to_skip - len(lines), 0)
            block, rest = _cut_outside_quotes(rest + block)
            if block:
                yield block
        if rest:
            yield rest

    def _parse_lines(
        self, block: bytes, numbers: PlainNumbers
    ) -> tuple[pa.Table, Ints, int] | None:
        """Give a block's rows, the line that starts each, and how many lines it has."""
        if has_quotes := b'"' in block:
            block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
            last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
            is_open = last_line.count(b'"') % 2 and not self._is_well_quoted(block)
            if is_open or f'{self.delimiter} "'.encode() in block:
                return None
        n_lines = _count(block, "\n") + (not block.endswith(b"\n"))
        for numeric in [set(numbers.columns)] * bool(numbers.columns) + [set()]:
            kinds = {
                name: pa.float64() if name in numeric else pa.string()
                for name in self.columns
            }
            try:
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(block),
                    pyarrow.csv.ReadOptions(
                        column_names=self.columns,
                        use_threads=False,
                        block_size=max(1500 * len(kinds), 2**20),
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter, newlines_in_values=has_quotes
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=kinds,
                        null_values=list(numbers.blanks),
                        decimal_point=numbers.mark or _NO_CHARACTER,
                    ),
                )
            except pa.ArrowInvalid:
                continue
            starts: Ints = np.arange(n_lines)
            if len(table) < n_lines:
                # Arrow would let a stray quote swallow the rows up to the next one.
                if has_quotes and not self._is_well_quoted(block):
                    return None
                starts = _row_starts(block)
            if len(starts) != len(table) or not len(table):
                return None
            # Only as text can a row of NA be told from an empty one.
            if not numeric or not len(filler_rows(table)):
                return table, starts, n_lines
        return None

    def _is_well_quoted(self, block: bytes) -> bool:
        ends = rf"\x{ord(self.delimiter):02x}\r\n"
        cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
        pattern = rf"^{cell}(?:[{ends}]{cell})*$"
        return pc.match_substring_regex(pa.scalar(block), pattern).as_py()

    def _parse_records(
        self, block: bytes, more: Iterator[bytes], done: int
    ) -> Generator[Batch, None, int]:
        """Read rows until one ends where a block does, and return its last line."""
        lines = deque(self._file.split(block))

        def feed() -> Iterator[str]:
            while lines:
                yield lines.popleft()
                if not lines:
                    lines.extend(self._file.split(next(more, b"")))

        rows, starts, width, end = [], [], len(self.columns), done
        for start, end, row in self._records(feed(), done, strict=True):  # noqa: B007
            is_spacer = len(row) < max(width, 2) and _SPACER.fullmatch("".join(row))
            if not is_spacer or (width == 1 and row == [""]):
                if len(row) < self._fewest or "".join(row[width:]).strip():
                    raise self.error(start, self._ragged(row))
                rows.append(row[:width] + [""] * (width - len(row)))
                starts.append(start)
            if rows and (not lines or len(rows) * width > _RECORD_CELLS):
                columns = [pa.array(c, pa.string()) for c in zip(*rows, strict=True)]
                yield Batch(pa.table(columns, self.columns), np.array(starts))
                rows, starts = [], []
            if not lines:
                break
        return end

    def _records(
        self, lines: Iterable[str], done: int, strict: bool
    ) -> Iterator[tuple[int, int, list[str]]]:
        """Yield each row with its first and last line."""
        reader = csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict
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
            f"Put quotes around any cell that holds {self.delimiter!r}"
            if len(row) > len(self.columns)
            else "Complete the row or delete it"
        )
        return (
            f"the row has {counted(len(row), 'cell')} but the header has "
            f"{len(self.columns):,}. {remedy}, or name the separator with --delimiter."
        )


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _row_starts(block: bytes) -> Ints:
    """Give the lines that are neither empty nor inside quotes."""
    codes = np.frombuffer(block, np.uint8)
    firsts = np.append(0, np.flatnonzero(codes[:-1] == ord("\n")) + 1)
    is_inside = np.searchsorted(np.flatnonzero(codes == ord('"')), firsts) % 2 == 1
    return np.flatnonzero(~is_inside & ~np.isin(codes[firsts], list(b"\r\n")))


def _cut_outside_quotes(block: bytes) -> tuple[bytes, bytes]:
    """Hold back the last lines if they start a cell that goes on in the next block."""
    if b'"' in block and _count(block, '"') % 2:
        end, n_quotes = len(block), 0
        while end > max(len(block) - _HEAD_CHARACTERS, 0):
            start = block.rfind(b"\n", 0, end - 1) + 1
            end, n_quotes = start, n_quotes + block.count(b'"', start, end)
            if n_quotes % 2 and end:
                return block[:end], block[end:]
    return block, b""


def _ahead(
    parse: Callable[[bytes], Any], blocks: Iterator[bytes]
) -> Iterator[tuple[bytes, Any]]:
    """Yield each block with its result, while threads work on the next few."""
    for block in itertools.islice(blocks, 1):
        yield block, parse(block)
    n_threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        started = ((block, pool.submit(parse, block)) for block in blocks)
        waiting = deque(itertools.islice(started, n_threads + 1))
        while waiting:
            waiting.extend(itertools.islice(started, 1))
            block, result = waiting.popleft()
            yield block, result.result()


def _block_size(n_columns: int) -> int:
    """Give enough bytes that the work done once a column does not count."""
    return min(max(2**22, n_columns * 2**12), 2**26)


def _delimiter(head: list[str], stated: str | None, wanted: Collection[str]) -> str:
    if stated:
        stated = "\t" if stated in ("tab", r"\t") else stated
        if len(stated) != 1 or not stated.isascii() or stated in '"\r\n':
            raise InputError(f"--delimiter is {stated!r}; give one character, or tab.")
        return stated
    candidates = _possible_delimiters(head, wanted)
    if len(candidates) == 1:
        return candidates
    import clevercsv

    sample = "".join(head).replace("\0", "")
    end = sample.find("\n", _SNIFFED_CHARACTERS)
    sample = sample[: end if end >= 0 else None][: 8 * _SNIFFED_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or ","


def _possible_delimiters(head: list[str], wanted: Collection[str]) -> str:
    """Give those that the header uses, lest cat|dog in every row outvote them."""
    for index, line in enumerate(head):
        cells = [cell.strip().strip('"') for cell in re.split(f"[{_DELIMITERS}]", line)]
        if len(cells) == 1 and fold_header(cells[0]) in wanted:
            return _NO_CHARACTER
        if any(is_wanted(cell, wanted) for cell in cells):
            below = "".join(head[index + 1 :]) or line
            if used := "".join(d for d in _DELIMITERS if d in line and d in below):
                return used
    return _DELIMITERS
