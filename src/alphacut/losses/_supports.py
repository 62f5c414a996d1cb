"""Labels narrowed to their candidates, for learners that weigh them many times."""

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.losses._cut_weights import Aggregate, cut_weights


class Supports:
    """Each row's likeliest classes, as many as the vaguest labelled row has."""

    def __init__(self, degrees: Floats) -> None:
        self._blank = degrees.min(axis=1) == 1
        width = np.count_nonzero(degrees[~self._blank], axis=1).max(initial=1)
        self._columns = np.argsort(-degrees, axis=1, kind="stable")[:, :width].copy()
        self._degrees = np.take_along_axis(degrees, self._columns, axis=1)

    def weights(self, class_losses: Floats, rows: Ints, aggregate: Aggregate) -> Floats:
        """Do as `cut_weights` for these rows, without sorting what is ruled out."""
        weights = np.zeros(class_losses.shape, class_losses.dtype)
        places = np.arange(len(rows))[:, None], self._columns[rows]
        weights[places] = cut_weights(
            class_losses[places], self._degrees[rows], aggregate
        )
        if (blank := self._blank[rows]).any():
            losses = class_losses[blank]
            weights[blank] = cut_weights(losses, np.ones_like(losses), aggregate)
        return weights
