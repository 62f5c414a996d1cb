"""What fuzzy labels and ratings share: a class list, and rows settled for certain."""

from typing import Any, Self

import numpy as np

from alphacut._errors import InputError
from alphacut._typing import Array, Floats, Ints
from alphacut.labels._names import class_positions
from alphacut.labels._rows import LabelRows


class ClassRows(LabelRows):
    """Labels over a fixed list of classes."""

    classes: Array
    ordered: bool
    settled: Ints

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and classes."""
        return len(self.settled), len(self.classes)

    def settle(self, rows: Any, names: Any) -> Self:
        """Return labels in which some rows are known for certain.

        Parameters
        ----------
        rows : array-like
            Positions, or a Boolean mask.
        names : array-like
            Each of those rows' class. A blank leaves its row as it is.
        """
        rows = np.arange(len(self))[np.asarray(rows) if len(rows) else slice(0)]
        positions = class_positions(names, self.classes)
        if len(rows) != len(positions):
            raise InputError(
                f"There are {len(rows)} rows to settle but {len(positions)} names."
            )
        settled = self.settled.copy()
        settled[rows[positions >= 0]] = positions[positions >= 0]
        return self._replace(settled=settled)

    def _with_settled(self, degrees: Floats) -> Floats:
        """Overwrite the settled rows' degrees, in place."""
        rows = np.flatnonzero(self.settled >= 0)
        degrees[rows] = 0
        degrees[rows, self.settled[rows]] = 1
        return degrees
