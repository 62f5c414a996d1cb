"""Ways to propose subsets of columns. The judge keeps the best that it is shown."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from alphacut._progress import progress
from alphacut._typing import Bools, Floats
from alphacut.preprocessing._rough_set_judge import Judge

_PATIENCE = 20


def search_backward(judge: Judge, n_restarts: int, rng: np.random.Generator) -> None:
    """Remove columns in random order, for as long as what is left passes."""
    with progress("Removing features", len(judge.levels) * n_restarts) as advance:
        for level in range(len(judge.levels)):
            for _ in range(n_restarts):
                prune(judge, np.ones(judge.n_columns, dtype=bool), level, rng)
                advance()


def prune(judge: Judge, subset: Bools, level: int, rng: np.random.Generator) -> None:
    """Go on from a passing subset until no single column can be spared."""
    subset, size = subset.copy(), np.inf
    while subset.sum() < size:
        size = subset.sum()
        for column in rng.permutation(np.flatnonzero(subset)):
            subset[column] = False
            subset[column] = judge.margins(subset)[level] < 0


def search_exhaustive(judge: Judge) -> None:
    """Try every subset, the small first, until each level has one that passes."""
    with progress("Trying subsets", 2**judge.n_columns) as advance:
        for size in range(1, judge.n_columns):
            if all(best.sum() < size for best in judge.best):
                return
            for chosen in combinations(range(judge.n_columns), size):
                subset = np.zeros(judge.n_columns, dtype=bool)
                subset[list(chosen)] = True
                judge.margins(subset)
                advance()


def search_genetic(
    judge: Judge,
    fitness: Callable[[Floats, Floats], Floats],
    population_size: int,
    n_generations: int,
    rng: np.random.Generator,
) -> None:
    """Evolve subsets by tournaments, one-point crossover and mutation.

    `fitness` scores a population from its sizes and the highest α that each passes at.
    The labels need no genes: given a subset and α, the vote is the best choice of them.
    """
    n_columns = judge.n_columns
    population = rng.random((population_size, n_columns)) < 0.5
    record, stale = np.inf, 0
    with progress("Evolving subsets", n_generations) as advance:
        for _ in range(n_generations):
            population[: len(judge.best)] = judge.best[:population_size]
            margins = np.array([judge.margins(subset) for subset in population])
            alphas = np.where(margins >= 0, judge.levels, 0).max(axis=1)
            scores = fitness(population.sum(axis=1), alphas)
            # Those that pass come first; the others, by how near they came.
            order = np.lexsort([margins[:, 0], np.where(alphas > 0, scores, -np.inf)])
            entrants = (2, population_size, max(population_size // 10, 2))
            winners = rng.integers(population_size, size=entrants).max(axis=2)
            mothers, fathers = population[order[winners]]
            points = rng.integers(n_columns + 1, size=(population_size, 1))
            population = np.where(np.arange(n_columns) < points, mothers, fathers)
            population ^= rng.random(population.shape) < min(0.1, 2 / n_columns)
            advance()
            total = np.sum(judge.best)
            record, stale = min(record, total), 0 if total < record else stale + 1
            if stale == _PATIENCE:
                break
    for level, subset in enumerate(judge.best):
        prune(judge, subset, level, rng)
