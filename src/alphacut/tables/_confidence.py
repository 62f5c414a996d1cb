"""Confidences on a 0-1, percent or stated scale."""

import re

import numpy as np

from alphacut._errors import InputError
from alphacut._typing import Floats
from alphacut.columns import matches
from alphacut.tables._sheet import Sheet

_SCALE = re.compile(r"(\d{1,6})\s*(?:-|–|\.\.|to)\s*([1-9]\d{0,5})")


def read_confidence(sheet: Sheet, column: str, scale: str | None) -> Floats:
    """Give a column as shares of its scale's top, with NaN for a blank."""
    values = sheet.numbers(column)
    given = values[~np.isnan(values)]
    if not len(given):
        return values
    # A percent sign has been read already.
    if has_signs := matches(sheet.text(column), "%").any():
        low, high, values = 0, 100, values * 100
    elif scale is not None:
        low, high = _ends(scale)
    elif (given <= 1).mean() > 0.5 and _has_fractions_or_few_above(given):
        low, high = 0, 1
    elif (given > 10).mean() >= 0.5:
        low, high = 0, 100
    else:
        row = int(np.argmax(values > 1))
        raise sheet.error(
            row,
            f"the confidence {values[row]:g} is on no scale that can be told. State "
            "it, as in --confidence-scale 1-5.",
            column,
        )
    outside = (values < low) | (values > high)
    if high == 100 and not has_signs:
        outside |= (values > 0) & (values < 1)
    for row in np.flatnonzero(outside)[:1]:
        raise sheet.error(
            row,
            f"the confidence {values[row]:g} is outside the scale {low}-{high}. "
            "Correct it, or state another scale with --confidence-scale.",
            column,
        )
    return values / high


def _has_fractions_or_few_above(values: Floats) -> bool:
    return bool((values % 1).any() or (values > 1).mean() < 0.05)


def _ends(scale: str) -> tuple[int, int]:
    text = str(scale).strip().lower()
    if text in ("percent", "%"):
        return 0, 100
    match = _SCALE.fullmatch(text)
    if not match or int(match[1]) >= int(match[2]):
        raise InputError(f"--confidence-scale is {scale!r}; write 0-1, percent or 1-5.")
    return int(match[1]), int(match[2])
