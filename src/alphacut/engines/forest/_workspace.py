"""What the kernels that grow a tree read and write."""

from typing import NamedTuple

import numpy as np

from alphacut._typing import Array, Bools, Floats
from alphacut.engines.forest._compiled import at, step
from alphacut.engines.forest._lanes import LANES, QUAD
from alphacut.engines.forest._marks import Marks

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
    marks: Marks
    bits: Array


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
    # Counted in entries that have reached their leaves: a feature found constant in a
    # node stays so until all of that node's have.
    constant_until: Array
    # A bit for each feature, which is 0 if `Table.bits` shows it constant in the node.
    varies: Array
    slots: Array
    bins: Floats
    class_left: Floats
    class_total: Floats
    lane_numbers: Floats
    # The marks that the tallied node has, with those that may still split it first.
    marks: Array
    n_marks: Array
    tallies: Floats


def new_workspace(n_entries: int, table: Table, n_classes: int) -> Workspace:
    """Allocate for nodes of up to `n_entries`."""
    lanes = np.arange(LANES)
    n_features, n_marks = len(table.has_missing), len(table.marks.splits)
    return Workspace(
        order=np.empty(n_features, np.int64),
        constant_until=np.empty(n_features, np.int64),
        varies=np.full(-(-n_features // 64), -1, np.int64),
        slots=np.empty(2 * max(n_features, n_marks) + QUAD, np.int64),
        bins=np.empty((n_entries, QUAD), np.float32),
        class_left=np.empty((n_classes + 1, LANES), np.float32),
        class_total=np.empty(n_classes + 1, np.float32),
        lane_numbers=np.array([lanes // QUAD, lanes], np.float32),
        marks=np.empty(n_marks + 1, np.uint32),
        n_marks=np.zeros(2, np.int64),
        tallies=np.zeros((n_marks + 1, 1 + (n_classes or 2))),
    )


@step
def add_slots(
    table: Table, work: Workspace, n_slots: int, feature: int, count: int
) -> int:
    """List a feature for the search by bins if `count` is 1; return the new length."""
    work.slots[at(n_slots)], work.slots[at(n_slots + 1)] = 2 * feature, 2 * feature + 1
    return n_slots + count * (1 + table.has_missing[at(feature)])
