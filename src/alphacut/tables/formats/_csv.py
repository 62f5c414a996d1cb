"""Delimited text, parsed by Arrow a block at a time."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from alphacut._errors import InputError, counted
from alphacut._limits import MAX_CELL_LENGTH
from alphacut._threads import ahead
from alphacut._typing import Ints
from alphacut.columns import BareColumns, fold_header
from alphacut.tables._options import ReadOptions
from alphacut.tables.formats._files import File
from alphacut.tables.formats._header import ROWS_SEARCHED, is_wanted, locate_header
from alphacut.tables.formats._source import Batch, Source, filler_rows

_HEAD_BYTES = 2**18
# Of two that fit equally well, the first is less likely to stand inside a cell.
_DELIMITERS = "\t;,|"
_NO_CHARACTER = "\x1f"
_SPACER = re.compile(r"\s*(```)?\s*")
_MOST_THREADS = 4
# Mechanical Turk's rows may stop short of these columns.
_OPTIONAL_LAST = ["Approve", "Reject"]


class CsvSource(Source):
    """A CSV or TSV file."""

    unit = "line"

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        self._file, self._encoding = file, file.encoding(options.encoding)
        if not (options.encoding or self._encoding.startswith("utf")):
            self.note(
                f"Read {self.name} as {self._encoding}; --encoding names another."
            )
        head = list(itertools.islice(file.lines(self._encoding), ROWS_SEARCHED))
        if "".join(head).count("\0") > 3 * len(head):
            raise InputError(
                f"{self.name} is not text. Give it its format's extension, or name its "
                "encoding, as in --encoding utf-16-le."
            )
        # Titles are short, so a few long lines are enough.
        head = head[: max(_HEAD_BYTES // max(map(len, head), default=1), 20)]
        self.delimiter = _delimiter(head, options.delimiter, wanted)
        # Arrow takes a quote after a space for text.
        self._has_spaced_quotes = f'"{self.delimiter} "' in "".join(head)
        self._read_header(head, wanted, options.header)
        self.expected_rows = file.path.stat().st_size * len(head) // sum(map(len, head))

    def _read_header(
        self, head: list[str], wanted: Collection[str], stated: str | None
    ) -> None:
        texts = _row_texts("".join(head), self.delimiter)
        rows = self._cells_of(texts)
        if not any(cell.strip() for row in rows for cell in row):
            raise InputError(f"{self.name} is empty.")
        lines = [1, *(1 + np.cumsum([t.count("\n") + 1 for t, _ in texts])).tolist()]
        start, header = locate_header(rows, wanted, stated, self.name, lines[:-1])
        self._header_end = lines[start] - 1
        above = rows[: max(start - 1, 0)]
        if stated is None and any(cell.strip() for row in above for cell in row):
            self.note(f"Took line {lines[start - 1]} of {self.name} as the header.")
        self.set_columns(header)
        named = [column for column, name in enumerate(header) if str(name).strip()]
        optional = 2 * (self.columns[-2:] == _OPTIONAL_LAST)
        self._fewest = max(named, default=0) + 1 - optional
        # Arrow parses rows of one width quickly, and hands over the others.
        widths = Counter(len(row) for row in rows[start:] if self._fits(row))
        self._width = max(widths, key=widths.__getitem__, default=len(header))

    def batches(self, bare: BareColumns | None = None) -> Iterator[Batch]:
        done = self._header_end
        n_threads = min(pa.cpu_count(), _MOST_THREADS)
        parse = functools.partial(self._parse, bare=bare or BareColumns())
        blocks = self._blocks()
        # The first is small and goes alone, since it shows which columns are bare.
        first = map(parse, itertools.islice(blocks, 1))
        for batch, n_lines, fault in itertools.chain(
            first, ahead(parse, blocks, n_threads)
        ):
            if fault:
                raise self.error(done + 1 + fault[0], fault[1])
            yield batch._replace(lines=done + 1 + batch.lines)
            done += n_lines

    def _blocks(self) -> Iterator[bytes]:
        to_skip, rest = self._header_end, b""
        size = _block_size(len(self.columns))
        sizes = itertools.chain([min(size // 4, 2**20)], itertools.repeat(size))
        for block in self._file.blocks(self._encoding, sizes):
            if to_skip:
                *skipped, block = block.split(b"\n", to_skip)
                block, to_skip = (
                    block * (len(skipped) == to_skip),
                    to_skip - len(skipped),
                )
            block, rest = _cut_outside_quotes(rest + block)
            if block:
                yield block
        if rest:
            yield rest

    def _parse(
        self, block: bytes, bare: BareColumns
    ) -> tuple[Batch, int, tuple[int, str] | None]:
        """Give a block's rows, how many lines it has, and its first fault's line."""
        n_lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        if (table := self._parse_numbers(block, bare)) and len(table) == n_lines:
            return Batch(table, np.arange(n_lines)), n_lines, None
        table, odd = _split(block, self.delimiter, list(map(str, range(self._width))))
        is_odd = np.zeros(len(table) + len(odd), bool)
        is_odd[[row.number - 1 for row in odd]] = True
        breaks = np.zeros(len(is_odd), np.int64)
        if len(is_odd) < n_lines or b'"' in block[block.rfind(b"\n", 0, -1) + 1 :]:
            breaks[is_odd] = [row.text.count("\n") for row in odd]
            counts = (pc.count_substring(cells, "\n") for cells in table.columns)
            breaks[~is_odd] = sum(c.fill_null(0).to_numpy() for c in counts)
        lines = np.arange(len(breaks)) + breaks.cumsum() - breaks
        faults = [*_swallowed(block, table, lines[~is_odd], breaks[~is_odd])]
        rows = self._cells_of([(row.text, row.actual_columns) for row in odd])
        kept = {}
        for line, row in zip(lines[is_odd].tolist(), rows, strict=True):
            if self._fits(row):
                kept[line] = row
            elif not _SPACER.fullmatch("".join(row)):
                faults.append((line, self._ragged(row)))
        lines, width = lines[~is_odd], len(self.columns)
        columns = list(map(self._unquoted, table.columns))
        for cells in columns[width:]:
            is_filled = pc.utf8_length(pc.utf8_trim_whitespace(cells)).fill_null(0)
            faults += [
                (n, self._ragged(columns)) for n in lines[is_filled.to_numpy() > 0][:1]
            ]
        blank = pa.nulls(len(table), pa.string())
        table = pa.table([*columns, *[blank] * width][:width], self.columns)
        if kept:
            padded = ([*row, *[""] * width][:width] for row in kept.values())
            cells = pa.table(
                list(map(list, zip(*padded, strict=True))), table.schema.names
            )
            lines = np.append(lines, list(kept))
            table, lines = (
                pa.concat_tables([table, cells]).take(lines.argsort()),
                np.sort(lines),
            )
        # An empty line is no row, while one of bare separators may be an item.
        if self._width == 1 or table[0].null_count:
            starts = np.append(
                0, np.flatnonzero(np.frombuffer(block, np.uint8) == 10) + 1
            )
            is_row = np.frombuffer(block, np.uint8)[starts[lines]] != ord("\n")
            table, lines = (
                (table, lines)
                if is_row.all()
                else (table.filter(is_row), lines[is_row])
            )
        return Batch(table, lines), n_lines, min(faults, default=None)

    def _parse_numbers(self, block: bytes, bare: BareColumns) -> Any:
        """Parse a block of plain rows with its numbers, which is twice as quick."""
        marks, last_line = bare.proven, block[block.rfind(b"\n", 0, -1) + 1 :]
        is_plain = not (self._has_spaced_quotes or last_line.count(b'"') % 2)
        if bare.marks and len(marks) < 2 and is_plain:
            with suppress(pa.ArrowInvalid):
                table = _split(block, self.delimiter, self.columns, bare)[0]
                # Only as text can a row of NA be told from an empty one.
                return None if len(filler_rows(table)) else table
        return None

    def _cells_of(self, texts: list[tuple[str, int]]) -> list[list[str]]:
        """Split rows that differ in width, given each one's text and its width."""
        by_width = {}
        for width in {width for _, width in texts}:
            block = "".join(f"{text}\n" for text, own in texts if own == width)
            table = _split(
                block.encode(), self.delimiter, list(map(str, range(width)))
            )[0]
            columns = (
                self._unquoted(c).fill_null("").to_pylist() for c in table.columns
            )
            by_width[width] = zip(*columns, strict=True)
        return [list(next(by_width[width], ())) for _, width in texts]

    def _unquoted(self, cells: Any) -> Any:
        if not self._has_spaced_quotes:
            return cells
        return pc.replace_substring_regex(cells, r'^ +"(.*)"$', r"\1")

    def _fits(self, row: list[str]) -> bool:
        extra = "".join(row[len(self.columns) :])
        return len(row) >= self._fewest and not extra.strip()

    def _ragged(self, row: list[Any]) -> str:
        remedy = (
            f"Put quotes, with no space before them, around any cell that holds "
            f"{self.delimiter!r}"
            if len(row) > len(self.columns)
            else "Complete the row, close any open quote"
        )
        return (
            f"the row has {counted(len(row), 'cell')} but the header has "
            f"{len(self.columns):,}. {remedy}, or name the separator with --delimiter."
        )


def _split(
    block: bytes, delimiter: str, names: list[str], bare: BareColumns | None = None
) -> tuple[Any, list[Any]]:
    """Parse the rows that have a cell for each name, and list the others."""
    odd: list[Any] = []

    def set_aside(row: Any) -> str:
        odd.append(row)
        return "skip"

    bare = bare or BareColumns()
    kinds = dict.fromkeys(names, pa.string()) | dict.fromkeys(bare.marks, pa.float64())
    table = pyarrow.csv.read_csv(
        pa.py_buffer(block),
        pyarrow.csv.ReadOptions(
            column_names=names,
            use_threads=False,
            block_size=len(block) + 1
            if not bare.marks
            else max(1500 * len(names), 2**20),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in block,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=kinds,
            null_values=list(bare.blanks),
            strings_can_be_null=not bare.marks,
            decimal_point=min(bare.proven, default=_NO_CHARACTER),
        ),
    )
    return table, odd


def _row_texts(text: str, delimiter: str) -> list[tuple[str, int]]:
    """Give each row's text, which may span lines, and its number of cells."""
    table, odd = _split(f"{text}\n".encode(), delimiter, ["0"])
    lone = iter(table[0].fill_null("").to_pylist())
    wide = {row.number: (row.text, row.actual_columns) for row in odd}
    rows = range(1, len(table) + len(odd) + 1)
    return [wide.get(n) or (_quoted(next(lone)), 1) for n in rows]


def _swallowed(
    block: bytes, table: Any, lines: Ints, breaks: Ints
) -> Iterator[tuple[int, str]]:
    """Find a stray quote, for which Arrow takes the rows up to the next as one cell."""
    rows, place = np.flatnonzero(breaks), 0
    columns = (
        cells.to_pylist() for cells in table.take(rows).columns * bool(len(rows))
    )
    for line, row in zip(lines[rows].tolist(), zip(*columns, strict=True), strict=True):
        for cell in (cell for cell in row if "\n" in (cell or "")):
            if (place := block.find(_quoted(cell).encode(), place)) < 0:
                yield (
                    line,
                    'a quote is left open or misplaced. Write one in a cell as "".',
                )
                return


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _cut_outside_quotes(block: bytes) -> tuple[bytes, bytes]:
    """Hold back the last lines if they start a cell that goes on in the next block."""
    if b'"' in block and block.count(b'"') % 2:
        end, n_quotes = len(block), 0
        while end > max(len(block) - 4 * MAX_CELL_LENGTH, 0):
            start = block.rfind(b"\n", 0, end - 1) + 1
            end, n_quotes = start, n_quotes + block.count(b'"', start, end)
            if n_quotes % 2:
                return block[:end], block[end:]
    return block, b""


def _block_size(n_columns: int) -> int:
    """Give enough bytes that the work done once a column does not count."""
    return min(max(2**22, n_columns * 2**12), 2**26)


def _delimiter(head: list[str], stated: str | None, wanted: Collection[str]) -> str:
    """Give the stated one, or else the one that splits the most rows alike."""
    if stated:
        stated = "\t" if stated in ("tab", r"\t") else stated
        if len(stated) != 1 or not stated.isascii() or stated in '"\r\n':
            raise InputError(f"--delimiter is {stated!r}; give one character, or tab.")
        return stated

    def rows_alike(delimiter: str) -> int:
        widths = Counter(n for _, n in _row_texts("".join(head), delimiter) if n > 1)
        return max(widths.values(), default=0)

    return max(_possible_delimiters(head, wanted), key=rows_alike)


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
