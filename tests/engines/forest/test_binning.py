import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from alphacut import InputError
from alphacut.engines.forest import bin_features
from alphacut.engines.forest._binning import MISSING


@given(arrays(float, (12, 3), elements=st.floats(allow_infinity=False)))
def test_few_values_are_numbered_in_order(X):
    codes = bin_features(X).codes
    assert_array_equal(codes == MISSING, np.isnan(X))
    for column, numbers in zip(X.T, codes.T, strict=True):
        present = ~np.isnan(column)
        expected = np.unique(column[present], return_inverse=True)[1]
        assert_array_equal(numbers[present], expected)


def test_many_values_agree_with_searchsorted():
    X = np.random.default_rng(0).standard_cauchy((9000, 35))
    features = bin_features(X, n_jobs=3)
    per_feature = np.split(features.bins.edges, features.bins.starts[1:-1])
    for column, codes, edges in zip(X.T, features.codes.T, per_feature, strict=True):
        assert_array_equal(codes, np.searchsorted(edges, column))
        assert len(np.unique(codes)) == 2**18 // 35


def test_outliers_and_gaps_keep_their_own_edges():
    rng = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2, 3], [3, 160_017, 140_003, 5])
    x = np.array([-1e9, 0, 2, 1e9])[groups] + rng.random(len(groups))
    codes = bin_features(x[:, None]).codes[:, 0]
    for group in range(3):
        assert codes[groups == group].max() < codes[groups == group + 1].min()


def test_sparse_and_single_precision_give_the_same_bins():
    X = np.random.default_rng(0).poisson(0.3, (200, 600)).astype(float)
    for other in (sparse.coo_array(X), X.astype(np.float32), np.asfortranarray(X)):
        assert_array_equal(bin_features(other).codes, bin_features(X).codes)


def test_bad_shapes_and_sizes_are_refused():
    with pytest.raises(InputError, match="rows by features"):
        bin_features(np.zeros((0, 3)))
    with pytest.raises(InputError, match="GRMLinearClassifier"):
        bin_features(sparse.csr_array((100_000, 100_000)))


@given(arrays(float, (6, 4), elements=st.sampled_from([0, 0, 0, -2, 1, 3, np.nan])))
def test_sparse_cells_of_any_sign_and_repeated_entries_are_binned_as_dense(X):
    once = sparse.csr_array(X / 2)
    parts = once.data.repeat(2), once.indices.repeat(2), 2 * once.indptr
    ours, expected = bin_features(sparse.csr_array(parts, X.shape)), bin_features(X)
    assert_array_equal(ours.bins.edges, expected.bins.edges)
    assert_array_equal(ours.codes, expected.codes)
