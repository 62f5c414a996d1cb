"""The arrays of grown trees, and the kernels that read them."""

from typing import NamedTuple

import numpy as np

from alphacut._typing import Array, Floats
from alphacut.engines.forest._compiled import at, stage

SPLIT = np.dtype([("children", "i4", 2), ("test", "i4")], align=True)
POSITION = np.dtype([("row", "u4"), ("split", "u4")], align=True)
NO_LEAF = -1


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
    trees: Trees, table: tuple, in_bag: Array, active: Array, leaves: Array
) -> None:
    """Fill `leaves`, trees by rows, with `NO_LEAF` where `in_bag` has the row's bit.

    `table` is the rows' cells, and the steps to the next row and to the next feature.
    All rows descend a level at a time, which needs no branch and overlaps the loads.
    """
    n_rows = leaves.shape[1]
    cells, row_step, feature_step = table
    for tree in range(len(leaves)):
        first = trees.starts[tree, 0]
        splits, thresholds = trees.splits[first:], trees.thresholds[first:]
        found = leaves[tree]
        n_active = 0
        for row in range(n_rows):
            found[row] = NO_LEAF
            active[at(n_active)].row, active[at(n_active)].split = row, 0
            hidden = (in_bag[tree, row >> 3] >> (~row & 7)) & 1 if len(in_bag) else 0
            n_active += 1 - hidden
        while n_active:
            n_left = 0
            for index in range(n_active):
                row, split = active[index].row, active[index].split
                test = np.int64(splits[split].test)
                value = cells[at(row * row_step + (test >> 1) * feature_step)]
                side = (value > thresholds[split]) | (np.isnan(value) & ~test)
                child = splits[split].children[at(side)]
                found[row] = ~child
                active[at(n_left)].row, active[at(n_left)].split = row, child
                n_left += child >= 0
            n_active = n_left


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
