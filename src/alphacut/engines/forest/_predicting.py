"""The arrays of grown trees, and the kernels that read them."""

from typing import NamedTuple

from alphacut._typing import Array, Floats
from alphacut.engines.forest._compiled import at, stage

FEATURE = 2
NO_LEAF = -1


class Trees(NamedTuple):
    """Trees, one after another. Their indices count from each tree's own start.

    Attributes
    ----------
    links : int32 array of shape (n_splits, 3)
        Left child, right child, and ``2 * feature + missing_goes_left``. A child is a
        later split, or ``~leaf``. With k outputs, a leaf below k gives that output 1,
        and any other leaf's list of outputs and values begins at ``leaf - k``.
    thresholds : float64 array of shape (n_splits,)
        A value above it goes right.
    outputs : int16 array of shape (n_values,)
        ``2 * output + list_continues``. A list begins with its largest value.
    values : float64 array of shape (n_values,)
        A class's share of the leaf, or the leaf's mean.
    starts : int64 array of shape (n_trees + 1, 2)
        Each tree's first split and first value.
    """

    links: Array
    thresholds: Floats
    outputs: Array
    values: Floats
    starts: Array


@stage
def find_leaves(
    trees: Trees, block: Floats, in_bag: Array, active: Array, leaves: Array
) -> None:
    """Fill `leaves`, trees by rows, with `NO_LEAF` where `in_bag` has the row's bit.

    All rows descend a level at a time, which needs no branch and overlaps the loads.
    """
    for tree in range(len(leaves)):
        first = trees.starts[tree, 0]
        links, thresholds = trees.links[first:], trees.thresholds[first:]
        found = leaves[tree]
        n_active = 0
        for row in range(len(block)):
            found[row] = ~0
            active[at(n_active), 0], active[at(n_active), 1] = row, 0
            hidden = (in_bag[tree, row >> 3] >> (~row & 7)) & 1 if len(in_bag) else 0
            n_active += 1 - hidden
        while n_active:
            n_left = 0
            for index in range(n_active):
                row, split = active[index, 0], active[index, 1]
                test = links[at(split), FEATURE]
                value = block[at(row), at(test >> 1)]
                side = (value > thresholds[at(split)]) | ((value != value) & ~test & 1)
                child = links[at(split), at(side)]
                found[at(row)] = ~child
                active[at(n_left), 0], active[at(n_left), 1] = row, child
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
