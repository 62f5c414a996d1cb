"""Choosing a table's format."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from alphacut._errors import InputError
from alphacut._frames import as_pandas
from alphacut.columns import fold_header
from alphacut.tables._options import ReadOptions
from alphacut.tables.formats._files import File, on_disk
from alphacut.tables.formats._source import Source


@contextmanager
def open_source(
    given: Any, options: ReadOptions, wanted: Iterable[str] = ()
) -> Iterator[Source]:
    """Open a path, "-", a stream or a frame. `wanted` names help to find the header."""
    if isinstance(given, Source):
        yield given
        return
    if isinstance(given := as_pandas(given), pd.DataFrame):
        from alphacut.tables.formats._parquet import FrameSource

        yield FrameSource(given)
        return
    with on_disk(given) as file:
        source = _open_file(file, options, set(map(fold_header, wanted)))
        if isinstance(given, str | os.PathLike) and Path(given).is_file():
            source.folder = str(Path(given).absolute().parent)
        yield source


def _open_file(file: File, options: ReadOptions, wanted: set[str]) -> Source:
    # Each format's library loads only for its own files.
    match file.format:
        case ".xlsx" | ".xlsm" | ".xls":
            from alphacut.tables.formats._excel import ExcelSource

            return ExcelSource(file, options, wanted)
        case ".parquet" | ".pq":
            from alphacut.tables.formats._parquet import ParquetSource

            return ParquetSource(file)
        case ".json" | ".jsonl" | ".ndjson":
            from alphacut.tables.formats._json import JsonSource

            return JsonSource(file, options, wanted)
        case ".mat":
            from alphacut.tables.formats._mat import open_mat

            return open_mat(file)
        case ".ods" | ".xlsb" | ".numbers" | ".sav" | ".dta" | ".rds" | ".pkl" | ".tar":
            raise InputError(
                f"{file.name} is in a format that cannot be read. Save it as CSV, "
                "Excel (.xlsx), Parquet or JSON Lines."
            )
    from alphacut.tables.formats._csv import CsvSource

    return CsvSource(file, options, wanted)
