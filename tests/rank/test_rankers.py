import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from alphacut import InputError, KNeighborsRanker, PairwiseRanker, Rankings, load, save
from alphacut.engines._rank_aggregation import borda_votes
from alphacut.losses._kendall import kendall_loss
from alphacut.metrics._rankings import kendall_tau, kendall_tau_scorer

RANKERS = pytest.mark.parametrize(
    "model",
    [
        KNeighborsRanker(),
        PairwiseRanker(30, random_state=0),
        PairwiseRanker(estimator=LogisticRegression(), random_state=0),
        PairwiseRanker(estimator=LinearSVC(), random_state=0),
    ],
)


def problem(n_labels=7, missing=0.4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    truth = (X @ rng.normal(size=(2, n_labels))).argsort().argsort() + 1
    return X, np.where(rng.random(truth.shape) < missing, np.nan, truth), truth


@RANKERS
def test_complete_rankings_are_learned_from_incomplete_ones(model):
    X, seen, truth = problem()
    predicted = model.fit(X[:300], seen[:300]).predict(X[300:])
    assert (np.sort(predicted) == np.arange(1, 8)).all()
    assert kendall_tau(truth[300:], predicted) > 0.85


@RANKERS
def test_a_pair_never_seen_together_is_ordered_through_the_others(model):
    X = np.zeros((20, 1))
    model.fit(X, ["c>b", "b>a"] * 10)
    assert model.predict_rankings(X[:1]).to_text() == ["c>b>a"]
    assert model.score(X[:1], ["c>a"]) == 1
    assert getattr(model, "unseen_pairs_", [("a", "c")]) == [("a", "c")]


@RANKERS
def test_rows_that_order_nothing_are_not_enough(model):
    with pytest.raises(InputError, match="No row puts one label before another"):
        model.fit([[0], [1]], ["a", "a=b"])


@RANKERS
def test_weights_decide_between_opposite_rows(model):
    X, y = np.zeros((4, 1)), ["a>b", "a>b", "a>b", "b>a"]
    assert model.fit(X, y, [1, 1, 1, 90]).predict(X[:1]).tolist() == [[2, 1]]


def test_rankings_pass_through_a_search_over_a_pipeline():
    X, seen, _ = problem(4)
    pipeline = make_pipeline(StandardScaler(), KNeighborsRanker())
    grid = {"kneighborsranker__n_neighbors": [1, 15]}
    search = GridSearchCV(pipeline, grid, scoring=kendall_tau_scorer, cv=3)
    assert search.fit(X, Rankings(seen, list("wxyz"))).best_index_ == 1


def test_neighbours_minimise_the_optimistic_loss():
    _, seen, _ = problem(5)
    every = np.array(list(itertools.permutations(range(1, 6))))
    for rows in seen[:24].reshape(3, 8, 5):
        y, X = Rankings(rows), np.zeros((8, 1))
        shares = np.mean(~np.isnan(rows), axis=1) * y.is_labelled
        best = KNeighborsRanker(8).fit(X, y).predict(X[:1])[0]
        least = min(shares @ kendall_loss(y, ranking) for ranking in every)
        assert shares @ kendall_loss(y, best) == pytest.approx(least)


def test_borda_votes_are_the_mean_over_the_extensions():
    rows = np.array([[1, 2, np.nan, np.nan], [1, 1, 2, np.nan], [2, 1, 2, 2]])
    every = np.array(list(itertools.permutations(range(1, 5))))
    for row, votes in zip(rows, borda_votes(rows), strict=True):
        extends = kendall_loss(np.tile(row, (24, 1)), every) == 0
        assert votes == pytest.approx(np.mean(5 - every[extends], axis=0))


def test_the_audit_completes_rankings_and_doubts_reversed_ones():
    X, seen, truth = problem(5, 0.3)
    seen[:3] = 6 - truth[:3]
    model = PairwiseRanker(50, random_state=0).fit(X, seen)
    assert kendall_loss(seen, model.recovered_).max() == 0
    assert kendall_tau(truth, model.recovered_) > kendall_tau(truth, model.held_out_)
    assert model.doubt_[:3].min() > np.quantile(model.doubt_, 0.97)
    is_complete = ~np.isnan(seen).any(axis=1)
    assert (model.confidence_[is_complete] == 1).all()
    assert 0.5 < model.confidence_[~is_complete].mean() < 1


def test_a_group_does_not_predict_itself():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 3)
    X, y = rng.random((80, 2))[groups], rng.random((80, 3))[groups].argsort() + 1
    model = PairwiseRanker(30, random_state=0)
    assert kendall_tau(y, model.fit(X, y, groups=np.arange(240)).held_out_) > 0.8
    assert kendall_tau(y, model.fit(X, y).held_out_) < 0.2
    assert kendall_tau(y, model.fit(X, y, groups=groups).held_out_) < 0.2


def test_limits_of_a_users_own_estimator(tmp_path):
    X, seen, _ = problem(3)
    model = PairwiseRanker(estimator=KNeighborsClassifier(), random_state=0)
    with pytest.raises(InputError, match="takes no sample_weight"):
        model.fit(X, seen, np.ones(400))
    with pytest.raises(InputError, match="joblib"):
        save(model.fit(X, seen), tmp_path / "model")


@pytest.mark.parametrize(
    "model", [KNeighborsRanker(7), PairwiseRanker(10, random_state=0)]
)
def test_sparse_features_give_the_dense_result(model, tmp_path):
    X, seen, _ = problem(4)
    X = np.column_stack([X, X * (np.abs(X) > 1.5)])
    expected = model.fit(X[:300], seen[:300]).predict(X[300:])
    save(model.fit(sparse.csr_array(X[:300]), seen[:300]), tmp_path / "model")
    for table in (X[300:], sparse.csr_array(X[300:])):
        assert (load(tmp_path / "model").predict(table) == expected).all()


def test_a_refit_with_an_estimator_drops_the_forests_audit():
    X, seen, _ = problem(3)
    model = PairwiseRanker(5, random_state=0).fit(X, seen)
    assert model.doubt_.shape == (400,)
    model.set_params(estimator=LogisticRegression(random_state=0)).fit(
        X[:50], seen[:50]
    )
    assert not hasattr(model, "doubt_")
    with pytest.raises(InputError, match="use a scikit-learn classifier"):
        model.set_params(estimator=StandardScaler()).fit(X, seen)
