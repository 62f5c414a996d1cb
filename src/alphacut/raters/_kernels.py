"""The two passes over all answers that a round of estimation makes."""

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints

LEAST_LIKELIHOOD = 1e-200


@kernel(fastmath=True)
def count_answers(
    starts: Ints, cell: Ints, weights: Floats, proba: Floats, counts: Floats
) -> None:
    """Add up each cell's shares of every true class, and then their squares."""
    n_classes = proba.shape[1]
    for item in range(proba.shape[0]):
        for answer in range(starts[item], starts[item + 1]):
            row, weight = cell[answer], weights[answer]
            for k in range(n_classes):
                share = weight * proba[item, k]
                counts[row, 0, k] += share
                counts[row, 1, k] += share * share


@kernel(fastmath=True)
def multiply_answers(
    starts: Ints,
    cell: Ints,
    cell_rater: Ints,
    powers: Floats,
    weights: Floats,
    lowest_degree: Floats,
    proba: Floats,
    named: Floats,
    totals: Floats,
    likelihood: Floats,
) -> None:
    """Multiply the chances of each item's answers, with its own counts taken out."""
    n_classes = proba.shape[1]
    for item in range(proba.shape[0]):
        for k in range(n_classes):
            likelihood[item, k] = 1.0
        last = starts[item + 1] - 1
        for answer in range(starts[item], last + 1):
            row, power, weight = cell[answer], powers[answer], weights[answer]
            rater, share = cell_rater[row], lowest_degree[row]
            if power == 1.0:
                for k in range(n_classes):
                    own = weight * proba[item, k]
                    likelihood[item, k] *= max(named[row, k] - share * own, 1e-9) / (
                        totals[rater, k] - own
                    )
            elif power > 0.0:
                for k in range(n_classes):
                    own = weight * proba[item, k]
                    chance = max(named[row, k] - share * own, 1e-9) / (
                        totals[rater, k] - own
                    )
                    likelihood[item, k] *= max(chance**power, 1e-20)
            if (last - answer) % 8 == 0:
                largest = 1e-300
                for k in range(n_classes):
                    largest = max(largest, likelihood[item, k])
                for k in range(n_classes):
                    scaled = likelihood[item, k] / largest
                    likelihood[item, k] = max(scaled, LEAST_LIKELIHOOD)
