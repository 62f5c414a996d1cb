import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from alphacut import DawidSkene, InputError, Ratings
from alphacut.datasets import make_confusions, simulate_raters
from alphacut.raters import rater_table


def simulate(n_items, skill, n_classes=3, seed=0, **options):
    truth = np.random.default_rng(seed).integers(n_classes, size=n_items)
    return simulate_raters(truth, skill, random_state=seed, **options), truth


@pytest.mark.parametrize("n_classes", [2, 7])
def test_with_known_truth_the_interval_is_wilsons(n_classes):
    ratings, truth = simulate(1000, [0.9, 0.7, 0.6], n_classes)
    table = rater_table(ratings, np.eye(n_classes)[truth])
    right = np.bincount(
        ratings.rater, ratings.answers[ratings.answer, truth[ratings.item]]
    )
    wilson = [
        stats.binomtest(int(k), 1000).proportion_ci(method="wilson") for k in right
    ]
    assert_allclose(table["accuracy"], right / 1000)
    assert_allclose(table[["low", "high"]], wilson, atol=0.001)


@pytest.mark.parametrize("n_classes", [2, 6])
def test_the_intervals_cover_although_the_truth_is_hidden(n_classes):
    skill = np.array([0.85, 0.8, 0.7]) - 0.15 * (n_classes > 2)
    tables = [rater_table(simulate(400, skill, n_classes, s)[0]) for s in range(40)]
    covered = np.mean([(t["low"] <= skill) & (skill <= t["high"]) for t in tables])
    assert 0.9 <= covered < 1


def test_copies_within_a_group_do_not_narrow_the_interval():
    ratings, truth = simulate(150, [0.9, 0.7, 0.6])
    proba, copies = np.eye(3)[truth], np.arange(150).repeat(5)
    grouped = rater_table(ratings[copies], proba[copies], groups=copies)
    ends = ["low", "high"]
    assert_allclose(grouped[ends], rater_table(ratings, proba)[ends], atol=0.01)


def test_names_the_usual_confusion():
    matrices = make_confusions(3, [0.9] * 4, random_state=0)
    matrices[3, 2] = [0.6, 0, 0.4]
    true, answer, share = rater_table(simulate(900, matrices)[0])["confusions"].iloc[3][
        0
    ]
    assert (true, answer) == (2, 0)
    assert share == pytest.approx(0.6, abs=0.07)


def test_lean_shows_who_grades_high():
    options = {"bias": [1, 0, 0, -1], "classes": range(5), "ordered": True}
    lean = rater_table(simulate(400, [0.7] * 4, 5, **options)[0])["lean"]
    assert lean.iloc[0] > 0.15 > abs(lean.iloc[1])
    assert lean.iloc[3] < -0.15


def test_too_little_data_is_unknown():
    table = np.full((60, 5), None)
    table[:, :3] = np.array(["a", "b", "c"] * 20)[:, None]
    table[0, 3] = "a"
    found = rater_table(Ratings(table))
    assert found["answers"].tolist() == [60, 60, 60, 1, 0]
    assert found["accuracy"].isna().tolist() == [False] * 3 + [True] * 2
    assert found["low"][:3].between(0.9, 0.96).all()


def test_a_lone_rater_is_unknown_until_rows_are_settled():
    ratings, truth = simulate(300, [0.7])
    assert rater_table(ratings)[["accuracy", "low", "high"]].isna().all(axis=None)
    _, _, low, high, *_ = rater_table(ratings.settle(range(100), truth[:100])).iloc[0]
    assert 0.5 < low < 0.7 < high < 0.9


def test_a_known_accuracy_is_shown_as_given():
    ratings = simulate(100, [0.9, 0.8, 0.7])[0].with_known_accuracy({"rater_1": 0.95})
    table = rater_table(ratings)
    assert table["known"].tolist() == [True, False, False]
    assert_allclose(table[["accuracy", "low"]].iloc[0], [0.95, np.nan])


def test_probabilities_of_another_shape_are_refused():
    with pytest.raises(InputError, match="shape"):
        rater_table(simulate(20, [0.9, 0.8])[0], np.ones((20, 2)))


def test_the_interval_reaches_to_where_the_answers_alone_would_put_it():
    ratings, _ = simulate(2000, [0.9, 0.8, 0.7, 0.7])
    proba = DawidSkene().fit(ratings).label_proba_
    alone, timid = rater_table(ratings), rater_table(ratings, 0.95 * proba + 0.05 / 3)
    assert_allclose(rater_table(ratings, proba)["high"], alone["high"])
    assert (timid["accuracy"] < alone["accuracy"] - 0.01).all()
    assert (timid["high"] > alone["high"] - 0.001).all()


def test_a_crowd_is_covered_in_small_blocks():
    rng = np.random.default_rng(0)
    truth, skill = rng.integers(3, size=8000), rng.uniform(0.6, 0.9, 600)
    item, rater = np.arange(8000).repeat(4), rng.integers(600, size=32_000)
    miss = (rng.random(len(item)) > skill[rater]) * rng.integers(1, 3, len(item))
    table = rater_table(Ratings.from_long(item, rater, (truth[item] + miss) % 3))
    assert 0.93 < np.mean((table["low"] <= skill) & (skill <= table["high"])) < 0.99
