"""Tables whose columns have types already: Parquet files and data frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from alphacut._errors import InputError
from alphacut.columns import BareColumns
from alphacut.tables.formats._files import File
from alphacut.tables.formats._source import Batch, Source, column_of

_BATCH_CELLS = 2**21


class ParquetSource(Source):
    """A Parquet file."""

    def __init__(self, file: File) -> None:
        super().__init__(file.name)
        self._path = file.path
        with self._open() as parquet:
            self.set_columns(parquet.schema_arrow.names)

    def batches(self, bare: BareColumns | None = None) -> Iterator[Batch]:
        done = 0
        with self._open() as parquet:
            size = max(_BATCH_CELLS // max(len(self.columns), 1), 1000)
            for batch in parquet.iter_batches(size):
                table = pa.table(list(map(_flat, batch.columns)), self.columns)
                yield Batch(table, np.arange(done + 1, done + 1 + len(table)))
                done += len(table)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pyarrow.parquet.ParquetFile(
                self._path, buffer_size=2**16, pre_buffer=False
            ) as parquet:
                yield parquet
        except pa.ArrowException as error:
            raise InputError(
                f"{self.name} is not a readable Parquet file: {error}"
            ) from None


class FrameSource(Source):
    """A data frame, whose rows count from 0."""

    def __init__(self, frame: pd.DataFrame, name: str = "The table") -> None:
        super().__init__(name)
        if frame.index.name is not None and frame.index.name not in frame.columns:
            frame = frame.reset_index()
        self.set_columns(frame.columns)
        arrays = [_arrow_column(column) for _, column in frame.items()]
        self._batch = Batch(pa.table(arrays, self.columns), np.arange(len(frame)))

    def batches(self, bare: BareColumns | None = None) -> Iterator[Batch]:
        yield self._batch


def _arrow_column(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype) and isinstance(
        column.cat.categories, pd.IntervalIndex
    ):
        column = column.cat.rename_categories(str)
    if column.dtype == object and any(isinstance(c, np.ndarray) for c in column[:9]):
        with suppress(pa.ArrowException):
            return _flat(pa.array(column))
    if column.dtype == object or isinstance(
        column.dtype, pd.SparseDtype | pd.IntervalDtype
    ):
        return column_of(column.to_numpy(object, na_value=None).tolist())
    return _flat(pa.array(column))


def _flat(column: Any) -> Any:
    """Turn lists, records and other unusual types into text."""
    kind, types = column.type, pa.types
    if types.is_decimal(kind):
        return column.cast(pa.string())
    if types.is_binary(kind) or types.is_large_binary(kind):
        cells = column.to_pylist()
        return pa.array([c and c[:1000].decode(errors="replace") for c in cells], "str")
    if types.is_map(kind):
        return column_of([pairs and dict(pairs) for pairs in column.to_pylist()])
    if hasattr(kind, "value_field") and types.is_floating(kind.value_type):
        # Vectors are too many numbers to write one at a time.
        numbers = column.cast(pa.large_list(pa.large_string()))
        comma, start, end, none = pa.array([", ", "[", "]", ""], pa.large_string())
        joined = pc.binary_join(numbers, comma)
        if joined.null_count == column.null_count:
            return pc.binary_join_element_wise(start, joined, end, none)
    is_usual = (
        types.is_integer,
        types.is_floating,
        types.is_boolean,
        types.is_string,
        types.is_large_string,
        types.is_timestamp,
        types.is_date,
        types.is_duration,
        types.is_dictionary,
    )
    if any(test(kind) for test in is_usual):
        return column
    return column_of(column.to_pylist())
