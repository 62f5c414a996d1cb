"""Telling counters, ids and free text from features."""

import functools
import re
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from alphacut._typing import Floats
from alphacut.columns._cells import Coded, Text, matches

SAVED_INDEX = "a saved index"
COUNTER = "a row counter"
ID = "an id"
REPEATED_ID = "an id that several rows share"
FREE_TEXT = "free text"
IMAGES = "paths of images"
EMPTY = "empty"
ALMOST_EMPTY = "empty but for one cell"
CONSTANT = "the same word in every row"

_THINGS = (
    "row|item|case|record|sample|subject|patient|participant|respondent|specimen|"
    "user|customer|task|image|file|serial|obs|observation|instance|accession"
)
_INDEX_NAME = re.compile(r"unnamed \d+( \d+)?|index|level 0|index level \d+")
_ID_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier|mrn)|id .*|({_THINGS}|p|pt|u?subj)id"
)
_THING_NAME = re.compile(
    rf"({_THINGS}) ?(no|nr|num|number|code|name)?|no|nr|idx|key|name|e ?mail"
)
_PERSON_NAME = re.compile(
    r"patient|subject|participant|respondent|name|e ?mail|(pt?|u?subj) ?id|mrn"
)
_MEASURE_NAME = re.compile(
    r"(.* )?([xyzt]\d*|age|year|month|week|day|hour|minute|second|time|dose)s?( .*)?"
)
_TEXT_NAME = re.compile(
    r"(.* )?(text|sentence|review|comment|message|tweet|utterance|query|headline)"
)
_REMARK_NAME = re.compile(
    r"(.* )?(note|remark|reason|reasoning|rationale|explanation|justification)s?"
)
# Three words, or a run in a script that has no spaces.
_PROSE = r"\S+\s+\S+\s+\S+|\S{80}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}"
# With fewer rows, values are all different or consecutive by chance.
_FEWEST_ROWS = 10
_SAMPLE = 2000
_FRACTION = r"^-?\d*[.,]\d*[1-9]\d*$"
_MOST_CODED_LEVELS = 20


@functools.lru_cache(maxsize=1)
def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " nr "))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def names_id(name: str) -> bool:
    """Tell whether a column's name says outright that it holds ids."""
    return bool(_ID_NAME.fullmatch(_words(name)))


def names_id_or_index(name: str) -> bool:
    """Tell whether a name is outright that of an id or a saved index."""
    return names_id(name) or bool(_INDEX_NAME.fullmatch(_words(name)))


def may_name_id(name: str) -> bool:
    """Tell whether a column of this name holds ids if its values all differ."""
    return names_id_or_index(name) or bool(_THING_NAME.fullmatch(_words(name)))


def reason_by_name(name: str, column: Coded) -> str | None:
    """Say why a column with the name of an id is no feature, if it is none."""
    cells = column.distinct
    if not may_name_id(name) or matches(cells[:_SAMPLE], _FRACTION).any():
        return None
    n_rows, n_filled, distinct = len(column.codes), column.n_filled, len(cells)
    if distinct == n_rows or (distinct == n_filled and names_id(name)):
        is_index = (
            _INDEX_NAME.fullmatch(_words(name)) and matches(cells, r"^\d+$").all()
        )
        return SAVED_INDEX if is_index else ID
    if _words(name).startswith("unnamed") and matches(cells, r"^\d+$").all():
        return SAVED_INDEX
    # A store_id with a handful of values is a category.
    many = distinct > _MOST_CODED_LEVELS or distinct > 0.7 * n_filled
    is_person = _PERSON_NAME.match(_words(name))
    if names_id(name):
        return REPEATED_ID if many or is_person or _words(name) == "id" else None
    return REPEATED_ID if many and is_person else None


def is_counter(name: str, values: Floats) -> bool:
    """Tell whether numbers go up by one a row, under a name that is no measure's."""
    return bool(
        len(values) >= _FEWEST_ROWS
        and float(values[1]) - float(values[0]) == 1
        and values[0] % 1 == 0
        and (values[0] in (0, 1) or len(values) >= 3 * _FEWEST_ROWS)
        and (np.diff(values) == 1).all()
        and not _MEASURE_NAME.fullmatch(_words(name))
    )


def is_padded(cells: Text) -> bool:
    """Tell whether some cell is a code such as 007, which a number would alter."""
    return bool(matches(cells.filter(pc.starts_with(cells, "0")), r"^0\d+$").any())


def reason_by_text(name: str, column: Coded) -> str | None:
    """Say why a column of words is no feature, if it is none."""
    n_rows, n_filled, distinct = (
        len(column.codes),
        column.n_filled,
        len(column.distinct),
    )
    if distinct < 3 or distinct <= 0.5 * n_filled:
        return None
    cells = column.sample(_SAMPLE)
    if _TEXT_NAME.fullmatch(_words(name)):
        return FREE_TEXT
    if n_rows < _FEWEST_ROWS:
        return FREE_TEXT if matches(cells, r"(\S+\s+){5}").mean() > 0.5 else None
    if matches(cells, _PROSE).mean() > 0.5:
        return FREE_TEXT
    if distinct == n_rows:
        return ID
    many = distinct > _MOST_CODED_LEVELS and distinct > 0.7 * n_filled
    return REPEATED_ID if many else None


def repeats_sentences(column: Coded) -> bool:
    """Tell whether a column that passes for categories holds many sentences."""
    is_prose = matches(column.sample(_SAMPLE), _PROSE)
    return len(column.distinct) > _MOST_CODED_LEVELS and is_prose.mean() > 0.5


def without_remarks(texts: Mapping[str, Coded]) -> list[str]:
    """Give the columns of text that are no annotator's remarks on a label."""
    names = [
        name
        for name, cells in texts.items()
        if 2 * cells.n_filled > len(cells.codes)
        and not _REMARK_NAME.fullmatch(_words(name))
    ]
    return [name for name in names if "comment" not in _words(name)] or names


def nothing_to_learn(left_out: Mapping[str, str]) -> str:
    """Say that no column is a feature, and what would help."""
    reasons = [f"{name!r} is {why}" for name, why in left_out.items()][:8]
    remedy = "Add columns of numbers or categories"
    if FREE_TEXT in left_out.values():
        remedy = "Name the text to learn from with --text (in Python, mark_items)"
    elif IMAGES in left_out.values():
        remedy = "Name the images with --image (in Python, mark_items)"
    elif COUNTER in left_out.values():
        remedy += ", or keep a counter with --keep (in Python, keep_columns)"
    elif ID in left_out.values():
        remedy += ", or name text with --text and the paths of images with --image"
    return (
        f"There is no column to learn from{': ' * bool(reasons)}{'; '.join(reasons)}. "
        f"{remedy}."
    )
