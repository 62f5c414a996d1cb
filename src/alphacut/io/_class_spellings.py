"""Giving each class one spelling, wherever its name stands in a cell."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from alphacut._errors import RowError, listed
from alphacut._typing import Ints
from alphacut.io._options import ReadOptions
from alphacut.labels._names import first_row
from alphacut.preprocessing._cells import fold, is_slip, variant_spellings, whole_number

# Notation, names taken literally, or a blank.
Cell = str | tuple[str, ...] | None

_DEGREE = re.compile(r"\s*[\d.,]+(?:[eE]-\d+)?\s*%?")
_JOINTS = re.compile(
    r"(?i)(^not\s+|,?\s+or\s+|\s*(?:\.\.|[<>]=?|[≤≥,;/–-]|\sto\s)\s*|\+$|\?$)"
)


@dataclass
class Speller:
    """Spells a name as it is declared, or else as most rows do."""

    options: ReadOptions
    declared: set[str]
    # Filled by `respell`: rows by final name, and the new spelling of each other one.
    counts: Counter[str] = field(default_factory=Counter)
    changed: dict[str, str] = field(default_factory=dict)

    def respell(self, cells: list[Cell], codes: Ints) -> list[Cell]:
        """Respell a column's distinct cells; `codes` gives each row's."""
        rows = np.bincount(codes + 1, minlength=len(cells) + 1)[1:].tolist()
        counts: Counter[str] = Counter()
        first: dict[str, int] = {}
        for code, cell in enumerate(cells):
            for name in map(self._name, self._terms(cell)):
                counts[name] += rows[code]
                first.setdefault(name, code)
        usual = {name: name for name in counts}
        declared = Counter(map(fold, self.declared))
        for names in variant_spellings(counts):
            if fold(names[0]) not in declared:
                usual |= self._merged(names, counts, first_row(codes, first[names[1]]))
        only = {fold(name): name for name in self.declared if declared[fold(name)] == 1}
        for name in counts.keys() - self.declared:
            new = only.get(fold(name), usual[name])
            if self.options.case != "keep" or whole_number(name) == new:
                usual[name] = new
        if not self.options.literal and self.options.case != "keep":
            known = {*usual.values(), *self.declared}
            by_key = {fold(name): name for name in known}
            for name in counts.keys() - self.declared:
                usual[name] = _respell_parts(usual[name], known, by_key)
        for name, count in counts.items():
            self.counts[usual[name]] += count
        self.changed = {name: new for name, new in usual.items() if name != new}
        return list(map(self._respelled, cells)) if self.changed else cells

    def _merged(
        self, names: list[str], counts: Counter[str], row: int
    ) -> dict[str, str]:
        commonest, merged = names[0], {}
        for name in names[1:]:
            if whole_number(name) == whole_number(commonest):
                merged[name] = merged[commonest] = whole_number(name)
            elif self.options.case == "keep":
                continue
            elif self.options.case == "merge" or is_slip(name, commonest, counts):
                merged[name] = commonest
            else:
                raise RowError(
                    row,
                    f"{listed(names)} differ only in case or form, and are too common "
                    "for slips. Use --case merge to make them one class, or --case "
                    "keep to keep them apart.",
                )
        return merged

    def _terms(self, cell: Cell) -> Iterable[str]:
        if cell is None or isinstance(cell, tuple):
            return cell or ()
        if self.options.literal or cell in self.declared:
            return [cell]
        return cell.replace(self.options.separator or "|", "|").split("|")

    def _name(self, term: str) -> str:
        if self.options.literal or term in self.declared:
            return term
        name = term.strip().removeprefix("!")
        stem, colon, number = name.rpartition(":")
        return (stem if colon and _DEGREE.fullmatch(number) else name).strip()

    def _respelled(self, cell: Cell) -> Cell:
        terms = [
            term.replace(name, self.changed.get(name, name), 1)
            for term in self._terms(cell)
            for name in [self._name(term)]
        ]
        return tuple(terms) if isinstance(cell, tuple) else cell and "|".join(terms)


def _respell_parts(name: str, known: set[str], by_key: dict[str, str]) -> str:
    """Make `Cat or Dog` and `>=Mild` spell their classes as the column does."""
    parts = _JOINTS.split(name) if len(name) < 200 else [name]
    if len(parts) > 1 and all(fold(part) in by_key for part in parts[::2] if part):
        parts[::2] = [p if p in known else by_key.get(fold(p), p) for p in parts[::2]]
    return "".join(parts)
