import numpy as np
import pandas as pd
import pytest

from alphacut import FuzzyLabels, Intervals, Rankings, Ratings
from alphacut._errors import InputError
from alphacut.datasets import random_contamination
from alphacut.model_selection import FuzzyKFold

SORTED = np.repeat([0, 1, 2], [50, 27, 3])
KINDS = {
    "none": None,
    "list": SORTED.tolist(),
    "series": pd.Series(SORTED, index=np.arange(80)[::-1]).astype(str),
    "categories": pd.Series(SORTED, dtype="category"),
    "sets": [{name, 3} for name in SORTED.tolist()],
    "matrix": np.eye(3)[SORTED],
    "fuzzy": random_contamination(SORTED, random_state=0),
    "ratings": Ratings(np.c_[SORTED, SORTED]),
    "numbers": np.linspace(0, 1, 80),
    "intervals": Intervals(SORTED, SORTED + 1),
    "rankings": Rankings(np.tile([1, 2, 3], (80, 1))),
}


def folds(y, groups=None, **options):
    return [test for _, test in FuzzyKFold(**options).split(SORTED, y, groups)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_repeat_is_a_new_even_partition(kind):
    splitter = FuzzyKFold(5, n_repeats=2)
    splits = list(splitter.split(SORTED, KINDS[kind]))
    assert len(splits) == splitter.get_n_splits() == 10
    for train, test in splits:
        assert len(test) == 16
        assert sorted([*train, *test]) == list(range(80))
    for repeat in splits[:5], splits[5:]:
        assert sorted(np.concatenate([test for _, test in repeat])) == list(range(80))
    assert len({tuple(test) for _, test in splits}) == 10


@pytest.mark.parametrize("kind", list(KINDS)[1:8])
@pytest.mark.parametrize("seed", range(3))
def test_classes_are_even_though_one_is_rarer_than_the_folds(kind, seed):
    tests = folds(KINDS[kind], random_state=seed)
    counts = [np.bincount(SORTED[test], minlength=3) for test in tests]
    assert np.ptp(counts, axis=0).max() == 1


def test_precise_and_unlabelled_rows_are_spread():
    y = FuzzyLabels.parse(["a"] * 5 + ["a:1|b:0.5"] * 30 + ["b"] * 5 + ["?"] * 40)
    for test in folds(y):
        assert y.is_precise[test].sum() == 2
        assert y.is_labelled[test].sum() == 8


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_no_fold_is_empty(seed):
    groups = np.random.default_rng(seed).integers(5 + 3 * seed, size=80).astype(str)
    tests = folds(KINDS["fuzzy"], groups, random_state=seed)
    assert all(len(test) for test in tests)
    assert sum(len(set(groups[test])) for test in tests) == len(set(groups))


def test_groups_are_stratified():
    y, groups = np.repeat([0, 1], [60, 20]), np.arange(80) // 2
    assert [np.bincount(y[test]).tolist() for test in folds(y, groups)] == [[12, 4]] * 5


def test_a_seed_fixes_the_folds():
    np.testing.assert_array_equal(folds(SORTED), folds(SORTED))
    assert not np.array_equal(folds(SORTED), folds(SORTED, random_state=1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FuzzyKFold(1), "n_splits is 1"),
        (lambda: FuzzyKFold(n_repeats=0), "n_repeats is 0"),
        (lambda: folds(SORTED, n_splits=81), "at least 81 rows"),
        (lambda: folds(SORTED, SORTED), "at least 5 groups, and the data has 3"),
        (lambda: folds(SORTED[1:]), "X has 80, y has 79"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
