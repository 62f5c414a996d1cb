"""Cells of the class notation, split into terms such as `!cat` and `dog:0.4`.

Soft labels never repeat, but their terms do once the numbers are taken off. So Arrow
splits all the cells at once, and Python looks only at the few distinct terms.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._typing import Bools, Floats, Ints
from alphacut.labels._names import members_of, spelled

AS_NAMES = "take the cells as names (literal=True, --literal) or list the classes"

# Leading zeros mark a code or a time, as in GO:0000001 and 12:05.
_NUMBER = r"^-?((0|[1-9]\d*)(\.\d*|,\d+)?|\.\d+)([eE][-+]\d+)?\s*%?$"


class Term(NamedTuple):
    """One alternative of a cell, without its number."""

    name: str
    negated: bool
    literal: bool
    numbered: bool
    # Whether it is its cell's only term.
    alone: bool
    # The text, if the number is whole and may be part of a name, as in 12:30.
    as_name: str | None


class Terms(NamedTuple):
    """The distinct terms, and arrays with an entry for each use of one, in order."""

    distinct: list[Term]
    code: Ints
    cell: Ints
    # NaN where there is none.
    number: Floats
    # An Arrow array of the terms as written.
    text: Any

    def first_cell(self, code: int) -> int:
        """Give the first cell that uses a distinct term."""
        return int(self.cell[np.argmax(self.code == code)])


def split_terms(
    cells: list[Any], known: Collection[str], literal: bool, separator: str | None
) -> Terms:
    """Split cells at `|`. Members of lists and `known` names are not looked into."""
    parts, cell, is_literal = _parts(cells, known, literal, separator)
    stems, tails, has_colon = _at_last_colon(parts)
    numbered = (
        has_colon & ~is_literal & _bools(pc.match_substring_regex(tails, _NUMBER))
    )
    numbered &= ~_is_in(parts, known) & ~_is_in(stems, {"", "!"}.difference(known))
    excluded = _is_in(parts, (sign + name for name in known for sign in ("!", "! ")))
    numbered &= ~excluded | _is_in(stems, known)
    number = _numbers(pc.if_else(numbered, tails, None))
    alone = np.bincount(cell)[cell] == 1
    # In cat:3|dog:1 the 3 is a degree too, though 12:30|12:45 holds names.
    among_degrees = ~alone & (np.bincount(cell, number <= 1) > 0)[cell]
    whole = numbered & _bools(pc.ascii_is_decimal(tails)) & ~among_degrees

    encoded = pc.if_else(numbered & ~whole, stems, parts).dictionary_encode()
    flags = np.packbits([is_literal, numbered, whole, alone], 0, "little")[0]
    code, keys = pd.factorize(encoded.indices.to_numpy().astype(np.int64) << 4 | flags)
    texts = encoded.dictionary.to_pylist()
    distinct = [
        _term(texts[key >> 4], known, *(bool(key & bit) for bit in (1, 2, 4, 8)))
        for key in keys.tolist()
    ]
    return Terms(distinct, code, cell, number, parts)


def _parts(
    cells: list[Any], known: Collection[str], literal: bool, separator: str | None
) -> tuple[Any, Ints, Bools]:
    """Give each part of each cell, its cell, and whether it is a name as it stands."""
    members, cell = members_of(cells)
    texts = pa.array(list(map(spelled, members)), pa.large_string())
    is_text = np.array([isinstance(value, str) for value in cells], bool)
    is_literal = ~is_text[cell] | _is_in(texts, known) | literal
    notation = pc.if_else(is_literal, "", texts)
    if separator:
        notation = pc.replace_substring(notation, separator, "|")
    split = pc.split_pattern(notation, "|")
    member = split.value_parent_indices().to_numpy()
    parts = pc.utf8_trim_whitespace(split.flatten())
    parts = pc.replace_with_mask(parts, is_literal[member], texts.filter(is_literal))
    return parts, cell[member], is_literal[member]


def _at_last_colon(parts: Any) -> tuple[Any, Any, Bools]:
    split = pc.split_pattern(parts, ":", max_splits=1, reverse=True)
    ends, sides = split.offsets.to_numpy(), pc.utf8_trim_whitespace(split.flatten())
    return sides.take(ends[:-1]), sides.take(ends[1:] - 1), np.diff(ends) == 2


def _numbers(texts: Any) -> Floats:
    digits = pc.replace_substring(pc.ascii_rtrim(texts, "% \t\n\f\r"), ",", ".")
    values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(_bools(pc.ends_with(texts, "%")), values / 100, values)


def _term(
    text: str,
    known: Collection[str],
    literal: bool,
    numbered: bool,
    whole: bool,
    alone: bool,
) -> Term:
    stem = text.rpartition(":")[0].strip() if whole else text
    negated = text.startswith("!") and not literal and stem not in known
    if negated:
        text, stem = text[1:].strip(), stem[1:].strip()
    return Term(stem, negated, literal, numbered, alone, text if whole else None)


def _is_in(texts: Any, names: Iterable[str]) -> Bools:
    if not (names := list(names)):
        return np.zeros(len(texts), bool)
    return _bools(pc.is_in(texts, pa.array(names, texts.type)))


def _bools(mask: Any) -> Bools:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)
