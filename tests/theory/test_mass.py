import pickle
from itertools import combinations

import numpy as np
import pytest

from alphacut import FuzzyLabels
from alphacut._errors import InputError
from alphacut.theory import FuzzyMassFunction, MassFunction

FRAME = frozenset("abc")
SUBSETS = [frozenset(s) for size in range(4) for s in combinations("abc", size)]


@pytest.mark.parametrize("seed", range(5))
def test_the_set_functions_are_dual_and_invert_to_the_masses(seed):
    masses = dict(
        zip(SUBSETS, np.random.default_rng(seed).dirichlet([1] * 8), strict=True)
    )
    m = MassFunction(masses)
    for A in SUBSETS:
        dual = 1 - masses[frozenset()] - m.plausibility(FRAME - A)
        assert m.belief(A) == pytest.approx(dual)
        inverse = sum((-1) ** len(B - A) * m.commonality(B) for B in SUBSETS if B >= A)
        assert inverse == pytest.approx(masses[A])
    assert m.contour().to_dict() == pytest.approx({x: m.commonality(x) for x in "abc"})
    assert not m.is_consonant


@pytest.mark.parametrize(
    "degrees", [[1, 0.6, 0.2], [0, 1, 0], [1, 1, 1], [0.5, 1, 0.5]]
)
def test_a_label_is_a_nested_mass_function(degrees):
    label = FuzzyLabels([degrees], ["c", "a", "b"])
    m = pickle.loads(pickle.dumps(MassFunction.from_label(label)))
    assert m.is_consonant
    assert m.to_label().classes.tolist() == ["c", "a", "b"]
    np.testing.assert_allclose(m.to_label().degrees, [degrees])
    for A in SUBSETS:
        assert m.plausibility(A) == pytest.approx(label.possibility(A)[0])


def test_a_random_fuzzy_set_of_crisp_sets_is_a_random_set():
    sets, masses = SUBSETS[1:], np.random.default_rng(0).dirichlet([1] * 7)
    fuzzy = FuzzyMassFunction(FuzzyLabels.from_sets(sets), masses)
    crisp = MassFunction(dict(zip(sets, masses, strict=True)))
    for function in "belief", "plausibility", "commonality":
        for x in "abc":
            expected = getattr(crisp, function)(x)
            assert getattr(fuzzy, function)(x) == pytest.approx(expected)
    np.testing.assert_allclose(fuzzy.to_label().degrees, crisp.to_label().degrees)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MassFunction({"a": 0.5}), "sum to 0.5"),
        (lambda: MassFunction({"a": 2, "b": -1}), "least is -1"),
        (lambda: MassFunction({"cat": 1}).belief("cta"), "Did you mean 'cat'"),
        (lambda: MassFunction({(): 1}, ["a"]).to_label(), "empty set"),
        (lambda: MassFunction.from_label(FuzzyLabels(np.eye(2))), "one row"),
        (lambda: FuzzyMassFunction(["a", "b"], [1]), "one mass for each"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
