"""Each tree's training sample: the bootstrap and the label draws.

A sample is a list of entries, one for each distinct pair of a row and its class. The
entries of a class lie together, and the trees keep them so.
"""

import numpy as np

from alphacut._typing import Array, Floats
from alphacut.engines.forest._compiled import at, random_below, random_bits, stage

# `size` is the entry's part of its row, so that sizes add up to a number of rows.
# `target` is the class, or working space in a regression tree.
ENTRY = np.dtype(
    [("row", "u4"), ("target", "f4"), ("weight", "f4"), ("size", "f4")], align=True
)


class Bootstrap:
    """Draws rows, or whole groups, with replacement. It never draws weightless ones."""

    def __init__(self, weights: Floats, groups: Array | None, share: float) -> None:
        self._used = weights > 0
        self._n_units = len(weights)
        self._units = None
        if groups is not None or not self._used.all():
            units = np.arange(len(weights)) if groups is None else groups
            drawable = np.bincount(units, self._used) > 0
            self._n_units = int(drawable.sum())
            self._units = np.where(drawable, drawable.cumsum() - 1, -1)[units]
        self._n_draws = max(1, round(share * self._n_units))

    def draw(self, states: Array) -> tuple[Array, Array]:
        """Return each tree's copies of each row, and as bits the rows in its bag."""
        # The spare column stays 0, for the rows that are never drawn.
        spare = self._units is not None
        copies = np.zeros((len(states), self._n_units + spare), np.uint8)
        _count_draws(states, self._n_units, self._n_draws, copies)
        if self._units is None:
            return copies, np.packbits(copies, axis=1)
        copies = copies.take(self._units, axis=1)
        return copies * self._used, np.packbits(copies, axis=1)


class FixedLabels:
    """Labels that every tree sees alike: each class with its share of a row."""

    def __init__(self, shares: Floats, weights: Floats) -> None:
        classes, rows = np.nonzero(shares.T)
        self._entries = np.empty(len(rows), ENTRY)
        self._entries["row"], self._entries["target"] = rows, classes
        self._entries["size"] = shares[rows, classes]
        self._entries["weight"] = self._entries["size"].clip(1e-12) * weights[rows]
        self.size = len(rows)

    def sample(self, copies: Array, states: Array) -> tuple[Array, Array]:
        """Return the trees' entries, and where each tree's begin."""
        entries = np.empty(len(copies) * self.size + 1, ENTRY)
        starts = np.zeros(len(copies) + 1, np.int64)
        _keep_drawn(self._entries, copies, entries, starts)
        return entries, starts


class DrawnLabels:
    """Labels drawn anew for every copy of a row, as in the paper's Algorithm 2."""

    def __init__(self, shares: Floats, weights: Floats) -> None:
        self.size, self._n_classes = shares.shape
        self._weights = weights.astype(np.float32)
        self._starts = np.zeros(self.size + 1, np.int64)
        self._classes = np.empty(np.count_nonzero(shares) + 1, np.int16)
        self._floors = np.empty(len(self._classes), np.uint32)
        _accumulate(shares, self._starts, self._classes, self._floors)

    def sample(self, copies: Array, states: Array) -> tuple[Array, Array]:
        """Return the trees' entries, and where each tree's begin."""
        totals = copies.sum(axis=1, dtype=np.uint32).astype(np.int64)
        entries = np.empty(totals.sum(), ENTRY)
        starts = np.zeros(len(copies) + 1, np.int64)
        picks, drawn, by_class = np.empty((3, totals.max() + 1), np.uint32)
        for_class = np.empty(self._n_classes + 1, np.int64)
        _draw_classes(
            (self._starts, self._classes, self._floors, self._weights),
            (copies, totals, states),
            (picks, drawn, by_class, for_class),
            entries,
            starts,
        )
        return entries, starts


@stage
def _count_draws(states: Array, n_units: int, n_draws: int, copies: Array) -> None:
    for tree in range(len(states)):
        state, counts = states[tree], copies[tree]
        for _ in range(n_draws):
            counts[at(random_below(state, n_units))] += 1


@stage
def _keep_drawn(given: Array, copies: Array, entries: Array, starts: Array) -> None:
    end = 0
    for tree in range(len(copies)):
        for index in range(len(given)):
            count = copies[tree, given[index].row]
            entries[at(end)] = given[index]
            entries[at(end)].weight = given[index].weight * np.float32(count)
            end += count > 0
        starts[tree + 1] = end


@stage
def _accumulate(shares: Floats, starts: Array, classes: Array, floors: Array) -> None:
    """List each row's classes, with the least 32-bit draw that selects each."""
    end = 0
    for row in range(len(shares)):
        total = 0.0
        for label in range(shares.shape[1]):
            classes[end] = label
            floors[end] = min(total * 2.0**32, 2.0**32 - 1)
            total += shares[row, label]
            end += shares[row, label] > 0
        starts[row + 1] = end


@stage
def _draw_classes(
    labels: tuple, bags: tuple, scratch: tuple, entries: Array, starts: Array
) -> None:
    """Draw a class for each copy, and merge the equal ones.

    The loops run over all copies at once: a loop for each row would mispredict its end.
    """
    firsts, classes, floors, weights = labels
    copies, totals, states = bags
    picks, drawn, by_class, for_class = scratch
    end = 0
    for tree in range(len(copies)):
        counts, state, total = copies[tree], states[tree], totals[tree]
        for pick in range(total):
            picks[pick] = 0
        place = 0
        for row in range(len(counts)):
            picks[at(place)] = row
            place += counts[row]
        for label in range(len(for_class)):
            for_class[label] = 0

        row = 0
        for pick in range(total):
            row = max(row, np.int64(picks[pick]))  # type: ignore[assignment]
            place = firsts[at(row)]
            n_options = firsts[at(row + 1)] - place
            bits = random_bits(state)
            while n_options > 1:
                half = n_options >> 1
                place += half & ((np.int64(floors[at(place + half)]) - bits - 1) >> 63)
                n_options -= half
            picks[pick], drawn[pick] = row, classes[at(place)]
            for_class[at(classes[at(place)] + 1)] += 1

        for label in range(1, len(for_class)):
            for_class[label] += for_class[label - 1]
        for pick in range(total):
            by_class[at(for_class[drawn[pick]])] = picks[pick]
            for_class[drawn[pick]] += 1

        first = 0
        for label in range(len(for_class) - 1):
            previous, repeats = -1, 0
            for pick in range(first, for_class[label]):
                row = np.int64(by_class[at(pick)])  # type: ignore[assignment]
                repeats = repeats * (row == previous) + 1
                end += row != previous
                entry = entries[at(end - 1)]
                entry.row, entry.target = row, label
                entry.weight = weights[at(row)] * np.float32(repeats)
                entry.size = np.float32(repeats) / np.float32(counts[at(row)])
                previous = row
            first = for_class[label]
        starts[tree + 1] = end
