"""The errors that bad input raises."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, SupportsInt


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    Attributes
    ----------
    row : int or None
        Where it is: a file's line, or an array's position from 0.
    column : str or None
    option : str or None
        The first option that the remedy names, as a keyword of `read_table`.
    """

    row: Any = None
    column: object = None

    @property
    def option(self) -> str | None:
        named = re.search(r"(?<![\w'-])--([a-z][a-z-]+)", str(self))
        return named[1].replace("-", "_") if named else None


class RowError(InputError):
    """An error in one row, which a reader can restate with its file's line.

    Parameters
    ----------
    row : int
        Position of the row, from 0.
    problem : str
        The value, what is wrong with it, and the remedy.
    column : str, optional
        The column's name.
    """

    def __init__(self, row: SupportsInt, problem: str, column: object = None) -> None:
        super().__init__(row, problem, column)
        self.row = int(row)
        self.problem = problem
        self.column = column

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {str(self.column)!r}"
        return f"Row {self.row}{column}: {self.problem}"


def suggest(name: object, options: Iterable[object]) -> str:
    """Return " Did you mean ...?" for the nearest option, or "" if none is near."""
    spellings = {str(option).casefold(): str(option) for option in options}
    nearest = difflib.get_close_matches(str(name).casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, for a message."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def check_choice(name: str, value: object, options: Iterable[object]) -> None:
    """Refuse a parameter that is not one of its options."""
    options = list(options)
    if value not in options:
        raise InputError(
            f"{name} is {value!r}; choose one of {listed(options, 20)}."
            + suggest(value, options)
        )


def counted(number: SupportsInt, thing: str) -> str:
    """Write a count with its noun."""
    return f"{int(number):,} {thing}{'s' * (int(number) != 1)}"
