"""JSON Lines, and JSON lists of records."""

import io
import itertools
import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from alphacut._errors import InputError
from alphacut.io._files import File
from alphacut.io._label_studio import annotation_rows, is_task
from alphacut.io._options import ReadOptions
from alphacut.io._source import Batch, PlainNumbers, Source, column_of
from alphacut.preprocessing._cells import fold_header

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
        with file.binary() as stream, file.decoding(self._encoding):
            text = io.TextIOWrapper(stream, self._encoding)
            if (start := text.read(1000)).lstrip().startswith("["):
                self._listed = self._read_list(start + text.read(MAX_JSON_LENGTH))
                self.unit = "record"
        keys: Record = {}
        for _, record in self._records():
            keys |= record
        if not keys:
            raise InputError(f"{self.name} is empty.")
        self._keys = list(keys)
        self.set_columns(self._keys)

    def batches(self, numbers: PlainNumbers) -> Iterator[Batch]:
        records, size = self._records(), max(_BATCH_CELLS // len(self._keys), 100)
        while some := list(itertools.islice(records, size)):
            lines = np.array([line for line, _ in some])
            rows = (map(record.get, self._keys) for _, record in some)
            try:
                arrays = list(map(column_of, zip(*rows, strict=True)))
            except UnicodeError as error:
                raise InputError(f"{self.name} holds invalid text: {error}.") from None
            yield Batch(pa.table(arrays, self.columns), lines)

    def _read_list(self, text: str) -> list[Any]:
        if len(text) > MAX_JSON_LENGTH:
            raise InputError(
                f"{self.name} is longer than {MAX_JSON_LENGTH:,} characters; save it "
                "as JSON Lines or CSV."
            )
        return self._decode(text, 1)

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
                yield from ((line, row) for row in rows)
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
            return json.loads(text)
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
