from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from alphacut import FuzzyLabels, InputError
from alphacut.preprocessing import optimistic_entropy, pignistic_entropy

SETS = [{1}, {1, 2}, {1, 2}, {2, 3}, {1, 3}]


def test_known_values():
    assert optimistic_entropy(SETS) == pytest.approx(0.721928, abs=1e-6)
    assert pignistic_entropy(SETS) == pytest.approx(0.937231, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_optimistic_bounds_the_least_entropy_from_above(seed):
    rng = np.random.default_rng(seed)
    sets = [set(rng.integers(4, size=2)) for _ in range(6)]
    least = min(entropy(np.bincount(choice), base=2) for choice in product(*sets))
    assert optimistic_entropy(sets) >= least - 1e-12


def test_fuzzy_labels_are_integrated_over_cuts():
    # Up to 0.4 both rows can be the first class; above it they must differ.
    assert optimistic_entropy([[1, 0], [0.4, 1]]) == pytest.approx(0.6)


@pytest.mark.parametrize("measure", [optimistic_entropy, pignistic_entropy])
def test_blocks_are_weighted_by_size(measure):
    y = FuzzyLabels.from_sets([*SETS, {2}, {2}])
    X = [["a", 1]] * 5 + [["a", None]] * 2
    assert measure(y, X) == pytest.approx(5 / 7 * measure(SETS))
    with pytest.raises(InputError, match="6 rows"):
        measure(y, X[1:])
