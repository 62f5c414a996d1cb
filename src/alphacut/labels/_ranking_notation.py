"""Rankings as text: ``a>c=d>b`` lists labels from the best, with ``=`` for a tie."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._limits import MAX_CLASSES, MAX_LABEL_CELLS, check_size
from alphacut._typing import Floats, Ints
from alphacut.labels._distinct import distinct_cells
from alphacut.labels._names import blank_words, cell_error, first_row

_QUOTED_OR_BARE = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*|([^>≻=]*))([>≻=]|\Z)')
_OTHER_SIGNS = ",;|<≺≥≽→\uff1e\uff0c\u3001"
_OTHER_SEPARATORS = re.compile(rf"[{_OTHER_SIGNS}~/(){{}}\s]+")
_NEEDS_QUOTES = re.compile(r'[>≻="]|\A\s|\s\Z|\A\??\Z')


class Mentions(NamedTuple):
    """A column of rankings, with an entry for each name in each distinct cell."""

    # Each row's distinct cell, or -1.
    codes: Ints
    cells: list[Any]
    names: list[str]
    cell: Ints
    name: Ints
    # Rises from the best in each cell, and is equal for a tie.
    place: Ints

    def first_row(self, name: int) -> int:
        """Give the first row that mentions a name."""
        return first_row(self.codes, self.cell[self.name == name].min())

    def repeats(self, keys: Iterable[str]) -> Ints:
        """Give the mentions whose name's key the same cell has had already."""
        key = pd.factorize(np.fromiter(keys, object))[0]
        pairs = self.cell * len(self.names) + key[self.name]
        order = np.argsort(pairs, kind="stable")
        return order[1:][np.diff(pairs[order]) == 0]

    def renamed(self, spellings: Mapping[str, str]) -> Self:
        """Return the mentions with some names spelled otherwise."""
        names = np.array([spellings.get(name, name) for name in self.names], object)
        recode, distinct = pd.factorize(names)
        return self._replace(names=distinct.tolist(), name=recode[self.name])


def split_rankings(cells: Any, missing: object = None) -> Mentions:
    """Find the names in a column of text, or of lists with the best first."""
    codes, cells = distinct_cells(cells)
    blanks = blank_words(missing)
    texts: dict[int, str] = {}
    lists: dict[int, Sequence[Any]] = {}
    for code, cell in enumerate(cells):
        if isinstance(cell, frozenset):
            problem = "is a set, which has no order; use a list, best first."
            raise cell_error(codes, code, cell, problem)
        if isinstance(cell, tuple):
            lists[code] = cell
        elif '"' in (text := str(cell).strip()):
            lists[code] = _unquoted(text)
        elif text.casefold() not in blanks:
            texts[code] = text
    names, cell, place = zip(_split_texts(texts), _split_lists(lists), strict=True)
    encoded = pa.concat_arrays(names).dictionary_encode()
    distinct, name = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    check_size(
        "Rankings", len(distinct), MAX_CLASSES, "labels", "a column of a>b>c cells"
    )
    found = Mentions(
        codes, cells, distinct, np.concatenate(cell), name, np.concatenate(place)
    )
    if "" in distinct:
        code = found.cell[name == distinct.index("")].min()
        problem = "has a sign with no label beside it; write a>b or a=b."
        raise cell_error(codes, code, cells[code], problem)
    return found


def _split_texts(texts: dict[int, str]) -> tuple[Any, Ints, Ints]:
    """Give each name, its cell and its place."""
    cells = pa.array(texts.values(), pa.large_string())
    ties = pc.split_pattern(pc.replace_substring(cells, "≻", ">"), ">")
    names = pc.split_pattern(ties.flatten(), "=")
    tie = names.value_parent_indices().to_numpy()
    owner = np.fromiter(texts, np.int64)[ties.value_parent_indices().to_numpy()]
    return pc.utf8_trim_whitespace(names.flatten()), owner[tie], tie + 1


def _split_lists(lists: dict[int, Sequence[Any]]) -> tuple[Any, Ints, Ints]:
    """Do the same for lists, in which a tie is a collection."""
    owner = np.repeat(np.fromiter(lists, np.int64), list(map(len, lists.values())))
    names = list(itertools.chain.from_iterable(lists.values()))
    tie = np.arange(len(names))
    if set(map(type, names)) - {str}:
        ties = [t if isinstance(t, tuple | frozenset) else (t,) for t in names]
        tie = np.repeat(tie, list(map(len, ties)))
        names = list(map(str, itertools.chain.from_iterable(ties)))
    return pa.array(names, pa.large_string()), owner[tie], tie + 1


def _unquoted(text: str) -> list[tuple[str, ...]]:
    ties: list[tuple[str, ...]] = [()]
    for match in _QUOTED_OR_BARE.finditer(text):
        quoted, bare, sign = match.groups()
        ties[-1] += (bare.strip() if quoted is None else quoted.replace('""', '"'),)
        if not sign:
            break
        ties += [()] * (sign != "=")
    return ties


def place_labels(
    found: Mentions, labels: Sequence[Any] | None
) -> tuple[Floats, Sequence[Any]]:
    """Return the positions of each distinct cell and then of a blank, and labels."""
    if labels is None:
        _refuse_joined_names(found)
        labels = sorted(found.names, key=_natural_order)
    column = {str(label): place for place, label in enumerate(labels)}
    for code, name in enumerate(found.names):
        if name not in column:
            raise RowError(
                found.first_row(code),
                f"{name!r} is not among the labels {listed(labels)}."
                + suggest(name, labels),
            )
    size = len(found.codes) * len(labels)
    check_size("Rankings", size, MAX_LABEL_CELLS, "rows × labels", "fewer rows")
    positions = np.full((len(found.cells) + 1, len(labels)), np.nan)
    columns = np.array([column[name] for name in found.names], np.intp)
    positions[found.cell, columns[found.name]] = found.place
    if np.count_nonzero(positions > 0) < len(found.cell):
        again = found.repeats(found.names)[0]
        code, name = found.cell[again], found.names[found.name[again]]
        problem = f"ranks {name!r} twice; keep one of its places."
        raise cell_error(found.codes, code, found.cells[code], problem)
    if len(labels) < 2:
        raise InputError(
            "The rankings name fewer than two labels; write cells such as a>c>b."
        )
    return positions, labels


def _refuse_joined_names(found: Mentions) -> None:
    """Refuse a name such as `a,b`, which is more likely a ranking with other signs."""
    arrows = (isinstance(c, str) and c.count("->") == c.count(">") for c in found.cells)
    ends = [name.endswith("-") for name in found.names]
    if any(ends) and all(arrows):
        raise RowError(
            found.first_row(ends.index(True)),
            "'->' could be an arrow (then write a>b), or follow a label that ends in "
            "'-' (then list the labels).",
        )
    seen = set(found.names)
    has_company = np.bincount(found.name, np.bincount(found.cell)[found.cell] > 1) > 0
    for code, name in enumerate(found.names):
        parts = [part for part in _OTHER_SEPARATORS.split(name) if part]
        if len(parts) > 1 and (
            seen.issuperset(parts)
            or (re.search(f"[{_OTHER_SIGNS}]", name) and not has_company[code])
        ):
            raise RowError(
                found.first_row(code),
                f"{name!r} could be one label (then list the labels) or several (then "
                "write a>b, best first, or a=b for a tie).",
            )


def told_apart(found: Mentions, keys: list[str]) -> set[str]:
    """Give the names whose key, such as their lower case, a cell ranks twice."""
    if len(set(keys)) == len(keys):
        return set()
    twice = {keys[name] for name in np.unique(found.name[found.repeats(keys)])}
    return {name for name, key in zip(found.names, keys, strict=True) if key in twice}


def refuse_variants(found: Mentions) -> None:
    """Refuse `A` beside `a`, unless a cell shows that they are two labels."""
    keys = [name.casefold() for name in found.names]
    apart = told_apart(found, keys)
    first: dict[str, str] = {}
    for code, name in enumerate(found.names):
        if first.setdefault(keys[code], name) != name and name not in apart:
            raise RowError(
                found.first_row(code),
                f"{name!r} could be {first[keys[code]]!r} (then spell them alike) or "
                "another label (then list the labels).",
            )


def _natural_order(name: str) -> tuple[list[Any], str]:
    """Sort L2 before L10."""
    parts = re.split(r"(\d{1,18})", name)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def write_rankings(positions: Floats, labels: Sequence[object]) -> list[str]:
    """Return the text that `split_rankings` reads back exactly."""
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
