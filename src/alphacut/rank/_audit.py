"""What held-out pairwise chances say about each training ranking."""

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.labels import Rankings
from alphacut.losses import nearest_completion
from alphacut.rank._base import positions_of


class Audit:
    """Collects one pair of labels at a time."""

    def __init__(self, rankings: Rankings) -> None:
        self._rankings = rankings
        self._scores = np.zeros(rankings.shape)
        self._percents: dict[tuple[int, int], Ints] = {}

    def add(self, pair: tuple[int, int], chance: Floats) -> None:
        """Take each row's chance that the pair's first label comes first."""
        self._scores[:, pair[0]] += chance
        self._scores[:, pair[1]] += 1 - chance
        # One byte a row and pair, as there may be thousands of pairs.
        self._percents[pair] = np.round(100 * chance).astype(np.uint8)

    def finish(self) -> tuple[Ints, Ints, Floats, Floats]:
        """Return the held-out and the recovered positions, confidence and doubt."""
        held_out = positions_of(self._scores)
        recovered = nearest_completion(self._rankings, held_out)
        contradicted, unsure = np.zeros((2, len(held_out)))
        for (a, b), percent in self._percents.items():
            wrong = (
                np.where(recovered[:, a] < recovered[:, b], 100 - percent, percent)
                / 100
            )
            gap = self._rankings.positions[:, a] - self._rankings.positions[:, b]
            is_given = np.abs(gap) > 0
            contradicted += wrong * is_given
            unsure += wrong * ~is_given
        unsure /= len(self._percents)
        n_given = self._rankings.n_pairs
        doubt = np.where(n_given, contradicted / np.maximum(n_given, 1), unsure)
        return held_out, recovered, 1 - unsure, doubt
