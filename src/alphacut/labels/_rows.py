"""What every kind of label shares: immutable rows that scikit-learn can split."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from alphacut._typing import Array, Ints


class LabelRows(ABC):
    """One label a row, with enough of the array protocol for splitters."""

    ndim = 2

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The shape of `np.asarray(labels)`."""

    @abstractmethod
    def _take(self, rows: Ints) -> Self:
        """Return the labels at these valid, non-negative positions."""

    @abstractmethod
    def _as_array(self) -> Array:
        """Return all that the labels say, as one array."""

    def _freeze(self, **fields: Any) -> Self:
        """Set fields for good. Arrays become read-only, so they must be our own."""
        for value in fields.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(fields)
        return self

    def _replace(self, **fields: Any) -> Self:
        """Return a copy with other fields, which are not validated again."""
        return object.__new__(type(self))._freeze(**{**vars(self), **fields})

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._freeze(**fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} are immutable; build new ones.")

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple):
            key, *columns = key
            if not all(part is ... or part == slice(None) for part in columns):
                raise IndexError("Labels are indexed by row; use np.asarray for more.")
        if isinstance(key, int | np.integer):
            return self._take(np.array([range(len(self))[key]]))
        if not isinstance(key, slice):
            key = np.asarray(key) if len(key) else slice(0)
        return self._take(np.arange(len(self))[key])

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> Array:
        return np.array(self._as_array(), dtype=dtype, copy=copy)

    def _preview(self, summary: str) -> str:
        """Return a repr: the summary, then the first rows in the notation."""
        first = self[:5].to_text()  # type: ignore[attr-defined]
        cells = ", ".join([*first, "..."] if len(self) > 5 else first)
        return f"{type(self).__name__}({summary}: {cells})"
