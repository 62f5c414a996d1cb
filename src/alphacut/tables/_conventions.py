"""The decimal mark and the order of dates that a file proves, as it streams past."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from alphacut._errors import InputError
from alphacut._typing import Bools
from alphacut.columns import (
    TWO_WAYS,
    Text,
    as_text,
    bare_numbers,
    is_date,
    marks_shown,
    matches,
    needs_order,
    orders_shown,
)
from alphacut.tables.formats import Batch, Source, is_text


class Convention:
    """What some columns prove, so that no cell's reading depends on its batch.

    Most files prove one convention in their first rows. The whole file is surveyed,
    once, only if a doubtful cell comes before any proof, or if two proofs disagree.

    Attributes
    ----------
    proven : dict
        By column after a survey. Before one, all proofs so far stand under "".
    """

    def __init__(
        self, option: str, source: Source, columns: list[str], stated: str | None
    ) -> None:
        self._option, self._source, self._columns = option, source, columns
        self.proven: dict[str, set[str]] = {"": {stated} if stated else set()}
        self._stated, self._is_surveyed, self._has_read = stated, False, False

    @property
    def are_alike(self) -> bool:
        """Whether no two proofs have disagreed."""
        return len(set().union(*self.proven.values())) < 2

    def see(self, batch: Batch, settled: Mapping[str, str]) -> None:
        """Learn enough to read the batch. `settled` columns come with their proof."""
        if self._is_surveyed:
            return
        found = self.proven[""]
        assumed, self._has_read = "".join(found) * self._has_read, True
        texts = [
            batch.table[name].cast(pa.large_string()).combine_chunks()
            for name in self._textual(batch, settled)
        ]
        cells = pa.chunked_array(texts, pa.large_string()).unique()
        proofs, doubtful = self._evidence(as_text(cells))
        found |= proofs | set(filter(None, settled.values()))
        if len(found) > 1 or (not found and doubtful.any()):
            self._survey(assumed)

    def _survey(self, assumed: str) -> None:
        self._is_surveyed = True
        self.proven = {name: set() for name in self._columns}
        doubts: dict[str, tuple[int, str]] = {}
        for batch in self._source.rows():
            for name in self._textual(batch, {}):
                cells = as_text(batch.table[name])
                proofs, doubtful = self._evidence(cells)
                self.proven[name] |= proofs
                for row in np.flatnonzero(doubtful)[:1]:
                    doubts.setdefault(name, (batch.lines[row], cells[row].as_py()))
        for name, (line, cell) in doubts.items():
            own = self.proven[name]
            final = self._stated if self._stated and len(own) != 1 else "".join(own)
            if assumed and final != assumed:
                raise self._unsettled(name, line, cell)
            if not any(self.proven.values()) and (
                self._option == "dates" or "," in cell
            ):
                self._source.note(
                    f"Nothing in {self._source.name} settles cells such as {cell!r}, "
                    f"so they are read as in training; see --{self._option}."
                )
                break

    def _textual(self, batch: Batch, settled: Mapping[str, str]) -> Iterable[str]:
        return (
            name
            for name in self._columns
            if name not in settled
            and (
                is_text(cells := batch.table[name])
                or pa.types.is_dictionary(cells.type)
            )
        )

    def _evidence(self, cells: Text) -> tuple[set[str], Bools]:
        """Give what the cells prove, and which of them need a convention."""
        if self._option == "dates":
            return orders_shown([cells.filter(is_date(cells))]), needs_order(cells)
        numbers = bare_numbers(cells)
        return marks_shown([numbers]), matches(numbers, TWO_WAYS)

    def _unsettled(self, name: str, line: int, cell: str) -> InputError:
        return self._source.error(
            line,
            f"{cell!r} can be read two ways, and the file has cells of both. Write "
            "them alike"
            + f", or say which holds with --{self._option}" * (not self._stated)
            + ".",
            name,
        )
