"""The complete ranking with the least optimistic Kendall loss to a few others."""

import itertools

import numpy as np

from alphacut._jit import kernel
from alphacut._threads import divide
from alphacut._typing import Floats, Ints
from alphacut.losses import complete

# Up to here every ranking is tried.
_MOST_ENUMERATED = 5
# Up to here neighbouring labels are swapped while that helps.
_MOST_SWAPPED = 30
_MOST_ROUNDS = 10
_WORK_AT_ONCE = 2e7
_CLEARLY_LESS = 1 - 1e-9


def borda_votes(positions: Floats) -> Floats:
    """Return each label's mean Borda votes over the extensions of each ranking."""
    n_labels = positions.shape[1]
    beaten = np.zeros(positions.shape)
    for other in positions.T:
        beaten += np.nan_to_num(np.sign(other[:, None] - positions))
    n_ranked = np.sum(~np.isnan(positions), axis=1, keepdims=True)
    return (n_labels + 1) / 2 * (1 + beaten / (n_ranked + 1))


class Aggregator:
    """Rankings, as rows × labels `positions`, ready to be aggregated in any groups."""

    def __init__(self, positions: Floats) -> None:
        self.positions = np.array(positions, order="C")
        self._votes = borda_votes(self.positions)
        n_labels = positions.shape[1]
        if n_labels <= _MOST_ENUMERATED:
            # So few labels allow few rankings, whose losses fit in a table.
            codes = np.nan_to_num(positions) @ (n_labels + 1) ** np.arange(n_labels)
            _, firsts, self._kinds = np.unique(codes, True, True)
            self._orders = np.array(list(itertools.permutations(range(n_labels))))
            self._losses = np.empty((len(firsts), len(self._orders)))
            _tabulate(self.positions[firsts], self._orders, self._losses)

    def __call__(self, members: Ints, weights: Floats) -> Ints:
        """Return one ranking's positions for each row of `members` and `weights`."""
        members = np.ascontiguousarray(members, np.int64)
        weights = np.ascontiguousarray(weights)
        n_labels = self.positions.shape[1]
        best = np.empty((len(members), n_labels), np.int64)
        work = members.shape[1] * n_labels**2 * (_MOST_ROUNDS + _MOST_SWAPPED)
        find = self._look_up if n_labels <= _MOST_ENUMERATED else self._search
        for rows in divide(len(members), int(_WORK_AT_ONCE // work), 1):
            best[rows] = find(members[rows], weights[rows])
        return np.argsort(best, axis=1) + 1

    def _look_up(self, members: Ints, weights: Floats) -> Ints:
        """Take the order with the least loss. The search chooses among equal ones."""
        losses = (weights[:, None] @ self._losses[self._kinds[members]])[:, 0]
        is_least = losses * _CLEARLY_LESS <= losses.min(axis=1, keepdims=True)
        best = self._orders[is_least.argmax(axis=1)]
        if (tied := np.flatnonzero(is_least.sum(axis=1) > 1)).size:
            found = self._search(members[tied], weights[tied])
            is_found = (found[:, None] == self._orders).all(axis=2)
            is_kept = (is_found & is_least[tied]).any(axis=1)
            best[tied[is_kept]] = found[is_kept]
        return best

    def _search(self, members: Ints, weights: Floats) -> Ints:
        """Start from the Borda votes, and complete the members toward them in turn."""
        best = np.empty((len(members), self.positions.shape[1]), np.int64)
        _search(self.positions, self._votes, members, weights, best)
        return best


@kernel
def _tabulate(positions: Floats, orders: Ints, losses: Floats) -> None:
    scratch = np.empty((4, orders.shape[1] + 1), np.int64)
    for row, observed in enumerate(positions):
        for column, order in enumerate(orders):
            losses[row, column] = complete(observed, order, scratch[3], scratch)


@kernel
def _search(
    positions: Floats, votes: Floats, members: Ints, weights: Floats, best: Ints
) -> None:
    n_labels = positions.shape[1]
    scratch = np.empty((4, n_labels + 1), np.int64)
    places, order = np.empty(n_labels), np.empty(n_labels, np.int64)
    for query in range(len(members)):
        group = (members[query], weights[query])
        places[:] = 0
        for index, member in enumerate(members[query]):
            for label in range(n_labels):
                places[label] -= weights[query, index] * votes[member, label]
        least, order[:] = np.inf, -1
        _sort(places, best[query])
        for _ in range(_MOST_ROUNDS):
            if not _sort(places, order):
                break
            loss = _loss(positions, group, order, np.inf, places, scratch)
            if loss < least:
                least = loss * _CLEARLY_LESS
                for slot in range(n_labels):
                    best[query, slot] = order[slot]
        if _MOST_ENUMERATED < n_labels <= _MOST_SWAPPED:
            _swap(positions, group, best[query], least, places, scratch)


@kernel
def _swap(
    positions: Floats,
    group: tuple[Ints, Floats],
    order: Ints,
    least: float,
    places: Floats,
    scratch: Ints,
) -> None:
    slot = 0
    while slot < len(order) - 1:
        order[slot], order[slot + 1] = order[slot + 1], order[slot]
        loss = _loss(positions, group, order, least, places, scratch)
        if loss < least:
            least, slot = loss * _CLEARLY_LESS, max(slot - 1, 0)
        else:
            order[slot], order[slot + 1] = order[slot + 1], order[slot]
            slot += 1


@kernel
def _sort(places: Floats, order: Ints) -> bool:
    """List the labels by rising place; tell whether that changed the order."""
    changed = False
    for label in range(len(places)):
        slot = 0
        for other in range(len(places)):
            tied = places[other] == places[label] and other < label
            slot += places[other] < places[label] or tied
        changed |= order[slot] != label
        order[slot] = label
    return changed


@kernel
def _loss(
    positions: Floats,
    group: tuple[Ints, Floats],
    order: Ints,
    least: float,
    places: Floats,
    scratch: Ints,
) -> float:
    """Add up the members' losses, as far as `least`, and their completed places."""
    members, weights = group
    places[:] = 0
    total = 0.0
    for index, member in enumerate(members):
        total += weights[index] * complete(
            positions[member], order, scratch[3], scratch
        )
        if total >= least:
            break
        for label in range(len(order)):
            places[label] += weights[index] * scratch[3, label]
    return total
