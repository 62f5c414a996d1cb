"""Giving each class one spelling, wherever its name stands in a cell."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from alphacut._errors import RowError, listed
from alphacut._typing import Ints
from alphacut.columns import fold, is_slip, variant_spellings, whole_number
from alphacut.labels import first_row, split_terms
from alphacut.tables._options import ReadOptions

# Notation, names taken literally, or a blank.
Cell = str | tuple[str, ...] | None

_JOINTS = re.compile(
    r"(?i)(^not\s+|,?\s+or\s+|\s*(?:\.\.|[<>]=?|[≤≥,;/–-]|\sto\s)\s*|\+$|\?$)"
)


@dataclass
class Speller:
    """Spells a name as it is declared, or else as most rows do."""

    options: ReadOptions
    declared: set[str]
    # Filled by `choose`: rows by final name, and the new spelling of each other one.
    counts: Counter[str] = field(default_factory=Counter)
    changed: dict[str, str] = field(default_factory=dict)

    def respell(self, cells: list[Cell], codes: Ints) -> list[Cell]:
        """Respell a column's distinct cells; `codes` gives each row's."""
        options = self.options
        terms = split_terms(
            [cell or () for cell in cells],
            self.declared,
            options.literal,
            options.separator,
        )
        names = [term.name for term in terms.distinct]
        self.choose(names, terms.code, terms.cell, codes, parts=not options.literal)
        is_changed = np.array([name in self.changed for name in names], bool)
        uses = np.isin(terms.cell, terms.cell[is_changed[terms.code]])
        texts = defaultdict(list)
        for cell, code, text in zip(
            terms.cell[uses].tolist(),
            terms.code[uses].tolist(),
            terms.text.filter(uses).to_pylist(),
            strict=True,
        ):
            name = names[code]
            texts[cell].append(text.replace(name, self.changed.get(name, name), 1))
        cells = cells.copy()
        for cell, parts in texts.items():
            cells[cell] = (
                tuple(parts) if isinstance(cells[cell], tuple) else "|".join(parts)
            )
        return cells

    def choose(
        self, names: list[str], name: Ints, cell: Ints, codes: Ints, parts: bool = False
    ) -> None:
        """Choose the spellings, given each use of a name and each row's cell.

        With `parts`, a name such as `Cat or Dog` may hold others.
        """
        rows = np.bincount(codes + 1)[cell + 1]
        counts: Counter[str] = Counter()
        for text, count in zip(names, np.bincount(name, rows).tolist(), strict=True):
            counts[text] += int(count)
        usual = {name: name for name in counts}
        declared = Counter(map(fold, self.declared))
        for variants in variant_spellings(counts):
            if fold(variants[0]) not in declared:
                row = first_row(codes, cell[first_row(name, names.index(variants[1]))])
                usual |= self._merged(variants, counts, row)
        only = {fold(name): name for name in self.declared if declared[fold(name)] == 1}
        for text in counts.keys() - self.declared:
            new = only.get(fold(text), usual[text])
            if self.options.case != "keep" or whole_number(text) == new:
                usual[text] = new
        if parts and self.options.case != "keep":
            known = {*usual.values(), *self.declared}
            by_key = {fold(text): text for text in known}
            for text in counts.keys() - self.declared:
                usual[text] = _respell_parts(usual[text], known, by_key)
        for text, count in counts.items():
            self.counts[usual[text]] += count
        self.changed = {text: new for text, new in usual.items() if text != new}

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


def _respell_parts(name: str, known: set[str], by_key: dict[str, str]) -> str:
    """Make `Cat or Dog` and `>=Mild` spell their classes as the column does."""
    parts = _JOINTS.split(name) if len(name) < 200 else [name]
    if len(parts) > 1 and all(fold(part) in by_key for part in parts[::2] if part):
        parts[::2] = [p if p in known else by_key.get(fold(p), p) for p in parts[::2]]
    return "".join(parts)
