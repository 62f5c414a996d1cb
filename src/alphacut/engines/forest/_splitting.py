"""The search for a node's split.

One pass over the node's entries scores 32 splits, eight thresholds on each of four
features, in SIMD lanes. It needs no sorting and no histogram, so its cost does not grow
with the number of bins. Further passes close in on the best feature's best threshold.

A *slot* is ``2 * feature + flipped``. A missing value never lies below a threshold, so
a feature that has some is also tried negated, which sends them the other way.
"""

from typing import Any, NamedTuple

import numpy as np

from alphacut._typing import Array, Bools, Floats
from alphacut.engines.forest._binning import MAX_BINS
from alphacut.engines.forest._compiled import at, random_bits, step
from alphacut.engines.forest._lanes import (
    LANES,
    QUAD,
    all_lanes,
    first_largest,
    floor,
    if_at_most,
    lane,
    larger,
    load_lanes,
    load_quad,
    quad,
    smaller,
    store,
)

_FAR = 2.0 * MAX_BINS
_COARSE = LANES // QUAD
_REFINE_ENTRIES = 32
_REFINE_GAIN = 0.02
# Sums of float32 sizes fall a little short of a whole number of rows.
SIZE_SLACK = 0.999


class Table(NamedTuple):
    """Binned features, as the kernels read them."""

    cells: Array
    has_missing: Bools
    edges: Floats
    edge_starts: Array
    row_step: int
    feature_step: int


class Rules(NamedTuple):
    """What a tree may do. `n_classes` is 0 for regression."""

    n_classes: int
    max_features: int
    max_depth: int
    min_leaf: int
    random_thresholds: bool


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    order: Array
    # Nodes are visited from left to right, so a feature found constant in one node is
    # constant in every node that starts before that one's end.
    constant_until: Array
    differs: Array
    slots: Array
    bins: Floats
    class_left: Floats
    class_total: Floats
    lane_numbers: Floats


def new_workspace(n_entries: int, n_features: int, n_classes: int) -> Workspace:
    """Allocate for nodes of up to `n_entries`."""
    lanes = np.arange(LANES)
    return Workspace(
        order=np.empty(n_features, np.int64),
        constant_until=np.empty(n_features, np.int64),
        differs=np.empty(n_features, np.int16),
        slots=np.empty(2 * n_features + QUAD, np.int64),
        bins=np.empty((n_entries, QUAD), np.float32),
        class_left=np.empty((n_classes + 1, LANES), np.float32),
        class_total=np.empty(n_classes + 1, np.float32),
        lane_numbers=np.array([lanes // QUAD, lanes], np.float32),
    )


@step
def find_split(
    table: Table,
    rules: Rules,
    work: Workspace,
    node: Array,
    start: int,
    is_whole: bool,
    state: Array,
) -> tuple[int, int, float]:
    """Return the best slot, its threshold, and the impurity removed. Slot -1 is none.

    `node` holds the entries from `start` on, or only a sample of them.
    """
    n_features = len(work.order)
    best_slot, best_gain, best_threshold, best_span, weight = -1, 0.0, 0.0, 0.0, 0.0
    n_drawn, is_swept = 0, False
    while best_slot < 0 and n_drawn < n_features:
        if n_drawn and not is_whole:
            break
        if n_drawn and not is_swept and table.feature_step == 1:
            is_swept = True
            if not _mark_constants(table, work, node, start + len(node)):
                break
        n_drawn, n_slots = _draw_slots(table, rules, work, start, n_drawn, state)
        for first in range(0, n_slots, QUAD):
            low, high, span = _read_bins(table, work, node, first)
            if is_whole:
                for index in range(QUAD):
                    feature = work.slots[at(first + index)] >> 1
                    is_constant = lane(span, index) <= 0
                    work.constant_until[at(feature)] = is_constant * (start + len(node))
            shares = _random_shares(state)
            if rules.random_thresholds:
                places = all_lanes(shares)
            else:
                places = (load_lanes(work.lane_numbers, 0) + shares) * (1 / _COARSE)
            thresholds = floor(places * span) + low
            gains, weight = _score(rules, work, node, thresholds, high)
            winner = first_largest(gains)
            if lane(gains, winner) > best_gain:
                best_slot = work.slots[at(first + (winner & 3))]
                best_gain = lane(gains, winner)
                best_threshold = lane(thresholds, winner)
                best_span = lane(span, winner & 3)
            if len(node) == 2 and best_slot >= 0:
                break

    reach = best_span / _COARSE
    if (
        reach > 1
        and len(node) >= _REFINE_ENTRIES
        and best_gain > _REFINE_GAIN
        and not rules.random_thresholds
    ):
        for index in range(QUAD):
            work.slots[index] = best_slot
        low, high, span = _read_bins(table, work, node, 0)
        while True:
            offsets = (load_lanes(work.lane_numbers, 1) - 15.5) * (reach / 16)
            thresholds = floor(offsets + (best_threshold + 0.5))
            thresholds = larger(smaller(thresholds, low + span - 1), low)
            gains, weight = _score(rules, work, node, thresholds, high)
            winner = first_largest(gains)
            if lane(gains, winner) > best_gain:
                best_gain = lane(gains, winner)
                best_threshold = lane(thresholds, winner)
            reach /= 16
            if reach <= 1 or len(node) * reach < 4 * best_span:
                break
    return best_slot, int(best_threshold), best_gain * weight


@step
def _mark_constants(table: Table, work: Workspace, node: Array, end: int) -> bool:
    """Find all constant features in one sweep, and tell whether any other is left."""
    differs, n_features = work.differs, len(work.differs)
    first = table.cells[at(node[0].row * n_features) :]
    for feature in range(n_features):
        differs[feature] = 0
    for index in range(1, len(node)):
        other = table.cells[at(node[index].row * n_features) :]
        for feature in range(n_features):
            differs[feature] |= first[feature] ^ other[feature]
    any_differs = 0
    for feature in range(n_features):
        work.constant_until[feature] = end * (differs[feature] == 0)
        any_differs |= differs[feature]
    return any_differs != 0


@step
def _draw_slots(
    table: Table, rules: Rules, work: Workspace, start: int, n_drawn: int, state: Array
) -> tuple[int, int]:
    """Draw the node's features, or a few more if those gave no split."""
    order, slots = work.order, work.slots
    n_slots, n_wanted = 0, QUAD if n_drawn and table.feature_step > 1 else 1
    bits = np.uint64(random_bits(state))
    while n_drawn < len(order) and (n_drawn < rules.max_features or n_slots < n_wanted):
        # A plain congruential step, kept in a register, is random enough here.
        bits = bits * np.uint64(0xD1342543DE82EF95) + np.uint64(1)
        share = np.int64(bits >> np.uint64(32))
        place = at(n_drawn + ((share * (len(order) - n_drawn)) >> 32))
        feature = order[place]
        order[place] = order[at(n_drawn)]
        order[at(n_drawn)] = feature
        n_drawn += 1
        slots[at(n_slots)], slots[at(n_slots + 1)] = 2 * feature, 2 * feature + 1
        may_vary = work.constant_until[at(feature)] <= start
        n_slots += may_vary * (1 + table.has_missing[at(feature)])
    # Spare lanes try the first features again, at other thresholds.
    for spare in range(QUAD - 1):
        slots[at(n_slots + spare)] = slots[spare]
    return n_drawn, n_slots


@step
def _random_shares(state: Array) -> Any:
    bits = random_bits(state)
    numbers = quad(bits & 255, (bits >> 8) & 255, (bits >> 16) & 255, bits >> 24)
    return (numbers + 0.5) * (1 / 256)


@step
def _read_bins(table: Table, work: Workspace, node: Array, first: int) -> Any:
    """Copy four slots' bins; return their least, largest and number of thresholds."""
    slots, cells, missing = work.slots, table.cells, table.has_missing
    a, b, c, d = slots[first], slots[first + 1], slots[first + 2], slots[first + 3]
    signs = 1 - 2 * quad(a & 1, b & 1, c & 1, d & 1)
    a, b, c, d = a >> 1, b >> 1, c >> 1, d >> 1
    may_miss = quad(missing[at(a)], missing[at(b)], missing[at(c)], missing[at(d)])
    apart = table.feature_step
    a, b, c, d = a * apart, b * apart, c * apart, d * apart
    low = quad(0, 0, 0, 0) + _FAR
    high = quad(0, 0, 0, 0) - _FAR
    for index in range(len(node)):
        row = np.int64(node[index].row) * table.row_step
        bins = signs * quad(
            cells[at(row + a)],
            cells[at(row + b)],
            cells[at(row + c)],
            cells[at(row + d)],
        )
        low, high = smaller(bins, low), larger(bins, high)
        store(work.bins, index, bins)
    # A threshold at the largest bin parts the present values from the missing ones.
    return low, high, high - low + may_miss


@step
def _score(
    rules: Rules, work: Workspace, node: Array, thresholds: Any, high: Any
) -> Any:
    """Return each lane's gain, which is 0 if it is no split, and the node's weight."""
    if rules.n_classes:
        left, weight, spread = _compare_classes(work, node, thresholds)
    else:
        left, weight, spread = _compare_means(work, node, thresholds)
    balance = larger(left * (weight - left), 1e-7 * weight * weight + 1e-36)
    # A split without gain still counts, since its children may find one.
    gains = larger(spread / balance, 1e-30)
    has_right = larger(high - thresholds, weight - left)
    gains = if_at_most(1e-37, smaller(left, has_right), gains)
    if rules.min_leaf > 1:
        left, size = all_lanes(0), np.float32(0)
        for index in range(len(node)):
            bins = load_quad(work.bins, index)
            left = left + if_at_most(bins, thresholds, node[index].size)
            size += node[index].size
        least = rules.min_leaf - 1 + SIZE_SLACK
        gains = if_at_most(least, smaller(left, size - left), gains)
    return gains, weight


@step
def _compare_classes(work: Workspace, node: Array, thresholds: Any) -> Any:
    """Sum the squares of each class's excess weight on the left.

    Over the product of both sides' weights, that is the fall in Gini impurity.
    """
    left, weight = all_lanes(0), np.float32(0)
    index = n_classes = 0
    while index < len(node):
        label = node[at(index)].target
        class_left, class_total = all_lanes(0), np.float32(0)
        while index < len(node) and node[at(index)].target == label:
            bins, entry = load_quad(work.bins, index), node[at(index)]
            class_left = class_left + if_at_most(bins, thresholds, entry.weight)
            class_total += entry.weight
            index += 1
        store(work.class_left, n_classes, class_left)
        work.class_total[at(n_classes)] = class_total
        left, weight = left + class_left, weight + class_total
        n_classes += 1
    share, spread = left * (np.float32(1) / weight), all_lanes(0)
    for index in range(n_classes):
        excess = load_lanes(work.class_left, index) - share * work.class_total[index]
        spread = spread + excess * excess
    return left, weight, spread


@step
def _compare_means(work: Workspace, node: Array, thresholds: Any) -> Any:
    """Do the same for the variance, from entries that hold weighted residuals."""
    left, excess, weight = all_lanes(0), all_lanes(0), np.float32(0)
    for index in range(len(node)):
        bins, entry = load_quad(work.bins, index), node[index]
        left = left + if_at_most(bins, thresholds, entry.weight)
        excess = excess + if_at_most(bins, thresholds, entry.target)
        weight += entry.weight
    return left, weight, excess * excess
