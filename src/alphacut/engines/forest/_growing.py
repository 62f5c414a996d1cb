"""Growing trees depth first, into the arrays that `Forest` describes."""

import sys
from typing import Any

import numpy as np

from alphacut._typing import Array, Bools, Floats
from alphacut.engines.forest._binning import CACHED_CELLS
from alphacut.engines.forest._compiled import at, prefetch, random_below, stage, step
from alphacut.engines.forest._predicting import SPLIT, Trees
from alphacut.engines.forest._splitting import find_split
from alphacut.engines.forest._tallying import clear_tallies, tally
from alphacut.engines.forest._workspace import (
    SIZE_SLACK,
    Rules,
    Table,
    Workspace,
    new_workspace,
)

# A larger node chooses its split on a sample of about this many entries.
_SAMPLE = 1024
_SAMPLE_OF_CLASS = 64
# In a large table, a larger split waits on memory unless it asks for its bins ahead.
_CACHED_ENTRIES = 512
_AHEAD = 32
_LARGEST = sys.float_info.max
_MISSING_LAST = 0xFFFF


def grow_trees(
    table: Table,
    rules: Rules,
    samples: tuple[Array, Array],
    targets: Floats,
    states: Array,
    stop: Bools,
) -> tuple[Trees, Floats]:
    """Grow a tree on each sample; return them and the impurity each feature removed.

    `targets` has one row, or one for each tree. Setting `stop[0]` abandons the work.
    """
    entries, starts = samples
    n_trees, n_features = len(states), len(table.has_missing)
    total, largest = starts[-1], np.diff(starts).max()
    trees = Trees(
        splits=np.empty(total, SPLIT),
        thresholds=np.empty(total),
        outputs=np.empty(total, np.int16),
        values=np.empty(total),
        starts=np.zeros((n_trees + 1, 2), np.int64),
    )
    gains = np.zeros((n_trees, n_features))
    _grow_trees(
        table,
        rules,
        new_workspace(largest, table, rules.n_classes),
        (entries, starts, targets, states),
        (np.empty(largest, entries.dtype), np.empty((largest + 1, 4), np.int32)),
        trees,
        gains,
        stop,
    )
    n_splits, n_values = trees.starts[-1]
    return Trees(
        trees.splits[:n_splits],
        trees.thresholds[:n_splits],
        trees.outputs[:n_values],
        trees.values[:n_values],
        trees.starts,
    ), gains


@stage
def _grow_trees(
    table: Table,
    rules: Rules,
    work: Workspace,
    samples: tuple,
    scratch: tuple,
    trees: Trees,
    gains: Floats,
    stop: Bools,
) -> None:
    all_entries, starts, all_targets, states = samples
    spare, stack = scratch
    has_marks = len(table.marks.splits) > 0
    for tree in range(len(states)):
        entries = all_entries[starts[tree] : starts[tree + 1]]
        state, targets = states[tree], all_targets[tree % len(all_targets)]
        first_split, first_value = trees.starts[tree, 0], trees.starts[tree, 1]
        splits = trees.splits[first_split:]
        outputs, values = trees.outputs[first_value:], trees.values[first_value:]
        for feature in range(len(work.order)):
            work.order[feature], work.constant_until[feature] = feature, 0
        n_splits = n_values = n_waiting = n_done = 0
        is_tallied, scaled = False, (targets, 0.0, 1.0)
        # `parent` is 2 * split + side, the link that must point to this node.
        start, end, depth, parent = 0, len(entries), 0, 0
        while not stop[0]:
            # Each split copies its entries to the other buffer.
            here, there = (spare, entries) if depth & 1 else (entries, spare)
            node, free = here[at(start) : at(end)], there[at(start) : at(end)]
            mean, scale = 0.0, 1.0
            if rules.n_classes:
                is_pure = node[0].target == node[len(node) - 1].target
            else:
                mean, scale = _center(node, targets)
                is_pure = scale == 0

            slot, cut, gain = -1, 0, 0.0
            if not is_pure and depth < rules.max_depth and _can_split(node, rules):
                # Sums in a far larger unit would be mostly rounding.
                if has_marks and not (is_tallied and scale > 1e-6 * scaled[2]):
                    is_tallied, scaled = True, (targets, mean, scale)
                    clear_tallies(table.marks, work)
                    tally(table.marks, rules, work, node, scaled, 1)
                sample, unit = node, scaled[2] / scale
                # A few rows may hold all of a regression node's variance.
                if rules.n_classes and len(node) >= 2 * _SAMPLE:
                    sample = free[: _thin(node, free, rules, state)]
                while True:
                    is_whole = len(sample) == len(node)
                    slot, cut, gain = find_split(
                        table, rules, work, sample, n_done, is_whole, unit, state
                    )
                    if slot >= 0 or is_whole:
                        break
                    sample = node

            if slot >= 0:
                n_left, test, threshold = _partition(
                    table, rules, node, free, slot, cut
                )
                splits[at(parent >> 1)].children[at(parent & 1)] = n_splits
                splits[at(n_splits)].test = test
                trees.thresholds[at(first_split + n_splits)] = threshold
                gains[tree, at(slot >> 1)] += gain * scale * scale
                # The larger child goes first if it can inherit the tallies.
                side = has_marks and 2 * n_left < len(node)
                middle, waiting = start + n_left, stack[at(n_waiting)]
                waiting[0], waiting[1] = (start, middle) if side else (middle, end)
                waiting[2], waiting[3] = depth + 1, 2 * n_splits + 1 - side
                start, end = (middle, end) if side else (start, middle)
                depth, parent = depth + 1, 2 * n_splits + side
                if has_marks and end - start > 1:
                    parted = there[at(waiting[0]) : at(waiting[1])]
                    tally(table.marks, rules, work, parted, scaled, -1)
                n_waiting += 1
                n_splits += 1
                continue

            leaf = max(rules.n_classes, 1) + n_values
            if not rules.n_classes:
                outputs[at(n_values)], values[at(n_values)] = 0, mean
                n_values += 1
            elif is_pure:
                leaf = int(node[0].target)
            else:
                n_values = _write_shares(node, outputs, values, n_values)
            splits[at(parent >> 1)].children[at(parent & 1)] = ~leaf
            if n_waiting == 0:
                break
            n_waiting, n_done, is_tallied = n_waiting - 1, n_done + len(node), False
            waiting = stack[at(n_waiting)]
            start, end, depth, parent = waiting[0], waiting[1], waiting[2], waiting[3]

        if n_splits == 0:
            # A lone leaf hangs on both sides of a split, so that every root is one.
            splits[0].children[1], splits[0].test = splits[0].children[0], 0
            trees.thresholds[first_split] = 0
            n_splits = 1
        trees.starts[tree + 1, 0] = first_split + n_splits
        trees.starts[tree + 1, 1] = first_value + n_values


@step
def _can_split(node: Array, rules: Rules) -> bool:
    size = 0.0
    for index in range(len(node)):
        size += node[index].size
        if size >= 2 * rules.min_leaf - 1 + SIZE_SLACK:
            return True
    return False


@step
def _center(node: Array, targets: Floats) -> tuple[float, float]:
    """Give entries their weighted residual over the range; return mean and range."""
    origin = targets[node[0].row]
    total = weight = low = high = 0.0
    for index in range(len(node)):
        offset = targets[node[index].row] - origin
        total += node[index].weight * offset
        weight += node[index].weight
        low, high = min(low, offset), max(high, offset)
    mean = origin + total / weight
    if high > low:
        for index in range(len(node)):
            residual = (targets[node[index].row] - mean) / (high - low)
            node[index].target = node[index].weight * residual
    return mean, high - low


@step
def _thin(node: Array, free: Array, rules: Rules, state: Array) -> int:
    """Sample a node into `free`, class by class so that a rare one stays in sight."""
    first = n_kept = 0
    while first < len(node):
        last, beyond = first, len(node)
        while beyond - last > 1:
            middle = (last + beyond) // 2
            if node[middle].target == node[first].target:
                last = middle
            else:
                beyond = middle
        size = beyond - first
        least = max(_SAMPLE_OF_CLASS, 4 * rules.min_leaf)
        stride = max(1, min(len(node) // _SAMPLE, size // least))
        factor = np.float32(size / (size // stride))
        for block in range(first, beyond - stride + 1, stride):
            free[at(n_kept)] = node[at(block + random_below(state, stride))]
            free[at(n_kept)].weight *= factor
            n_kept += 1
        first = beyond
    return n_kept


@step
def _partition(
    table: Table, rules: Rules, node: Array, free: Array, slot: int, cut: int
) -> tuple[int, int, float]:
    """Move the entries to their sides; return the left's size and the test."""
    feature, missing_left = slot >> 1, slot & 1
    cut = -cut - 1 if missing_left else cut
    mask = -1 if missing_left else _MISSING_LAST
    left: Any = 0
    right: Any = len(node) - 1
    # Unsigned, the left's distances from the cut wrap round to the largest numbers.
    nearest_left, nearest_right = np.uint64(0), ~np.uint64(0)
    seen: Any = 0
    column = feature * table.feature_step
    is_far = len(node) > _CACHED_ENTRIES and len(table.cells) > CACHED_CELLS
    for index in range(len(node)):
        if is_far:
            ahead = node[at(min(index + _AHEAD, len(node) - 1))].row
            prefetch(table.cells, ahead * table.row_step + column)
        row = np.int64(node[index].row)
        code = np.int64(table.cells[at(row * table.row_step + column)])
        distance = (code & mask) - cut - 1
        free[at(left)] = node[index]
        free[at(right)] = node[index]
        left -= distance >> 63
        right -= 1 + (distance >> 63)
        nearest_left = max(nearest_left, np.uint64(distance))
        nearest_right = min(nearest_right, np.uint64(distance))
        seen |= code
    below, above = cut + 1 + np.int64(nearest_left), cut + 1 + np.int64(nearest_right)

    edges = table.edges[table.edge_starts[at(feature)] :]
    if below < 0:
        threshold = -_LARGEST
    elif above == _MISSING_LAST:
        threshold = _LARGEST
    elif rules.random_thresholds:
        threshold = edges[at(cut)]
    else:
        # The middle of the node's own gap leaves new rows the widest margin.
        threshold = max(
            edges[at(below)], edges[at(below)] / 2 + edges[at(above - 1)] / 2
        )
    if seen >= 0:
        missing_left = 2 * left > len(node)
    return left, 2 * feature + missing_left, threshold


@step
def _write_shares(node: Array, outputs: Array, values: Floats, first: int) -> int:
    """List a mixed leaf's classes and shares, the largest first; return the end."""
    last, previous = first - 1, np.float32(-1)
    total = running = 0.0
    for index in range(len(node)):
        entry = node[index]
        last += entry.target != previous
        running = running * (entry.target == previous) + entry.weight
        outputs[at(last)], values[at(last)] = 2 * int(entry.target) + 1, running
        total += entry.weight
        previous = entry.target
    top = first
    for index in range(first, last + 1):
        values[at(index)] /= total
        if values[at(index)] > values[at(top)]:
            top = index
    outputs[first], outputs[top] = outputs[top], outputs[first]
    values[first], values[top] = values[top], values[first]
    outputs[last] -= 1
    return last + 1
