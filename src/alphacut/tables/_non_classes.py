"""Refusing ids, measurements and dates as classes, before anything large is built."""

import pyarrow.compute as pc

from alphacut._errors import InputError, RowError
from alphacut._limits import MAX_CLASSES
from alphacut._typing import Ints
from alphacut.columns import Text, matches
from alphacut.labels import first_row

_NUMBER = r"^[+-]?\d+([.,]\d+)?([eE][+-]\d+)?$"
_DATE = (
    r"^\d{4}-\d\d-\d\d( 00:00:00)?$|"
    r"^\d\d?[-.] ?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)$"
)
_OTHER_COLUMN = "Choose another column, or read numbers with --interval"


def check_name_count(distinct: Text) -> None:
    """Refuse far too many names by a rough count in the first cells, which is quick."""
    terms = pc.list_flatten(
        pc.split_pattern_regex(distinct[: 5 * MAX_CLASSES], r"[|;]|, ")
    )
    names = pc.replace_substring_regex(terms, r":\s*(1|[01]?[.,]\d\S*)$", "")
    # A name may be counted in several forms, as in cat, !cat and ["cat".
    if len(names.unique()) > 4 * MAX_CLASSES:
        raise InputError(
            f"The labels have {len(distinct):,} different values, like ids or "
            f"measurements; the limit is {MAX_CLASSES:,} classes. {_OTHER_COLUMN}."
        )


def refuse_non_classes(distinct: Text, codes: Ints, literal: bool) -> None:
    """Judge a column, given as its distinct cells and each row's code."""
    bare = ~matches(distinct, r"[|!\[{]|:\s*[01]?[.,]\d")
    n_names, n_rows = int(bare.sum()), int((codes >= 0).sum())
    numeric = matches(distinct, _NUMBER)
    mostly_numbers = numeric.sum() > 0.8 * len(distinct)
    like_ids = n_names >= 20 and n_names > 0.9 * n_rows
    if like_ids or (mostly_numbers and n_names > max(200, 0.1 * n_rows)):
        raise InputError(
            f"The labels have {n_names:,} different values in {n_rows:,} rows, like "
            f"ids or measurements. {_OTHER_COLUMN}, or list the classes with --classes."
        )
    if literal:
        return
    for wrong, problem in [
        (
            numeric & matches(distinct, r"[.,]\d*[1-9]|[eE]-") & mostly_numbers,
            "looks like a measurement or a probability, not a class. Read a "
            "measurement with --interval, the probability of the second of two "
            "classes with --degrees, and such class names with --literal.",
        ),
        (
            matches(distinct, _DATE) & numeric.any(),
            "is a date among grades. Spreadsheets turn 2-3 into one; type 2..3.",
        ),
    ]:
        if wrong.any():
            code = int(wrong.argmax())
            cell = distinct[code].as_py()
            raise RowError(first_row(codes, code), f"{cell!r} {problem}")
