import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from alphacut.engines.svm import _dual, _kernel
from alphacut.engines.svm._dual import Dual
from alphacut.engines.svm._kernel import Gram, Kernel
from alphacut.engines.svm._primal import linear_coefficients


def draw_costs(X, rng):
    """Give rows a cost for one class, for both or for neither."""
    side = X[:, 0] + rng.normal(size=len(X)) > 0
    costs = rng.random((2, len(X))) * (rng.random((2, len(X))) < 0.3)
    return costs + np.array([side, ~side]) * (rng.random(len(X)) < 0.8)


def libsvm(X, costs, name):
    kept = costs.ravel() > 0
    model = SVC(kernel=name, gamma=0.2, coef0=1, degree=2, tol=1e-4, random_state=0)
    signs = np.repeat([1, -1], len(X))
    model.fit(np.vstack([X, X])[kept], signs[kept], costs.ravel()[kept])
    return model.decision_function(X)


@pytest.mark.parametrize("name", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("n_rows", [40, 200, 1100])
def test_each_new_set_of_costs_gives_libsvms_answer(name, n_rows, monkeypatch):
    # The longest table then needs several working sets a scan, and evicts rows.
    monkeypatch.setattr(_kernel, "_CACHED_CELLS", 50_000)
    monkeypatch.setattr(_dual, "_ROWS_FOR_EACH_SET", 1000)
    rng = np.random.default_rng(n_rows)
    X = rng.normal(size=(n_rows, 25 if n_rows == 40 else 3))
    gram, stop = Gram(X, Kernel(name, 0.2, 2, 1)), threading.Event()
    first = Dual(gram, np.arange(0, n_rows, 2), stop)
    first.solve(*draw_costs(X[::2], rng), 1e-3)
    dual = Dual(gram, np.arange(n_rows), stop)
    dual.resume(first.machine())
    for _ in range(2):
        costs = draw_costs(X, rng)
        dual.solve(*costs, 1e-4)
        assert_allclose(dual.decisions(), libsvm(X, costs, name), atol=0.01)


def test_newtons_method_alone_solves_the_linear_svm():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    costs = 5 * draw_costs(X, rng)
    coefficients = linear_coefficients(X, costs, np.zeros(300), 1e-3, lambda: None)
    assert abs(coefficients.sum()) < 1e-6
    assert np.ptp(X @ (coefficients @ X) - libsvm(X, costs, "linear")) < 0.02


def test_running_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr(_dual, "_MOST_STEPS", 0)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2))
    dual = Dual(Gram(X, Kernel("poly", 1.0, 1)), np.arange(100), threading.Event())
    with pytest.warns(ConvergenceWarning):
        dual.solve(*1e6 * draw_costs(X, rng), 1e-3)
