"""Checks of numeric parameters."""

import math
from numbers import Integral, Real

from alphacut._errors import InputError


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse a parameter that is not a whole number from `least` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}; use a whole number, {least} or more.")


def check_positive(name: str, value: object, or_zero: bool = False) -> None:
    """Refuse a parameter that is not a finite number above 0."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (0 < number < math.inf or (or_zero and number == 0)):
        wanted = "0 or more" if or_zero else "above 0"
        raise InputError(f"{name} is {value!r}; use a number {wanted}.")


def check_share(name: str, value: object) -> None:
    """Refuse a parameter that is not a number in [0, 1]."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} is {value!r}; use a number from 0 to 1.")
