"""Writing results as CSV, Excel or Parquet."""

import bz2
import gzip
import io
import itertools
import lzma
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from alphacut._atomic import replacing
from alphacut._errors import InputError
from alphacut._frames import as_pandas
from alphacut._threads import ahead
from alphacut.columns import Text, cell_text, matches
from alphacut.io.writers._outputs import PathLike, check_output

_COMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNWRITTEN = {".xls", ".xlsm", ".ods", ".json", ".jsonl", ".mat", ".zip", ".zst"}
_ROWS_AT_ONCE = 100_000
_FORMULA = r"^\s*[=+@-]|^[\t\r]"
# Class names such as -1, + and -/- compute nothing, and come back as they went in.
_HARMLESS = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)$|^[+-][+/-]*$"


def write_table(
    frames: pd.DataFrame | Iterable[pd.DataFrame],
    path: PathLike | None = None,
    inputs: Iterable[object] = (),
) -> None:
    """Write a table whole or not at all, with no text that a spreadsheet would run.

    Parameters
    ----------
    frames : DataFrame or iterable of DataFrame
        The table, or its rows in pieces. The index is not written.
    path : path, optional
        `.xlsx` gives a workbook, `.parquet` Parquet, `.tsv` tabs, and anything else
        CSV, compressed if it ends in `.gz`, `.bz2` or `.xz`. By default CSV goes to
        standard output.
    inputs : iterable of paths
        Files that must not be overwritten. Nor is a filled-in review sheet.

    Examples
    --------
    >>> import tempfile, pathlib, pandas as pd
    >>> path = pathlib.Path(tempfile.mkdtemp(), "out.csv")
    >>> write_table(pd.DataFrame({"id": ["007", "=1+1"], "p": [0.5, 1.0]}), path)
    >>> path.read_text().split()
    ['id,p', '007,0.5', "'=1+1,1"]
    """
    check_output(path, inputs)
    frames = as_pandas(frames)
    several = [frames] if isinstance(frames, pd.DataFrame) else map(as_pandas, frames)
    pieces = _pieces(several)
    if path is None or str(path) == "-":
        sys.stdout.flush()
        _write_text(pieces, sys.stdout.buffer, ",")
        return
    suffixes = ["", *Path(Path(path).name.lower()).suffixes]
    check_format(path)
    with replacing(path) as scratch:
        if suffixes[-1] == ".xlsx":
            from alphacut.io.writers._workbook import write_workbook

            write_workbook(pieces, scratch)
        elif suffixes[-1] in (".parquet", ".pq"):
            _write_parquet(pieces, scratch)
        else:
            with _COMPRESSORS.get(suffixes[-1], open)(scratch, "wb") as stream:
                _write_text(pieces, stream, "\t" if ".tsv" in suffixes[-2:] else ",")


def check_format(path: PathLike | None) -> None:
    """Refuse a file name that promises a format which is not written."""
    if Path(path or "").suffix.lower() in _UNWRITTEN:
        raise InputError(f"Cannot write {path}; use .csv, .tsv, .xlsx or .parquet.")


def _pieces(frames: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    for frame in frames:
        names = [str(name) for name in frame.columns]
        table = pa.table([_as_arrow(column) for _, column in frame.items()], names)
        for start in range(0, max(len(table), 1), _ROWS_AT_ONCE):
            yield table.slice(start, _ROWS_AT_ONCE)


def _as_arrow(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype != object:
        cells = pa.array(column)
        return cells.cast(pa.string()) if cells.type == pa.large_string() else cells
    kind = pd.api.types.infer_dtype(column)
    if kind in ("string", "integer", "floating", "boolean") and column.notna().any():
        return pa.array(column)
    return pa.array(map(cell_text, column), pa.string())


def _write_parquet(pieces: Iterator[pa.Table], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(pieces)
    with ParquetWriter(path, first.schema) as writer:
        pieces = (
            piece.cast(first.schema) for piece in itertools.chain([first], pieces)
        )
        for _ in ahead(writer.write_table, pieces, 1):
            pass


def _write_text(pieces: Iterator[pa.Table], stream: IO[bytes], delimiter: str) -> None:
    for first in itertools.islice(pieces, 1):
        header = pa.table([[name] for name in first.column_names], first.column_names)
        tables = itertools.chain([header, first], pieces)
        # Ctrl-C reaches only this thread, so a pipe that may block is written here.
        stream.writelines(ahead(lambda table: _lines(table, delimiter), tables, 1))


def _lines(piece: pa.Table, delimiter: str) -> bytes:
    columns = [
        _defused(c.combine_chunks()) if c.type == pa.string() else c for c in piece
    ]
    texts = [cells for cells in columns if cells.type == pa.string()]
    # Arrow quotes all text or none. Where the list separator is a semicolon, a
    # spreadsheet starts a new cell at one. A lone blank would pass for an empty line.
    if len(columns) == 1 and (texts or columns[0].null_count):
        columns = texts = [columns[0].cast(pa.string()).fill_null("")]
    special = f'[{delimiter}";\\t\\r\\n]' + "|^$" * (len(columns) == 1)
    needs_quotes = any(matches(cells, special).any() for cells in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        delimiter=delimiter,
        quoting_style="needed" if needs_quotes else "none",
    )
    lines = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns, piece.column_names), lines, options)
    return lines.getvalue()


def _defused(cells: Text) -> Text:
    """Put an apostrophe before the text that a spreadsheet would run."""
    is_formula = matches(cells, _FORMULA)
    if not is_formula.any():
        return cells
    is_formula = is_formula & ~matches(cells, _HARMLESS)
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
