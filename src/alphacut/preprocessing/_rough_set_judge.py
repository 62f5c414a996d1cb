"""Whether a subset of the columns predicts the labels as well as all of them do."""

from dataclasses import dataclass

import numpy as np

from alphacut._typing import Bools, Floats, Ints
from alphacut.engines import NeighborSearch, sum_over
from alphacut.preprocessing._rough_set_blocks import Blocks, encode

_MOST_LEVELS = 8


@dataclass(frozen=True)
class Neighborhood:
    """Who votes on a row: "equal" rows, the "nearest" others, or a "radius" ball."""

    kind: str
    n_neighbors: int
    radius: float


class Judge:
    """Tries subsets of columns at every level of α, and remembers the best at each.

    `owners` gives each feature's column, since a category has several features.
    """

    def __init__(
        self,
        features: Floats,
        owners: Ints,
        degrees: Floats,
        neighborhood: Neighborhood,
        criterion: str,
        epsilon: float,
    ) -> None:
        self._features, self._owners, self._neighborhood = (
            features,
            owners,
            neighborhood,
        )
        self.n_columns = int(owners.max()) + 1
        if neighborhood.kind == "equal":
            self._codes = np.array([encode(feature) for feature in features.T])
        levels = _levels(degrees)
        cuts = degrees[:, None, :] >= levels[:, None]
        # The degrees break ties; all together, they weigh less than one vote.
        self._votes = cuts + degrees[:, None, :] / (2 * len(degrees))
        everything = np.ones(self.n_columns, dtype=bool)
        votes = self._poll(everything)
        self._right = cuts
        if criterion == "vote":
            self._right = votes >= votes.max(axis=2, keepdims=True) - 1e-9
        needed = self._hits(votes) - np.floor(epsilon * len(degrees) + 1e-9)
        # A cut so wide that a constant passes would let any column through.
        telling = self._right.sum(axis=0).max(axis=1) < needed
        telling[0] = True
        self.levels, self._needed = levels[telling], needed[telling]
        self._votes, self._right = self._votes[:, telling], self._right[:, telling]
        self._margins: dict[bytes, Floats] = {}
        self._ranks = [(np.inf, 0.0)] * len(self.levels)
        self.best = [everything] * len(self.levels)
        self.margins(everything)

    def margins(self, subset: Bools) -> Floats:
        """Return the rows to spare at each level. The subset passes from 0 up."""
        if not subset.any():
            return np.full(len(self.levels), -np.inf)
        key = np.packbits(subset).tobytes()
        if key not in self._margins:
            self._margins[key] = margins = self._hits(self._poll(subset)) - self._needed
            for level in np.flatnonzero(margins >= 0):
                if (rank := (subset.sum(), -margins[level])) < self._ranks[level]:
                    self._ranks[level], self.best[level] = rank, subset.copy()
        return self._margins[key]

    def _poll(self, subset: Bools) -> Floats:
        """Return the rows × levels × classes votes of each row's neighbourhood."""
        chosen, n_rows = subset[self._owners], len(self._votes)
        votes = self._votes.reshape(n_rows, -1)
        if self._neighborhood.kind == "equal":
            blocks = Blocks(self._codes[chosen], n_rows)
            return blocks.sums(votes)[blocks.codes].reshape(self._votes.shape)
        search = NeighborSearch(self._features.compress(chosen, axis=1))
        if self._neighborhood.kind == "radius":
            sums = search.ball_sums(search.points, self._neighborhood.radius, votes, 1)
        else:
            k = self._neighborhood.n_neighbors
            sums = sum_over(votes, search.nearest_others(np.arange(n_rows), k)[1])
        return sums.reshape(self._votes.shape)

    def _hits(self, votes: Floats) -> Floats:
        winners = votes.argmax(axis=2)[..., None]
        return np.take_along_axis(self._right, winners, axis=2).sum(axis=(0, 2))


def _levels(degrees: Floats) -> Floats:
    """Return the distinct positive degrees, highest first, thinned if they are many."""
    levels = np.unique(degrees[degrees > 0])[::-1]
    places = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_LEVELS))
    return levels[places.round().astype(int)]
