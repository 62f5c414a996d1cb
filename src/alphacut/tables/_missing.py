"""Which of the user's words for no value hold in which feature."""

from collections.abc import Iterable

import numpy as np

from alphacut._errors import listed
from alphacut._typing import Floats
from alphacut.columns import ColumnReader, as_number, fold
from alphacut.tables._sheet import Sheet


def used_words(sheet: Sheet, columns: Iterable[str]) -> set[str]:
    """Give those of the words that occur in some of the columns."""
    return {
        word
        for word in [*sheet.hints.missing, *sheet.hints.not_missing]
        for name in columns
        if _occurs(word, sheet, name)
    }


def feature_words(sheet: Sheet, names: list[str], of_labels: set[str]) -> list[str]:
    """Give the words for the features, and note what they change.

    A word that the labels use was given for them. It holds in a feature, as NAME=WORD,
    only where it can be no value: `refused` among numbers, or -999 among ages.
    """
    words = [word for word in sheet.hints.missing if word not in of_labels]
    for word in sheet.hints.missing:
        column, _, own = word.partition("=")
        if column in names:
            holders, word = [column] * _occurs(own, sheet, column), own
        else:
            holders = [name for name in names if _occurs(word, sheet, name)]
        blanked = holders
        if word in of_labels and column not in names:
            blanked = [name for name in holders if _is_no_value(word, sheet, name)]
            # The parser has blanked the word among bare numbers already.
            bare = [n for n in names if isinstance(sheet.columns[n], np.ndarray)]
            bare *= word.lower() in sheet.blank_words
            words += [f"{name}={word}" for name in blanked + bare]
        if blanked:
            sheet.source.note(
                f"--missing also blanks {word!r} in the features {listed(blanked)}."
            )
        if kept := [name for name in holders if name not in blanked]:
            sheet.source.note(
                f"{word!r} is missing in the labels, and stays a value in "
                f"{listed(kept)}; --missing {f'{kept[0]}={word}'!r} would blank it."
            )
    return words


def _occurs(word: str, sheet: Sheet, name: str) -> bool:
    if isinstance(sheet.columns[name], np.ndarray):
        return as_number(word) in sheet.columns[name]
    return fold(word) in map(fold, sheet.coded(name).distinct.to_pylist())


def _is_no_value(word: str, sheet: Sheet, name: str) -> bool:
    code = as_number(word)
    if np.isnan(code):
        reader = ColumnReader({name: sheet.coded(name)}, sheet.hints)
        return reader.spelling(name).kind != "category"
    others = _numbers(sheet, name)
    others = others[np.isfinite(others) & (others != code)]
    if code == 0 or len(np.unique(others)) < 2:
        return bool(code != 0 and abs(code) >= 9)
    low, high = others.min(), others.max()
    reach = (high - low) / 2
    return bool(code < 0 <= low or not low - reach - 1 <= code <= high + reach + 1)


def _numbers(sheet: Sheet, name: str) -> Floats:
    if isinstance(sheet.columns[name], np.ndarray):
        return sheet.columns[name]
    return np.array([*map(as_number, sheet.coded(name).distinct.to_pylist())])
