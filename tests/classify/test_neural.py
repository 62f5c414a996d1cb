import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning

from alphacut import FuzzyLabels, GRMMLPClassifier, InputError, POPClassifier
from alphacut.classify._pop import PurifyingTeacher
from alphacut.engines._mlp import Network

PRIOR = [1, 0.6, 0.2]


@pytest.mark.parametrize("learner", [GRMMLPClassifier, POPClassifier])
@pytest.mark.parametrize("hidden", [32, (16, 16)])
def test_learns_a_curved_boundary(learner, hidden):
    X, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    model = learner(hidden_layer_sizes=hidden, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.98


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"aggregate": "mean"}, [2 / 3, 4 / 15, 1 / 15]),
        ({"aggregate": "min"}, [1, 0, 0]),
        ({"aggregate": "max"}, [0.4, 0.4, 0.2]),
        ({"aggregate": "mean", "loss": "ordinal"}, [2 / 3, 4 / 15, 1 / 15]),
    ],
)
def test_reaches_the_minimiser_of_each_loss(settings, expected):
    X = np.zeros((200, 1))
    model = GRMMLPClassifier(**settings, random_state=0).fit(
        X, FuzzyLabels([PRIOR] * 200)
    )
    assert_allclose(model.predict_proba(X[:1]), [expected], atol=0.03)


def test_the_credal_loss_stops_at_the_edge_of_the_credal_set():
    X = np.zeros((200, 1))
    y = FuzzyLabels([[1, 0.1]] * 150 + [[0.1, 1]] * 50)
    model = GRMMLPClassifier("credal", random_state=0).fit(X, y)
    assert_allclose(model.predict_proba(X[:1]), [[0.7, 0.3]], atol=0.02)


def test_self_supervision_follows_the_unlabelled_rows():
    X, y = make_moons(400, noise=0.08, random_state=0)
    labels = FuzzyLabels.from_labels(np.where(np.arange(400) < 12, y, -1), missing=-1)
    model = GRMMLPClassifier(self_supervised=True, noise=0.2, random_state=0)
    alone = GRMMLPClassifier(random_state=0).fit(X[:12], y[:12]).score(X, y)
    assert model.fit(X, labels).score(X, y) > alone


def test_proden_weighs_the_prediction_by_the_degrees():
    teacher = PurifyingTeacher(FuzzyLabels([[1, 0.5, 0]]), 0, 0, 0, None)
    biases = np.log([1, 1, 1, 0.2, 0.3, 0.5], dtype=np.float32)
    network = Network(np.array([1, 3]), biases)
    targets = teacher.lesson(network, np.array([0]), np.zeros((1, 1), np.float32), 0.1)[
        1
    ]
    assert_allclose(targets, [[4 / 7, 3 / 7, 0]], atol=1e-6)


def test_purification_only_shrinks_and_never_empties():
    teacher = PurifyingTeacher(FuzzyLabels([[1, 1, 1]]), 0.001, 1, 0, None)
    teacher.purify(np.array([[0.7, 0.2995, 0.0005]]))
    assert np.isfinite(teacher.log_degrees).tolist() == [[True, True, False]]
    assert teacher.threshold == 0.001
    for _ in range(20):
        teacher.purify(np.array([[0.8, 0.2, 0]]))
    assert np.isfinite(teacher.log_degrees).tolist() == [[True, False, False]]
    assert teacher.threshold == 0.4


def test_stopping_early_and_overflow_are_reported():
    X, y = make_moons(400, random_state=0)
    with pytest.warns(ConvergenceWarning, match="n_epochs"):
        GRMMLPClassifier(n_epochs=1, random_state=0).fit(X, y)
    with pytest.raises(InputError, match="learning_rate"):
        GRMMLPClassifier(learning_rate=1e30, weight_decay=0, random_state=0).fit(X, y)


def test_a_network_too_large_is_refused():
    with pytest.raises(InputError, match="GRMLinearClassifier"):
        POPClassifier(hidden_layer_sizes=(10**5, 10**5)).fit([[0], [1]], [0, 1])
