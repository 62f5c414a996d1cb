import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from alphacut import DawidSkene, InputError, Ratings
from alphacut.datasets import make_confusions, simulate_raters

MODELS = ["full", "one-coin", "ordinal"]


def draw_truth(n_items, shares, seed=0):
    return np.random.default_rng(seed).choice(len(shares), n_items, p=shares)


def vote_accuracy(ratings, truth):
    leads = ratings.to_fuzzy().alpha_cut(1)
    return np.mean(leads[np.arange(len(truth)), truth] / leads.sum(axis=1))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("best", "expected"), [(0.95, 0.152 / 0.170), (0.9, 0.8)])
def test_known_accuracies_give_bayes_rule(model, best, expected):
    ratings = Ratings([["cat", "dog", "dog"]])
    fitted = DawidSkene(model, known_accuracy={0: best, 1: 0.6, 2: 0.6}).fit(ratings)
    assert fitted.label_proba_[0, 0] == pytest.approx(expected)
    assert_allclose(fitted.rater_confusion(1), [[0.6, 0.4], [0.4, 0.6]])


def test_a_set_contributes_the_sum_of_its_classes():
    ratings = Ratings([["a|b", "b"]], classes=list("abc"))
    fitted = DawidSkene(known_accuracy={0: 0.8, 1: 0.6}).fit(ratings)
    likelihood = np.array([0.9, 0.9, 0.2]) * [0.2, 0.6, 0.2]
    assert_allclose(fitted.label_proba_[0], likelihood / likelihood.sum())


@pytest.mark.parametrize("model", ["full", "ordinal"])
def test_recovers_the_confusions_and_the_class_shares(model):
    truth = draw_truth(6000, [0.5, 0.3, 0.2])
    matrices = make_confusions(
        3, [0.9, 0.8, 0.7, 0.6, 0.6], confusion=0.6, random_state=0
    )
    fitted = DawidSkene(model).fit(simulate_raters(truth, matrices, random_state=1))
    assert_allclose(fitted.confusion_, matrices, atol=0.05)
    assert_allclose(fitted.class_prior_, [0.5, 0.3, 0.2], atol=0.02)


def test_one_coin_recovers_the_accuracies():
    ratings = simulate_raters(
        draw_truth(4000, [0.25] * 4), [0.9, 0.7, 0.5], random_state=0
    )
    matrices = DawidSkene("one-coin").fit(ratings).confusion_
    assert_allclose(
        matrices, make_confusions(4, [0.9, 0.7, 0.5], random_state=0), atol=0.03
    )


def test_beats_the_vote_on_a_sparse_crowd():
    truth, skill = draw_truth(600, [0.2] * 5), np.linspace(0.3, 0.9, 30)
    ratings = simulate_raters(truth, skill, confusion=0.4, missing=0.85, random_state=0)
    found = DawidSkene().fit_predict(ratings)
    assert np.mean(found == truth) > vote_accuracy(ratings, truth) + 0.04


def test_two_raters_do_not_drift_below_the_vote():
    truth = draw_truth(500, [0.6, 0.28, 0.12])
    ratings = simulate_raters(truth, [0.85, 0.8], random_state=0)
    found = DawidSkene().fit_predict(ratings)
    assert np.mean(found == truth) >= vote_accuracy(ratings, truth)


def test_the_order_helps_and_shows_who_is_lenient():
    truth, bias = draw_truth(400, [1 / 12] * 12), [1, -1, 0, 0.5, -0.5, 0]
    ratings = simulate_raters(
        truth,
        [0.5] * 6,
        bias=bias,
        missing=0.3,
        classes=range(12),
        ordered=True,
        random_state=0,
    )
    ordinal, full = DawidSkene().fit(ratings), DawidSkene("full").fit(ratings)
    assert np.abs(ordinal.labels_ - truth).mean() < np.abs(full.labels_ - truth).mean()
    lean = (ordinal.confusion_ @ np.arange(12) - np.arange(12)).mean(axis=1)
    assert lean[0] > lean[3] > lean[4] > lean[1]


def test_settled_items_stay_and_tell_who_is_right():
    truth = draw_truth(400, [0.25] * 4)
    ratings = simulate_raters(truth, [0.55, 0.95], random_state=0)
    fitted = DawidSkene().fit(ratings.settle(np.arange(80), truth[:80]))
    assert_allclose(fitted.label_proba_[:80], np.eye(4)[truth[:80]], atol=1e-12)
    assert np.mean(fitted.labels_[80:] == truth[80:]) > 0.9


def test_repeating_an_answer_adds_no_weight():
    rng = np.random.default_rng(0)
    once = pd.DataFrame([(i, r, rng.integers(3)) for i in range(30) for r in range(3)])
    thrice = pd.concat([once, *[once[once[1] == 0]] * 2])
    known = {0: 0.8, 1: 0.7, 2: 0.6}
    first, second = (
        DawidSkene(known_accuracy=known).fit(Ratings.from_long(*table.to_numpy().T))
        for table in (once, thrice)
    )
    assert_allclose(first.label_proba_, second.label_proba_, atol=1e-6)


def test_confidence_breaks_a_tie_and_a_blind_guess_says_nothing():
    ratings = Ratings(
        [["a", "b"], ["a", "b"], ["a", None]], [[1, 0.3], [0.3, 1], [0, 1]]
    )
    proba = DawidSkene().fit(ratings).label_proba_
    assert_array_equal(proba[:2].argmax(axis=1), [0, 1])
    assert_allclose(proba[2], 0.5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_items", [20, 2000])
def test_one_rater_is_believed_even_on_a_class_seen_once(model, n_items):
    answers = np.append(draw_truth(n_items, [0.9, 0.1]), 2)
    assert_array_equal(
        DawidSkene(model).fit_predict(Ratings(answers[:, None])), answers
    )


def test_a_rater_who_always_says_the_same_is_ignored():
    truth = draw_truth(300, [0.4, 0.3, 0.3])
    matrices = make_confusions(3, [0.85] * 3, random_state=0)
    alone = simulate_raters(truth, matrices, random_state=0)
    table = alone.answers.argmax(axis=1)[alone.answer].reshape(-1, 3)
    joined = DawidSkene().fit(Ratings(np.column_stack([table, np.zeros(300, int)])))
    assert np.mean(joined.labels_ == DawidSkene().fit_predict(alone)) > 0.97
    assert joined.rater_confusion(3)[:, 0].min() > 0.85


def test_unrated_items_get_the_class_shares_and_change_nothing():
    table = np.random.default_rng(0).choice(["a", "a", "b"], (40, 3)).astype(object)
    few = DawidSkene().fit(Ratings(table))
    many = DawidSkene().fit(Ratings(np.vstack([table, np.full((760, 3), None)])))
    assert_allclose(many.label_proba_[:40], few.label_proba_, atol=0.01)
    assert_allclose(many.label_proba_[-1], many.class_prior_)


def test_thousands_of_answers_on_one_item_do_not_underflow():
    truth = draw_truth(12, [0.5, 0.5])
    ratings = simulate_raters(truth, [0.6] * 3000, random_state=0)
    assert_array_equal(DawidSkene().fit_predict(ratings), truth)


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["a", "b", "c", "a|b", "!a", "a:0.6", "a:1|c:0.3", "?", None]
            ),
            min_size=3,
            max_size=3,
        ),
        max_size=25,
    ),
    st.sampled_from(MODELS),
)
def test_any_answers_give_distributions_whatever_their_order(rows, model):
    table = np.array([["a", "b", None], *rows], dtype=object)
    fitted = DawidSkene(model).fit(Ratings(table, classes=list("abc")))
    assert_allclose(fitted.label_proba_.sum(axis=1), 1)
    assert_allclose(fitted.confusion_.sum(axis=2), 1)
    assert fitted.confusion_.min() > 0
    turned = clone(fitted).fit(Ratings(table[::-1, ::-1], classes=list("abc")))
    assert_allclose(turned.label_proba_[::-1], fitted.label_proba_, atol=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_a_single_class_is_recovered(model):
    assert (
        DawidSkene(model).fit_predict(Ratings([["a", "a"]] * 3)).tolist() == ["a"] * 3
    )


@pytest.mark.parametrize(
    ("model", "ratings", "message"),
    [
        (DawidSkene(), [["a", "b"]], "Ratings.from_long"),
        (DawidSkene(), Ratings([[None]], classes=["a", "b"]), "No item has an answer"),
        (DawidSkene("onecoin"), Ratings([["a", "b"]]), "Did you mean 'one-coin'"),
        (DawidSkene(shrinkage=0), Ratings([["a", "b"]]), "shrinkage"),
        (DawidSkene(max_iter=0), Ratings([["a", "b"]]), "max_iter"),
        (DawidSkene(known_accuracy={"x": 0.9}), Ratings([["a", "b"]]), "not one of"),
    ],
)
def test_bad_input_is_refused(model, ratings, message):
    with pytest.raises(InputError, match=message):
        model.fit(ratings)
