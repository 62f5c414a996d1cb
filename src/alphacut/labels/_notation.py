"""The text notation for class labels, read a whole column at a time.

A cell's meaning can depend on the others: `cat or dog` is a set only where cat and dog
are classes. So each distinct cell is split into terms, the column's classes are
gathered, and only then is each cell given its degrees.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from alphacut._errors import InputError, RowError, listed
from alphacut._typing import Array, Floats, Ints
from alphacut.labels._names import (
    COLLECTIONS,
    check_class_count,
    check_classes,
    factorize,
    first_row,
    name_array,
    plain,
    unknown_class,
)
from alphacut.labels._terms import Term, split_terms
from alphacut.labels._transforms import sums_to_one, to_degrees
from alphacut.labels._vocabulary import Vocabulary

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


class Cells(NamedTuple):
    """A column as codes into its distinct answers; code -1 is a blank."""

    codes: Ints
    answers: Floats
    confidence: Floats
    classes: Array


def read_cells(
    cells: Any,
    classes: Any = None,
    groups: Mapping[str, Iterable[Any]] | None = None,
    *,
    ordered: bool = False,
    missing: Iterable[str] = (),
    literal: bool = False,
    separator: str | None = None,
) -> Cells:
    """Read a column; the arguments are those of `FuzzyLabels.parse`."""
    codes, values = _drop_blanks(*factorize(cells), missing)
    declared = None if classes is None else check_classes(classes)
    names = None if declared is None else [as_text(name) for name in declared]
    members = {as_text(k): [as_text(n) for n in v] for k, v in (groups or {}).items()}

    known = {*(names or ()), *members}
    cell_terms = _each(lambda v: _terms(v, known, literal, separator), values, codes)
    vocabulary = Vocabulary(cell_terms, names, members, ordered)
    cell_terms = _each(
        lambda terms: [vocabulary.resolve(term, len(terms)) for term in terms],
        cell_terms,
        codes,
    )

    if declared is None:
        declared = _classes_seen(cell_terms, members, values, ordered, len(codes))
    check_class_count(len(values), len(declared))
    position = {as_text(name): index for index, name in enumerate(declared)}
    answers = np.zeros((len(values), len(declared)))
    confidence = _each(
        lambda code: _fill(answers[code], cell_terms[code], position, values[code]),
        range(len(values)),
        codes,
    )
    if (probabilities := answers.max(axis=1) != 1).any():
        answers[probabilities] = to_degrees(answers[probabilities])
    return Cells(codes, answers, np.array(confidence, dtype=np.float64), declared)


def write_cell(degrees: Floats, names: list[str]) -> str:
    """Write one row of degrees."""
    possible = np.flatnonzero(degrees)
    if (degrees[possible] < 1).any():
        return "|".join(f"{names[k]}:{degrees[k]:.12g}" for k in possible)
    if len(possible) == len(names) > 1:
        return "?"
    return "|".join(names[k] for k in possible)


def as_text(name: Any) -> str:
    """Spell a name as a cell would: a column with blanks turns 1 into 1.0."""
    name = plain(name)
    if isinstance(name, float) and name.is_integer():
        name = int(name)
    return str(name).strip()


def _each(
    read: Callable[[Any], Any], distinct: Iterable[Any], codes: Ints
) -> list[Any]:
    """Read each distinct cell, and lay an error on the first row that holds it."""
    results = []
    try:
        for cell in distinct:
            results.append(read(cell))
    except InputError as error:
        raise RowError(first_row(codes, len(results)), str(error)) from None
    return results


def _drop_blanks(
    codes: Ints, values: list[Any], missing: Iterable[str]
) -> tuple[Ints, list[Any]]:
    words = [missing] if isinstance(missing, str | Real) else missing
    blanks = {"", "?", *(as_text(word).casefold() for word in words)}
    kept = np.array([as_text(value).casefold() not in blanks for value in values], bool)
    if kept.all():
        return codes, values
    renumbered = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
    return renumbered[codes], [v for v, keep in zip(values, kept, strict=True) if keep]


def _terms(
    value: Any, known: set[str], literal: bool, separator: str | None
) -> list[Term]:
    if isinstance(value, COLLECTIONS):
        if not len(value):
            raise InputError(
                "the set has no possible class; leave it blank if unknown."
            )
        return [Term(as_text(name), literal=True) for name in value]
    text = as_text(value)
    if literal or text in known or not isinstance(value, str):
        return [Term(text, literal=True)]
    return split_terms(text, known, separator)


def _classes_seen(
    cell_terms: list[list[Term]],
    members: dict[str, list[str]],
    values: list[Any],
    ordered: bool,
    n_rows: int,
) -> Array:
    seen = {name for names in members.values() for name in names} - set(members)
    for terms in cell_terms:
        for term in terms:
            seen.update(() if term.negated else term.names)
    if not seen:
        raise InputError("No row names a class; label some rows, or pass the classes.")
    if len(seen) >= 50 and len(seen) > 0.9 * n_rows:
        raise InputError(
            f"The labels have {len(seen):,} different values in {n_rows:,} rows, like "
            "ids or measurements. Choose another column, read numbers as intervals, or "
            "list the classes."
        )
    if all(_NUMBER.fullmatch(name) for name in seen):
        in_order = sorted(seen, key=lambda name: (float(name), name))
    elif ordered:
        raise InputError(
            f"The order of {listed(sorted(seen))} is unknown; list the classes, "
            "lowest first."
        )
    else:
        in_order = sorted(seen)
    # Cells that held numbers or Booleans give classes of the same type.
    originals = {
        as_text(name): int(name)
        if isinstance(name, float) and name.is_integer()
        else name
        for value in values
        for name in map(plain, value if isinstance(value, COLLECTIONS) else [value])
        if not isinstance(name, str)
    }
    if seen <= set(originals):
        return name_array(originals[name] for name in in_order)
    return name_array(in_order)


def _fill(
    answer: Floats, terms: list[Term], position: dict[str, int], cell: Any
) -> float:
    """Write a cell's degrees or probabilities, and return its confidence."""
    try:
        columns = [[position[name] for name in term.names] for term in terms]
    except KeyError as error:
        raise InputError(unknown_class(error.args[0], position)) from None
    numbers = [1.0 if term.number is None else term.number for term in terms]
    confidence = numbers.pop() if len(terms) == 1 else 1.0
    numbers = numbers or [1.0]

    if any(term.negated for term in terms):
        if not all(term.negated for term in terms) or min(numbers) < 1:
            raise InputError(
                f"{cell!r} mixes '!' with other terms; list the classes that are "
                "possible, or only those that are not."
            )
        answer[:] = 1
        answer[[column for some in columns for column in some]] = 0
        if not answer.any():
            raise InputError(f"{cell!r} leaves no possible class; list more classes.")
    elif max(numbers) == 1:
        for some, degree in zip(columns, numbers, strict=True):
            for column in some:
                answer[column] = max(answer[column], degree)
    elif sums_to_one(sum(numbers), len(numbers)):
        for some, probability in zip(columns, numbers, strict=True):
            for column in some:
                answer[column] += probability / len(some)
    else:
        raise InputError(
            f"{cell!r} holds neither degrees (the largest is {max(numbers):g}, not 1) "
            f"nor probabilities (they sum to {sum(numbers):g}, not 1); make one hold."
        )
    return confidence
