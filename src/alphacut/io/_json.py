"""JSON Lines, and JSON lists of records."""

import itertools
import json
import re
from collections.abc import Collection, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa

from alphacut._errors import InputError
from alphacut.io._files import File
from alphacut.io._label_studio import annotation_rows, is_task
from alphacut.io._options import ReadOptions
from alphacut.io._source import MAX_LINE_LENGTH, Batch, PlainNumbers, Source, column_of
from alphacut.preprocessing._cells import fold_header

MAX_JSON_DEPTH = 100
MAX_JSON_LENGTH = 2**30
_BATCH_CELLS = 2**19
_NOT_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[^"\[\]{}]++')
Record = dict[str, Any]


class JsonSource(Source):
    """Records with a column for each key. Nested keys are joined with a dot."""

    def __init__(
        self, file: File, options: ReadOptions, wanted: Collection[str]
    ) -> None:
        super().__init__(file.name)
        self._file, self._encoding = file, file.encoding(options.encoding)
        self._wanted = wanted
        self._listed: list[Any] | None = None
        with file.text(self._encoding) as stream:
            self.unit = "line"
            if stream.read(1000).lstrip().startswith("["):
                self._listed = self._read_list()
                self.unit = "record"
        keys = dict.fromkeys(key for _, record in self._records() for key in record)
        if not keys:
            raise InputError(f"{self.name} is empty.")
        self._keys = list(keys)
        self.set_columns(self._keys)

    def batches(self, numbers: PlainNumbers) -> Iterator[Batch]:
        records, size = self._records(), max(_BATCH_CELLS // len(self._keys), 100)
        while some := list(itertools.islice(records, size)):
            lines = np.array([line for line, _ in some])
            try:
                arrays = [column_of([r.get(k) for _, r in some]) for k in self._keys]
            except UnicodeError as error:
                raise InputError(f"{self.name} holds invalid text: {error}.") from None
            yield Batch(pa.table(arrays, self.columns), lines)

    def _read_list(self) -> list[Any]:
        with self._file.text(self._encoding) as stream:
            text = stream.read(MAX_JSON_LENGTH)
        if len(text) == MAX_JSON_LENGTH:
            raise InputError(
                f"{self.name} is longer than {MAX_JSON_LENGTH:,} characters; save it "
                "as JSON Lines or CSV."
            )
        return self._decode(text, 1)

    def _records(self) -> Iterator[tuple[int, Record]]:
        with self._file.text(self._encoding) as stream:
            listed = enumerate(self._listed or [], 1)
            for line, value in self._lines(stream) if self._listed is None else listed:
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

    def _lines(self, stream: IO[str]) -> Iterator[tuple[int, Any]]:
        for line, text in enumerate(
            iter(lambda: stream.readline(MAX_LINE_LENGTH), ""), 1
        ):
            if len(text) == MAX_LINE_LENGTH:
                raise self.error(line, f"longer than {MAX_LINE_LENGTH:,} characters.")
            if text.strip():
                yield line, self._decode(text, line)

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
