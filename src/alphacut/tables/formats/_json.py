"""JSON Lines, lists of records, and the objects that pandas writes."""

import itertools
import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from alphacut._errors import InputError
from alphacut.columns import BareColumns, fold_header
from alphacut.tables._options import ReadOptions
from alphacut.tables.formats._files import File
from alphacut.tables.formats._header import is_wanted
from alphacut.tables.formats._label_studio_tasks import annotation_rows, is_task
from alphacut.tables.formats._source import Batch, Source, column_of

MAX_JSON_DEPTH = 100
MAX_JSON_LENGTH = 2**30
_BATCH_CELLS = 2**18
_NOT_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[^"\[\]{}]++')
Record = dict[str, Any]


class JsonSource(Source):
    """Records with a column for each key. Nested keys are joined with a dot."""

    unit = "line"

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        self._file, self._encoding = file, file.encoding(options.encoding)
        self._wanted = wanted
        self._listed: list[Any] | None = None
        lines = filter(str.strip, file.lines(self._encoding, MAX_JSON_LENGTH))
        first = next(lines, "").strip()
        # JSON Lines have a whole object on each of several lines.
        if first and (first[0] + first[-1] != "{}" or not next(lines, None)):
            self._listed, self.unit = self._read_whole(file), "record"
        keys: Record = {}
        for _, record in self._records():
            keys |= record
        if not keys:
            raise InputError(f"{self.name} is empty.")
        self._keys = list(keys)
        self.set_columns(self._keys)

    def batches(self, bare: BareColumns | None = None) -> Iterator[Batch]:
        records, size = self._records(), max(_BATCH_CELLS // len(self._keys), 100)
        while some := list(itertools.islice(records, size)):
            lines = np.array([line for line, _ in some])
            rows = (map(record.get, self._keys) for _, record in some)
            try:
                arrays = list(map(column_of, zip(*rows, strict=True)))
            except UnicodeError as error:
                raise InputError(f"{self.name} holds invalid text: {error}.") from None
            yield Batch(pa.table(arrays, self.columns), lines)

    def _read_whole(self, file: File) -> list[Any]:
        text = bytearray()
        for block in file.blocks(
            self._encoding, itertools.repeat(2**24), MAX_JSON_LENGTH
        ):
            text += block
            if len(text) > MAX_JSON_LENGTH:
                raise InputError(
                    f"{self.name} is longer than {MAX_JSON_LENGTH >> 30} GiB; save it "
                    "as JSON Lines or CSV."
                )
        value = self._decode(text.decode(), 1)
        return value if isinstance(value, list) else self._records_of(value)

    def _records_of(self, table: Any) -> list[Any]:
        """Read an object as a table in one of pandas' layouts, or else as one row."""
        if not isinstance(table, dict) or not table or is_task(table):
            return [table]
        if "schema" in table and isinstance(table.get("data"), list):
            return table["data"]
        parts = list(table.values())
        try:
            if {"columns", "data"} <= set(table) <= {"columns", "data", "index"}:
                return [
                    dict(zip(table["columns"], r, strict=True)) for r in table["data"]
                ]
            if all(isinstance(part, list) for part in parts):
                return [
                    dict(zip(table, r, strict=True)) for r in zip(*parts, strict=True)
                ]
        except (TypeError, ValueError):
            raise InputError(f"The lists in {self.name} differ in length.") from None
        if not all(isinstance(part, dict) for part in parts):
            return [table]
        inner = list(dict.fromkeys(key for part in parts for key in part))
        if self._likeness_to_header(inner) > self._likeness_to_header(table):
            return [_indexed(key) | row for key, row in table.items()]
        return [
            _indexed(key) | {name: cells.get(key) for name, cells in table.items()}
            for key in inner
        ]

    def _likeness_to_header(self, keys: Collection[str]) -> tuple[bool, bool]:
        has_wanted = any(is_wanted(key, self._wanted) for key in keys)
        return has_wanted, not all(map(str.isdigit, keys))

    def _values(self) -> Iterator[tuple[int, Any]]:
        if self._listed is not None:
            return enumerate(self._listed, 1)
        lines = enumerate(self._file.lines(self._encoding), 1)
        return (
            (line, self._decode(text, line)) for line, text in lines if text.strip()
        )

    def _records(self) -> Iterator[tuple[int, Record]]:
        for line, value in self._values():
            if not isinstance(value, dict):
                raise self.error(line, "expected an object, with a key per column.")
            if is_task(value):
                try:
                    rows = annotation_rows(value, self.questions)
                except (AttributeError, KeyError, TypeError):
                    raise self.error(line, "not a Label Studio task.") from None
                yield from ((line, self._flatten(row)) for row in rows)
            else:
                yield line, self._flatten(value)

    def _decode(self, text: str, line: int) -> Any:
        if text.count("[") + text.count("{") > MAX_JSON_DEPTH:
            brackets = np.frombuffer(_NOT_BRACKETS.sub("", text).encode(), np.uint8)
            steps = np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1)
            if steps.cumsum().max(initial=0) > MAX_JSON_DEPTH:
                problem = f"the JSON is nested more than {MAX_JSON_DEPTH} levels deep."
                raise self.error(line, problem)
        try:
            return json.loads(text.rstrip())
        except ValueError as error:
            raise self.error(
                line + getattr(error, "lineno", 1) - 1,
                f"not valid JSON ({getattr(error, 'msg', error)}). Give a list of "
                "objects, or one object a line.",
            ) from None

    def _flatten(self, record: Record, prefix: str = "") -> Record:
        if not prefix and dict not in map(type, record.values()):
            return record
        flat = {}
        for key, value in record.items():
            # A label may be an object itself: degrees by class, or several ticks.
            if (
                isinstance(value, dict)
                and "choices" not in value
                and fold_header(prefix + key) not in self._wanted
            ):
                flat.update(self._flatten(value, f"{prefix}{key}."))
            else:
                flat[prefix + key] = value
        return flat


def _indexed(key: str) -> Record:
    """Start a row with its key: an id, unless it only counts the rows."""
    return {} if key.isdigit() else {"index": key}
