import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from alphacut.preprocessing import Standardizer


def test_equals_scikit_learn_with_weights_and_missing_values():
    rng = np.random.default_rng(0)
    X = rng.normal(1e8, 3, (60, 4))
    X[rng.random(X.shape) < 0.2] = np.nan
    weights = rng.random(60)
    expected = StandardScaler().fit(X, sample_weight=weights).transform(X)
    scaled = Standardizer().fit(X, sample_weight=weights).transform(X)
    assert_allclose(scaled, np.nan_to_num(expected), atol=1e-6)


def test_constant_and_empty_columns_stay_zero_on_new_rows():
    X = np.column_stack([np.full(7, 0.1), np.full(7, np.nan)])
    assert Standardizer().fit(X).transform(np.array([[5.0, 5.0]])).tolist() == [[0, 0]]


def test_sparse_columns_are_scaled_but_not_centred():
    X = sparse.random_array((40, 5), density=0.3, format="csr", random_state=0)
    expected = StandardScaler(with_mean=False).fit_transform(X).toarray()
    scaler = Standardizer().fit(X)
    assert_allclose(scaler.transform(X).toarray(), expected)
    assert_allclose(scaler.transform(X.toarray()), expected)
