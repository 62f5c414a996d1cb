"""The complete ranking with the least optimistic Kendall loss to a few others."""

import itertools

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints
from alphacut.losses._kendall import complete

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


def aggregate(positions: Floats, votes: Floats, members: Ints, weights: Floats) -> Ints:
    """Return one ranking's positions for each row of `members` and their `weights`.

    Each starts from the members' Borda votes. Then the members are completed toward it
    and counted again, and the ranking with the least loss is kept and
    improved.
    """
    n_labels = positions.shape[1]
    orders = (
        itertools.permutations(range(n_labels)) if n_labels <= _MOST_ENUMERATED else ()
    )
    others = np.array(list(orders), np.int64).reshape(-1, n_labels)
    best = np.empty((len(members), n_labels), np.int64)
    work = members.shape[1] * n_labels**2 * (len(others) + _MOST_ROUNDS + _MOST_SWAPPED)
    step = max(1, int(_WORK_AT_ONCE // work))
    for start in range(0, len(members), step):
        rows = slice(start, start + step)
        _aggregate(positions, votes, members[rows], weights[rows], others, best[rows])
    return np.argsort(best, axis=1) + 1


@kernel
def _aggregate(
    positions: Floats,
    votes: Floats,
    members: Ints,
    weights: Floats,
    others: Ints,
    best: Ints,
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
                least = _keep(order, loss, best[query])
        if _MOST_ENUMERATED < n_labels <= _MOST_SWAPPED:
            _swap(positions, group, best[query], least, places, scratch)
        for other in others:
            loss = _loss(positions, group, other, least, places, scratch)
            if loss < least:
                least = _keep(other, loss, best[query])


@kernel
def _keep(order: Ints, loss: float, best: Ints) -> float:
    """Take an order as the best, and return the loss that the next must beat."""
    for slot, label in enumerate(order):
        best[slot] = label
    return loss * _CLEARLY_LESS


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
