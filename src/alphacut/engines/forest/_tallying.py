"""Each mark's sums over one node, from which its split's gain follows at once.

Sparse features part few rows off at a time. So the larger child inherits the tallies,
less the smaller child's rows, and only the smaller child is tallied anew.

A tally is the size, then each class's weight, or the weight and the weighted target.
The last tally is the whole node's.
"""

import numpy as np

from alphacut._typing import Array, Floats
from alphacut.engines.forest._compiled import at, random_bits, step
from alphacut.engines.forest._marks import Marks
from alphacut.engines.forest._workspace import (
    SIZE_SLACK,
    Rules,
    Table,
    Workspace,
    add_slots,
)

# Places in `Workspace.n_marks`: those that may still split the node, and all it had.
LIVE, SEEN = 0, 1


@step
def clear_tallies(marks: Marks, work: Workspace) -> None:
    """Forget the last node."""
    tallies = work.tallies
    for index in range(work.n_marks[SEEN]):
        for column in range(tallies.shape[1]):
            tallies[work.marks[index], column] = 0
    for column in range(tallies.shape[1]):
        tallies[len(tallies) - 1, column] = 0
    for mark in range(marks.n_plain):
        work.marks[mark] = mark
    work.n_marks[LIVE] = work.n_marks[SEEN] = marks.n_plain


@step
def tally(
    marks: Marks,
    rules: Rules,
    work: Workspace,
    node: Array,
    scaled: tuple[Floats, float, float],
    sign: int,
) -> None:
    """Add entries to cleared tallies, or with a `sign` of -1 take some out.

    `scaled` is the targets, and the origin and the unit in which they are summed.
    """
    targets, origin, unit = scaled
    tallies, n_seen = work.tallies, work.n_marks[SEEN]
    whole = tallies[len(tallies) - 1]
    for index in range(len(node)):
        entry = node[index]
        size, weight = sign * max(entry.size, 1e-30), sign * np.float64(entry.weight)
        column, moment = at(1), 0.0
        if rules.n_classes:
            column = at(1 + np.int64(entry.target))
        else:
            moment = weight * (targets[entry.row] - origin) / unit
            whole[2] += moment
        whole[0] += size
        whole[column] += weight
        for place in range(marks.starts[entry.row], marks.starts[at(entry.row + 1)]):
            mark = marks.listed[at(place)]
            if sign > 0:
                work.marks[at(n_seen)] = mark
                n_seen += tallies[mark, 0] == 0
            tallies[mark, 0] += size
            tallies[mark, column] += weight
            if not rules.n_classes:
                tallies[mark, 2] += moment
    if sign > 0:
        work.n_marks[LIVE] = work.n_marks[SEEN] = n_seen


@step
def draw_marks(
    table: Table, rules: Rules, work: Workspace, n_drawn: int, state: Array
) -> tuple[int, int, int, float]:
    """Draw the usual share of the live marks, or more until one might split the node.

    Return how many are drawn now, the number of slots left for the search by bins,
    and the best mark with the impurity that it removes. That search gets the features
    without marks, those that vary inside one mark, and the best mark's own.
    """
    marks, order, tallies = table.marks, work.marks, work.tallies
    n_live = work.n_marks[LIVE]
    whole, least = tallies[len(tallies) - 1], rules.min_leaf - 1 + SIZE_SLACK
    weight = whole[1]
    for column in range(2, 1 + rules.n_classes):
        weight += whole[column]
    bits = np.uint64(random_bits(state))
    quota = n_live * rules.max_features / len(work.order) - bits / 2**32
    quota *= n_drawn == 0
    n_slots, best, best_gain = 0, -1, -1.0
    while n_drawn < n_live and (quota > 0 or (best < 0 and not n_slots)):
        quota -= 1
        bits = bits * np.uint64(0xD1342543DE82EF95) + np.uint64(1)
        share = np.int64(bits >> np.uint64(32))
        place = at(n_drawn + ((share * (n_live - n_drawn)) >> 32))
        mark = order[place]
        size = tallies[mark, 0]
        if size >= least and whole[0] - size >= least:
            gain = _gain(rules, tallies[mark], whole, weight)
            best = int(mark) if gain > best_gain else best
            best_gain = max(gain, best_gain)
        elif mark < marks.n_plain or (size >= least and marks.splits[mark].is_range):
            n_slots = add_slots(table, work, n_slots, marks.splits[mark].slot >> 1, 1)
        else:
            n_live -= 1
            order[place], order[at(n_live)] = order[at(n_live)], mark
            continue
        order[place], order[at(n_drawn)] = order[at(n_drawn)], mark
        n_drawn += 1
    work.n_marks[LIVE] = n_live
    if best >= 0 and marks.splits[at(best)].is_range:
        n_slots = add_slots(table, work, n_slots, marks.splits[at(best)].slot >> 1, 1)
    return n_drawn, n_slots, best, best_gain


@step
def _gain(rules: Rules, own: Floats, whole: Floats, weight: float) -> float:
    """Score a mark as `score_splits` does a threshold."""
    inside = own[1]
    for column in range(2, 1 + rules.n_classes):
        inside += own[column]
    spread = 0.0
    for column in range(1 if rules.n_classes else 2, len(own)):
        spread += (own[column] * weight - whole[column] * inside) ** 2
    balance = max(inside * (weight - inside), 1e-14 * weight * weight)
    return spread / (balance * weight + 1e-300)
