import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from alphacut import InputError, Ratings
from alphacut.datasets import simulate_raters
from alphacut.raters import agreement, fleiss_kappa, krippendorff_alpha, weighted_kappa

MEASURES = [
    lambda ratings: krippendorff_alpha(ratings, "ordinal"),
    weighted_kappa,
    lambda ratings: krippendorff_alpha(ratings, "nominal"),
    fleiss_kappa,
]


def graded(n_items):
    truth = np.random.default_rng(0).choice(4, n_items, p=[0.5, 0.2, 0.2, 0.1])
    return simulate_raters(
        truth,
        [0.7] * 4,
        bias=[1, 0, 0, -1],
        missing=0.2,
        classes=range(4),
        ordered=True,
        random_state=0,
    )


def test_fleiss_kappa_matches_the_published_example():
    counts = [
        [0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0],
        [2, 2, 8, 1, 1], [7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2],
        [6, 5, 2, 1, 0], [0, 2, 2, 3, 7],
    ]  # fmt: skip
    ratings = Ratings([np.repeat(range(5), row) for row in counts])
    assert fleiss_kappa(ratings) == pytest.approx(0.209931, abs=1e-6)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [("nominal", 0.743421), ("ordinal", 0.815388), ("interval", 0.849107)],
)
def test_krippendorff_alpha_matches_the_published_example(scale, expected):
    raters = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = Ratings(np.array([list(answers) for answers in raters]).T, missing=".")
    assert krippendorff_alpha(ratings, scale) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_two_raters_give_cohens_kappa(weights):
    rng = np.random.default_rng(0)
    first = rng.integers(5, size=80)
    second = np.clip(first + rng.integers(-1, 3, size=80), 0, 4)
    found = weighted_kappa(Ratings(np.column_stack([first, second])), weights)
    assert found == pytest.approx(cohen_kappa_score(first, second, weights=weights))


@pytest.mark.parametrize("measure", MEASURES)
def test_a_rater_does_not_agree_with_their_own_repeats(measure):
    rng = np.random.default_rng(0)
    rows = np.array([(i, r, rng.integers(3)) for i in range(30) for r in range(2)])
    repeated = np.vstack([rows, rows[::2], rows[::2]])
    once, thrice = Ratings.from_long(*rows.T), Ratings.from_long(*repeated.T)
    assert measure(thrice) == pytest.approx(measure(once))


def test_the_intervals_match_the_jackknife():
    ratings, groups = graded(150), np.arange(150) // 3
    left_out = np.array(
        [[measure(ratings[groups != g]) for measure in MEASURES] for g in range(50)]
    )
    table = agreement(ratings, groups=groups)
    assert_allclose(table["value"], [measure(ratings) for measure in MEASURES])
    half = (np.arctanh(table["high"]) - np.arctanh(table["low"])) / 2
    error = half * (1 - table["value"] ** 2) / stats.t.ppf(0.975, 49)
    assert_allclose(error, left_out.std(axis=0) * 7, rtol=0.04)


def test_copies_within_a_group_do_not_narrow_the_interval():
    ratings, copies = graded(100), np.arange(100).repeat(4)
    grouped = agreement(ratings[copies], groups=copies)
    assert_allclose(grouped, agreement(ratings), atol=0.01)


@pytest.mark.parametrize(
    "table",
    [
        [["a", "a"]] * 20,
        [["a"], ["b"]] * 10,
        [["a", None], [None, "b"]] * 10,
        [["a", "?"], ["b", "?"]],
    ],
)
def test_agreement_is_unknown_with_one_class_or_no_second_rater(table):
    assert np.isnan([measure(Ratings(table)) for measure in MEASURES]).all()
    assert agreement(Ratings(table)).isna().all(axis=None)


def test_too_few_items_are_unknown_and_full_agreement_has_no_interval():
    assert agreement(graded(8)).isna().all(axis=None)
    full = agreement(Ratings([["a", "a"], ["b", "b"]] * 10))
    assert_allclose(full, [[1, np.nan, np.nan]] * 2)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="Did you mean 'ordinal'"):
        krippendorff_alpha(graded(20), "ordinals")
    with pytest.raises(InputError, match="3 values for 20 rows"):
        agreement(graded(20), groups=[1, 2, 3])
    with pytest.raises(InputError, match="level is 95"):
        agreement(graded(20), level=95)
