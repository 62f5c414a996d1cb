"""The arrays of grown trees, and the kernels that read them."""

from typing import Any, NamedTuple

import numpy as np

from alphacut._typing import Array, Floats
from alphacut.engines.forest._compiled import at, stage, step

SPLIT = np.dtype([("children", "i4", 2), ("test", "i4")], align=True)
POSITION = np.dtype([("row", "u4"), ("split", "u4")], align=True)
# Rows that wait at one split, or at ``~leaf``.
CROWD = np.dtype([("place", "i4"), ("size", "i4")], align=True)
NO_LEAF = -1
# Looking one row up in a sparse column costs about as much as reading so many entries.
_LOOK_UP = 64


class Trees(NamedTuple):
    """Trees, one after another. Their indices count from each tree's own start.

    Attributes
    ----------
    splits : SPLIT array of shape (n_splits,)
        The test is ``2 * feature + missing_goes_left``. A child is a later split, or
        ``~leaf``. With k outputs, a leaf below k gives that output 1, and any other
        leaf's list of outputs and values begins at ``leaf - k``.
    thresholds : float64 array of shape (n_splits,)
        A value above it goes right.
    outputs : int16 array of shape (n_values,)
        ``2 * output + list_continues``. A list begins with its largest value.
    values : float64 array of shape (n_values,)
        A class's share of the leaf, or the leaf's mean.
    starts : int64 array of shape (n_trees + 1, 2)
        Each tree's first split and first value.
    """

    splits: Array
    thresholds: Floats
    outputs: Array
    values: Floats
    starts: Array


@stage
def find_leaves(
    trees: Trees, cells: Floats, in_bag: Array, active: Array, leaves: Array
) -> None:
    """Fill `leaves`, trees by rows, with `NO_LEAF` where `in_bag` has the row's bit.

    All rows descend a level at a time, which needs no branch and overlaps the loads.
    """
    n_rows = leaves.shape[1]
    n_features = len(cells) // n_rows
    for tree in range(len(leaves)):
        first = trees.starts[tree, 0]
        splits, thresholds = trees.splits[first:], trees.thresholds[first:]
        found = leaves[tree]
        n_active = 0
        for row in range(n_rows):
            found[row] = NO_LEAF
            active[at(n_active)].row, active[at(n_active)].split = row, 0
            n_active += 1 - _is_in_bag(in_bag, tree, row)
        while n_active:
            n_left = 0
            for index in range(n_active):
                row, split = active[index].row, active[index].split
                test = np.int64(splits[split].test)
                value = cells[at(row * n_features + (test >> 1))]
                child = splits[split].children[_side(value, thresholds[split], test)]
                found[row] = ~child
                active[at(n_left)].row, active[at(n_left)].split = row, child
                n_left += child >= 0
            n_active = n_left


@stage
def find_sparse_leaves(
    trees: Trees, columns: tuple, in_bag: Array, crowds: Array, leaves: Array
) -> None:
    """Do as `find_leaves` for the index pointers, rows and values of a CSC matrix.

    A crowd of rows follows the path of a zero, and each split reads only its column's
    entries, for the rows that leave as a new crowd. The rows of a small crowd go alone.
    """
    starts, rows, values = columns
    for tree in range(len(leaves)):
        first = trees.starts[tree, 0]
        splits, thresholds = trees.splits[first:], trees.thresholds[first:]
        crowd_of = leaves[tree]
        crowds[0].place = crowds[0].size = 0
        for row in range(len(crowd_of)):
            crowd_of[row] = NO_LEAF * _is_in_bag(in_bag, tree, row)
            crowds[0].size += 1 + crowd_of[row]
        crowd, n_crowds = 0, 1
        while crowd < n_crowds < len(crowds):
            split, size = crowds[crowd].place, crowds[crowd].size
            test = np.int64(splits[at(max(split, 0))].test)
            begin, end = starts[at(test >> 1)], starts[at(test >> 1) + at(1)]
            if split < 0 or size * _LOOK_UP <= end - begin:
                crowd += 1
                continue
            threshold, children = thresholds[at(split)], splits[at(split)].children
            usual, n_leaving = _side(0.0, threshold, test), 0
            for entry in range(begin, end):
                other = at(rows[at(entry)])
                is_leaving = (crowd_of[other] == crowd) & (
                    _side(values[at(entry)], threshold, test) != usual
                )
                crowd_of[other] += is_leaving * (n_crowds - crowd)
                n_leaving += is_leaving
            crowds[crowd].place, crowds[crowd].size = children[usual], size - n_leaving
            crowds[n_crowds].place = children[usual ^ at(1)]
            crowds[n_crowds].size = n_leaving
            n_crowds += n_leaving > 0

        for row in range(len(crowd_of)):
            if crowd_of[row] == NO_LEAF:
                continue
            split = crowds[at(crowd_of[row])].place
            while split >= 0:
                test = np.int64(splits[at(split)].test)
                value = _look_up(columns, row, test >> 1)
                side = _side(value, thresholds[at(split)], test)
                split = splits[at(split)].children[side]
            crowd_of[row] = ~split


@step
def _look_up(columns: tuple, row: int, feature: int) -> float:
    starts, rows, values = columns
    entry, count = starts[at(feature)], starts[at(feature + 1)] - starts[at(feature)]
    while count > 1:
        entry += (count >> 1) * (rows[at(entry + (count >> 1))] <= row)
        count -= count >> 1
    return values[at(entry)] if count and rows[at(entry)] == row else 0.0


@step
def _side(value: float, threshold: float, test: Any) -> Any:
    return at((value > threshold) | (np.isnan(value) & ~test))


@step
def _is_in_bag(in_bag: Array, tree: int, row: int) -> int:
    return (in_bag[tree, row >> 3] >> (~row & 7)) & 1 if len(in_bag) else 0


@stage
def add_leaves(trees: Trees, leaves: Array, vote: bool, sums: Floats) -> None:
    """Add each leaf's values, or a vote for its first output, to its row of `sums`."""
    n_outputs = sums.shape[1]
    for tree in range(len(leaves)):
        first = trees.starts[tree, 1] - n_outputs
        for row in range(len(sums)):
            leaf = leaves[tree, row]
            if leaf < n_outputs:
                sums[row, at(max(leaf, 0))] += leaf >= 0
            elif vote:
                sums[row, at(trees.outputs[at(first + leaf)] >> 1)] += 1
            else:
                place, continues = first + leaf, 1
                while continues:
                    output = trees.outputs[at(place)]
                    sums[row, at(output >> 1)] += trees.values[at(place)]
                    place, continues = place + 1, output & 1
