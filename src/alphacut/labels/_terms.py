"""One cell of the class notation, split into terms such as `!cat` and `dog:0.4`."""

import re
from collections.abc import Container
from typing import NamedTuple

from alphacut._errors import InputError

AS_NAMES = "take the cells as names (literal=True, --literal) or list the classes"

# Leading zeros mark a code or a time, as in GO:0000001 and 12:05.
_NUMBERED = re.compile(
    r"(?P<name>.*\S)\s*:\s*"
    r"(?P<number>-?(?:(?:0|[1-9]\d*)(?:[.,]\d+)?|\.\d+)(?:[eE]-\d+)?)\s*(?P<percent>%?)",
    re.ASCII | re.DOTALL,
)


class Term(NamedTuple):
    """One alternative of a cell."""

    name: str
    number: float | None = None
    negated: bool = False
    literal: bool = False
    # The text, if the number is whole and may be part of a name, as in 12:30.
    as_name: str | None = None
    # The classes that the term stands for, once the column is known.
    names: tuple[str, ...] = ()


def split_terms(cell: str, known: Container[str], separator: str | None) -> list[Term]:
    """Split a cell at `|`. Parts that are `known` names are not looked into."""
    parts = (cell.replace(separator, "|") if separator else cell).split("|")
    terms = [_term(part.strip(), cell, known) for part in parts]
    # In cat:3|dog:1 the 3 is a degree too, though 12:30|12:45 holds names.
    if len(terms) > 1 and any(t.number is not None and t.number <= 1 for t in terms):
        terms = [term._replace(as_name=None) for term in terms]
    for term in terms:
        if term.number is not None and not term.as_name and not 0 <= term.number <= 1:
            raise InputError(
                f"{cell!r} gives {term.name!r} the degree {term.number:g}; use a "
                f"number in [0, 1], or {AS_NAMES}."
            )
    return terms


def _term(part: str, cell: str, known: Container[str]) -> Term:
    is_name = part in known or part.rpartition(":")[0] in known
    negated = part.startswith("!") and not is_name
    name = part[1:].strip() if negated else part
    if name in ("", "?"):
        raise InputError(
            f"{cell!r} has a part with no name; complete it, or {AS_NAMES}."
        )
    match = _NUMBERED.fullmatch(name)
    if name in known or not match:
        return Term(name, negated=negated)
    number = float(match["number"].replace(",", ".")) / (100 if match["percent"] else 1)
    whole = match["number"].isdigit() and not match["percent"]
    return Term(match["name"], number, negated, as_name=name if whole else None)
