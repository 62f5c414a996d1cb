"""The search for a node's split.

One pass over the node's entries scores 32 splits, eight thresholds on each of four
features, in SIMD lanes. It needs no sorting and no histogram, so its cost does not grow
with the number of bins. Further passes close in on the best feature's best threshold.

A *slot* is ``2 * feature + flipped``. A missing value never lies below a threshold, so
a feature that has some is also tried negated, which sends them the other way.
"""

from typing import Any

import numpy as np

from alphacut._typing import Array
from alphacut.engines.forest._binning import MAX_BINS
from alphacut.engines.forest._compiled import at, random_bits, step
from alphacut.engines.forest._lanes import (
    LANES,
    QUAD,
    all_lanes,
    first_largest,
    floor,
    lane,
    larger,
    load_lanes,
    quad,
    smaller,
    store,
)
from alphacut.engines.forest._scoring import score_splits
from alphacut.engines.forest._tallying import LIVE, draw_marks
from alphacut.engines.forest._workspace import Rules, Table, Workspace, add_slots

_FAR = 2.0 * MAX_BINS
_COARSE = LANES // QUAD
# In a small or noisy node, a finer threshold would only fit the noise.
_REFINE_ENTRIES = 32
_REFINE_GAIN = 0.02


@step
def find_split(
    table: Table,
    rules: Rules,
    work: Workspace,
    node: Array,
    start: int,
    is_whole: bool,
    tally_unit: float,
    state: Array,
) -> tuple[int, int, float]:
    """Return the best slot, its threshold, and the impurity removed. Slot -1 is none.

    `node` may be only a sample, and `start` entries reached their leaves before it.
    `tally_unit` is the tallies' unit of the target over the entries'.
    """
    has_marks = len(table.marks.splits) > 0
    n_options = work.n_marks[LIVE] if has_marks else len(work.order)
    best_mark, mark_gain = -1, -1.0
    best_slot, best_gain, best_threshold, best_span, weight = -1, 0.0, 0.0, 0.0, 0.0
    n_drawn, is_random, may_split = 0, rules.random_thresholds, False
    if not has_marks:
        _compare_bits(table, work, node)
    while best_slot < 0 and best_mark < 0 and n_drawn < n_options:
        if n_drawn and not is_whole:
            break
        if has_marks:
            n_drawn, n_slots, best_mark, mark_gain = draw_marks(
                table, rules, work, n_drawn, state
            )
            n_options = work.n_marks[LIVE]
        else:
            n_drawn, n_slots = _draw_slots(table, rules, work, start, n_drawn, state)
        # Spare lanes try the first features again, at other thresholds.
        for spare in range(QUAD - 1):
            work.slots[at(n_slots + spare)] = work.slots[spare]
        for first in range(0, n_slots, QUAD):
            low, high, span = _read_bins(table, work, node, first)
            n_constant = 0
            for index in range(QUAD):
                is_constant = lane(span, index) <= 0
                n_constant += is_constant
                if is_whole:
                    feature = work.slots[at(first + index)] >> 1
                    work.constant_until[at(feature)] = is_constant * (start + len(node))
            shares = _random_shares(state)
            if n_constant == QUAD:
                continue
            may_split = True
            if is_random:
                places = all_lanes(shares)
            else:
                places = (load_lanes(work.lane_numbers, 0) + shares) * (1 / _COARSE)
            thresholds = floor(places * span) + low
            gains, weight = score_splits(rules, work, node, thresholds, high)
            winner = first_largest(gains)
            if lane(gains, winner) > best_gain:
                best_slot = work.slots[at(first + (winner & 3))]
                best_gain = lane(gains, winner)
                best_threshold = lane(thresholds, winner)
                best_span = lane(span, winner & 3)
            if len(node) == 2 and best_slot >= 0:
                break
        if is_random and may_split and best_slot < 0 and n_drawn >= n_options:
            # One draw a feature can fall on the cut for missing values, in a node that
            # has none. Several spread thresholds then find the real split.
            is_random, n_drawn = False, 0

    if (
        best_span > _COARSE
        and len(node) >= _REFINE_ENTRIES
        and best_gain > _REFINE_GAIN
        and not rules.random_thresholds
    ):
        best_threshold, best_gain = _refine(
            table, rules, work, node, best_slot, best_threshold, best_gain
        )
    mark_gain *= tally_unit * tally_unit
    if best_mark >= 0 and mark_gain >= best_gain * weight:
        split = table.marks.splits[at(best_mark)]
        return int(split.slot), int(split.threshold), mark_gain
    return best_slot, int(best_threshold), best_gain * weight


@step
def _refine(
    table: Table,
    rules: Rules,
    work: Workspace,
    node: Array,
    slot: int,
    threshold: float,
    gain: float,
) -> tuple[float, float]:
    """Spend all lanes near a threshold, until they lie as densely as the entries."""
    for index in range(QUAD):
        work.slots[index] = slot
    low, high, span = _read_bins(table, work, node, 0)
    reach = lane(span, 0) / _COARSE
    while True:
        offsets = (load_lanes(work.lane_numbers, 1) - 15.5) * (reach / 16)
        thresholds = floor(offsets + (threshold + 0.5))
        thresholds = larger(smaller(thresholds, low + span - 1), low)
        gains, _ = score_splits(rules, work, node, thresholds, high)
        winner = first_largest(gains)
        if lane(gains, winner) > gain:
            threshold, gain = lane(thresholds, winner), lane(gains, winner)
        reach /= 16
        if reach <= 1 or len(node) * reach < 4 * lane(span, 0):
            return threshold, gain


@step
def _compare_bits(table: Table, work: Workspace, node: Array) -> None:
    """Find the binary features that vary in the node, 64 at a time."""
    for word in range(len(table.bits)):
        bits = table.bits[word]
        first, varies = bits[node[0].row], bits[len(bits) - 1]
        for index in range(len(node)):
            varies |= first ^ bits[node[index].row]
        work.varies[word] = varies


@step
def _draw_slots(
    table: Table, rules: Rules, work: Workspace, start: int, n_drawn: int, state: Array
) -> tuple[int, int]:
    """Draw the node's features, or a few more if those gave no split."""
    order = work.order
    n_slots, n_wanted = 0, QUAD if n_drawn else 1
    bits = np.uint64(random_bits(state))
    while n_drawn < len(order) and (n_drawn < rules.max_features or n_slots < n_wanted):
        # A plain congruential step, kept in a register, is random enough here.
        bits = bits * np.uint64(0xD1342543DE82EF95) + np.uint64(1)
        share = np.int64(bits >> np.uint64(32))
        place: Any = n_drawn + ((share * (len(order) - n_drawn)) >> 32)
        if n_drawn >= rules.max_features:
            # The order is shuffled already, so walking on is as good as drawing again.
            for _ in range(len(order) - n_drawn):
                if _may_vary(work, order[at(place)], start):
                    break
                place = place + 1 if place + 1 < len(order) else n_drawn
            else:
                return len(order), n_slots
        feature = order[at(place)]
        order[at(place)] = order[at(n_drawn)]
        order[at(n_drawn)] = feature
        n_drawn += 1
        may_vary = _may_vary(work, feature, start)
        n_slots = add_slots(table, work, n_slots, feature, may_vary)
    return n_drawn, n_slots


@step
def _may_vary(work: Workspace, feature: int, start: int) -> int:
    bit = work.varies[at(feature >> 6)] >> (feature & 63)
    return bit & (work.constant_until[at(feature)] <= start)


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
