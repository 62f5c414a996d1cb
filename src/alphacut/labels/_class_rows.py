"""What fuzzy labels and ratings share: a class list, and rows settled for certain."""

from typing import Any, Self

import numpy as np
import pandas as pd

from alphacut._errors import InputError, listed
from alphacut._typing import Array, Floats, Ints
from alphacut.labels._names import class_positions
from alphacut.labels._rows import LabelRows


class ClassRows(LabelRows):
    """Labels over a fixed list of classes."""

    classes: Array
    ordered: bool
    settled: Ints
    # Whether the user gave the classes, and so their order.
    _is_listed = True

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

        Returns
        -------
        FuzzyLabels or Ratings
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

    def _values(self) -> Floats | None:
        """Return the numbers that the classes' names spell, if all do."""
        values = pd.to_numeric(pd.Series(self.classes), errors="coerce")
        return None if values.hasnans else values.to_numpy(np.float64)

    def _check_order(self) -> None:
        """Refuse to take classes as grades in an order that nobody stated."""
        is_known = self._is_listed or self.ordered or self._values() is not None
        if not is_known and len(self.classes) > 2:
            raise InputError(
                f"The order of {listed(self.classes)} is unknown. List the classes, "
                "lowest first, with classes=[...]; for a file, use --order."
            )

    def _with_settled(self, degrees: Floats) -> Floats:
        """Overwrite the settled rows' degrees, in place."""
        rows = np.flatnonzero(self.settled >= 0)
        degrees[rows] = 0
        degrees[rows, self.settled[rows]] = 1
        return degrees
