"""Checked access to what a model file holds.

A file may come from a stranger and kernels have no bounds checks, so every value is
asked for with the type, shape and range that it must have.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from alphacut._errors import InputError
from alphacut._typing import Array

State = dict[str, Any]


class Stored:
    """One object of a model file: nested JSON values and arrays, by name."""

    def __init__(self, values: object, path: str = "") -> None:
        self._path = path
        self._values: Mapping[str, Any] = values if isinstance(values, dict) else {}
        self.require(isinstance(values, dict), "is not an object")

    def require(self, condition: object, problem: str) -> None:
        """Refuse the file unless the condition holds."""
        if not condition:
            where = self._path.rstrip("/") or "it"
            raise InputError(f"The model file is damaged: {where} {problem}.")

    def has(self, name: str) -> bool:
        """Tell whether an optional value is present."""
        return self._values.get(name) is not None

    def value(self, name: str, kind: type | tuple[type, ...]) -> Any:
        """Return a JSON value of the given type."""
        value = self._values.get(name)
        self.require(isinstance(value, kind), f"has no valid {name!r}")
        return value

    def integer(self, name: str, low: float = 0, high: float = 2**62) -> int:
        """Return an integer in [low, high]."""
        value: int = self.value(name, int)
        self.require(low <= value <= high, f"has {name!r} out of range")
        return value

    def number(
        self, name: str, low: float = -math.inf, high: float = math.inf
    ) -> float:
        """Return a finite number in [low, high]."""
        value = self.value(name, (int, float))
        valid = abs(value) < 1e308 and low <= value <= high
        self.require(valid, f"has {name!r} out of range")
        return float(value)

    def text(self, name: str, options: Sequence[str] | None = None) -> str:
        """Return a string, which must be one of `options` if they are given."""
        value: str = self.value(name, str)
        self.require(options is None or value in options, f"has an unknown {name!r}")
        return value

    def array(
        self,
        name: str,
        dtype: DTypeLike,
        shape: Sequence[int | None],
        *,
        low: float | None = None,
        high: float | None = None,
        finite: bool = True,
    ) -> Array:
        """Return a writable C-ordered array; None in `shape` allows any length."""
        array = self.value(name, np.ndarray)
        self.require(array.dtype == dtype, f"has {name!r} of type {array.dtype}")
        self.require(
            array.ndim == len(shape)
            and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True)),
            f"has {name!r} of shape {array.shape}",
        )
        if array.size:
            least, most = array.min(), array.max()
            self.require(
                (not finite or np.isfinite([least, most]).all())
                and (low is None or least >= low)
                and (high is None or most <= high),
                f"has {name!r} out of range",
            )
        return np.require(array, requirements=["C", "W", "A"])

    def part(self, name: str) -> "Stored":
        """Return a nested object."""
        return Stored(self.value(name, dict), f"{self._path}{name}/")

    def parts(self, name: str) -> list["Stored"]:
        """Return a list of nested objects."""
        return [
            Stored(values, f"{self._path}{name}/{index}/")
            for index, values in enumerate(self.value(name, list))
        ]
