"""The gain of 32 splits at once, from the bins that the workspace holds."""

from typing import Any

import numpy as np

from alphacut._typing import Array
from alphacut.engines.forest._compiled import at, step
from alphacut.engines.forest._lanes import (
    all_lanes,
    if_at_most,
    larger,
    load_lanes,
    load_quad,
    smaller,
    store,
)
from alphacut.engines.forest._workspace import SIZE_SLACK, Rules, Workspace


@step
def score_splits(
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
