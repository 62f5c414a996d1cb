"""What the kernels that grow a tree read and write."""

from typing import NamedTuple

import numpy as np

from alphacut._typing import Array, Bools, Floats
from alphacut.engines.forest._lanes import LANES, QUAD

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
