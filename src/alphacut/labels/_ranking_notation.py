"""Rankings as text: ``a>c=d>b`` lists labels from the best, with ``=`` for a tie."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._limits import MAX_CLASSES, MAX_LABEL_CELLS, check_size
from alphacut._typing import Floats, Ints
from alphacut.labels._distinct import Unreadable, read_distinct

# The names in a cell and the position of each.
Reading = tuple[Sequence[str], Sequence[int]]

_NAME = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*|([^>≻=]*))([>≻=]|\Z)')
_SPECIAL = re.compile('[≻="]')
_OTHER_SEPARATORS = re.compile(r"[,;|<≺/\s]+")
_NEEDS_QUOTES = re.compile(r'[>≻="]|\A\s|\s\Z|\A\??\Z')


class _Reader:
    """Reads the cells of one column."""

    def __init__(self, missing: Iterable[object]) -> None:
        self.missing = {"", "?", *(str(word).strip().casefold() for word in missing)}

    def read(self, cell: object) -> Reading:
        if isinstance(cell, tuple):
            ties = [t if isinstance(t, tuple | frozenset) else (t,) for t in cell]
            names = [str(name) for tie in ties for name in tie]
            places = [place for place, tie in enumerate(ties, 1) for _ in tie]
        elif isinstance(cell, frozenset):
            raise Unreadable("is a set, which has no order; use a list, best first.")
        else:
            names, places = self.read_text(str(cell).strip())
        if len(set(names)) < len(names):
            twice = next(a for a, b in itertools.pairwise(sorted(names)) if a == b)
            raise Unreadable(f"ranks {twice!r} twice; keep one of its places.")
        return names, places

    def read_text(self, text: str) -> tuple[list[str], Any]:
        places: Sequence[int]
        if text.casefold() in self.missing:
            return [], ()
        if _SPECIAL.search(text):
            names, places = _split_with_ties(text)
        else:
            names = [name.strip() for name in text.split(">")]
            places = range(1, len(names) + 1)
        if "" in names:
            raise Unreadable("has a sign with no label beside it; write a>b or a=b.")
        return names, places


def _split_with_ties(text: str) -> tuple[list[str], list[int]]:
    names, places, place = [], [], 1
    for match in _NAME.finditer(text):
        quoted, bare, sign = match.groups()
        names.append(bare.strip() if quoted is None else quoted.replace('""', '"'))
        places.append(place)
        if not sign:
            break
        place += sign != "="
    return names, places


def read_rankings(
    cells: Any, labels: Sequence[object] | None, missing: Iterable[object]
) -> tuple[Floats, Ints, Sequence[Any]]:
    """Return the distinct cells' positions, each row's place among them, and labels."""
    blank: Reading = ((), ())
    readings, index = read_distinct(cells, _Reader(missing).read, blank)
    names = list(itertools.chain.from_iterable(names for names, _ in readings))
    seen = dict.fromkeys(names)

    def refuse(name: str, problem: str) -> RowError:
        cell = next(i for i, (names, _) in enumerate(readings) if name in names)
        return RowError(int(np.argmax(index == cell)), f"{name!r} {problem}")

    check_size("Rankings", len(seen), MAX_CLASSES, "labels", "a column of a>b>c cells")
    if labels is None:
        for name, problem in _doubts(seen, readings):
            raise refuse(name, problem)
        labels = sorted(seen, key=_natural_order)
    column = {str(label): place for place, label in enumerate(labels)}
    for name in seen:
        if name not in column:
            raise refuse(
                name,
                f"is not among the labels {listed(labels)}.{suggest(name, labels)}",
            )
    if len(labels) < 2:
        raise InputError(
            "The rankings name fewer than two labels; write cells such as a>c>b."
        )
    size = len(index) * len(labels)
    check_size("Rankings", size, MAX_LABEL_CELLS, "rows × labels", "fewer rows")
    positions = np.full((len(readings), len(labels)), np.nan)
    rows = np.repeat(np.arange(len(readings)), [len(names) for names, _ in readings])
    positions[rows, np.fromiter(map(column.__getitem__, names), np.intp)] = np.fromiter(
        itertools.chain.from_iterable(places for _, places in readings), np.float64
    )
    return positions, index, labels


def _doubts(
    seen: dict[str, None], readings: list[Reading]
) -> Iterable[tuple[str, str]]:
    """Yield names that are more likely a slip than a label, with both readings."""
    spellings: dict[str, str] = {}
    for name in seen:
        parts = [part for part in _OTHER_SEPARATORS.split(name) if part]
        if len(parts) > 1 and (
            all(part in seen for part in parts)
            or (
                re.search("[,;|<≺]", name)
                and not any(name in names for names, _ in readings if len(names) > 1)
            )
        ):
            yield (
                name,
                (
                    "could be one label (then list the labels) or several "
                    "(then write a>b, best first, or a=b for a tie)."
                ),
            )
        other = spellings.setdefault(name.casefold(), name)
        if other != name and not any(name in n and other in n for n, _ in readings):
            yield (
                name,
                (
                    f"could be {other!r} (then spell them alike) or another label "
                    "(then list the labels)."
                ),
            )


def _natural_order(name: str) -> tuple[list[Any], str]:
    """Sort L2 before L10."""
    parts = re.split(r"(\d{1,18})", name)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def write_rankings(positions: Floats, labels: Sequence[object]) -> list[str]:
    """Return the text that `read_rankings` reads back exactly."""
    names = [
        '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name
        for name in map(str, labels)
    ]
    order = np.argsort(positions, axis=1, kind="stable")
    places = np.take_along_axis(positions, order, axis=1)
    tied = np.diff(places, axis=1, prepend=0) == 0
    words = np.array(
        [[sign + name for name in names] for sign in ">="] + [[""] * len(names)],
        dtype=object,
    )
    kind = np.where(np.isnan(places), 2, tied)
    return ["".join(row)[1:] or "?" for row in words[kind, order].tolist()]
