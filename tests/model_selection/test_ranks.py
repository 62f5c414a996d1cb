import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

from alphacut._errors import InputError
from alphacut.model_selection import rank_methods


@pytest.mark.parametrize("seed", range(3))
def test_p_values_agree_with_other_libraries(seed):
    values = np.random.default_rng(seed).normal([0, 0.3, 1, 2], size=(15, 4))
    ranks = rank_methods(pd.DataFrame(values, columns=list("wxyz")))
    assert ranks.friedman_p == pytest.approx(stats.friedmanchisquare(*values.T).pvalue)
    np.testing.assert_allclose(
        ranks.mean_ranks, stats.rankdata(-values, axis=1).mean(0)
    )
    np.testing.assert_allclose(
        ranks.wilcoxon_p, scikit_posthocs.posthoc_wilcoxon(values.T, p_adjust="holm")
    )
    np.testing.assert_allclose(
        ranks.nemenyi_p, scikit_posthocs.posthoc_nemenyi_friedman(values), atol=1e-9
    )
    assert list(ranks.wilcoxon_p.index) == list(ranks.nemenyi_p.columns) == list("wxyz")


@pytest.mark.parametrize("n_sets", [4, 7, 14, 60])
def test_wilcoxon_equals_scipys_with_ties(n_sets):
    values = np.random.default_rng(n_sets).integers([4, 6], size=(n_sets, 2))
    expected = stats.wilcoxon(*values.T).pvalue
    assert rank_methods(values).wilcoxon_p.loc[0, 1] == pytest.approx(expected)


def test_times_rank_the_other_way():
    times = {"slow": [5, 6], "fast": [1, 2], "fair": [3, 4]}
    assert rank_methods(times, higher_is_better=False).mean_ranks.tolist() == [3, 1, 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_methods", [2, 3])
def test_all_tied_scores_show_no_difference(n_methods):
    ranks = rank_methods(np.tile([[0.5], [0.7], [0.9]], n_methods))
    assert ranks.friedman_p == 1
    assert (ranks.mean_ranks == (n_methods + 1) / 2).all()
    np.testing.assert_allclose([ranks.wilcoxon_p, ranks.nemenyi_p], 1)


def test_two_methods_get_the_sign_tests_chi_square():
    ranks = rank_methods({"a": np.arange(1.0, 10), "b": np.zeros(9)})
    assert ranks.friedman_p == pytest.approx(stats.chi2.sf(9, 1))
    assert ranks.nemenyi_p.loc["a", "b"] == pytest.approx(ranks.friedman_p)
    assert ranks.wilcoxon_p.loc["a", "b"] == pytest.approx(2 / 2**9)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"a": [1, 2]}, "at least two methods"),
        ({"a": [1], "b": [2], "c": [3]}, "at least two data sets"),
        ({"a": [1, 2], "b": [2, np.nan]}, "'b' has the score nan on data set '1'"),
        ({"set": ["iris", "wine"], "b": [2, 1]}, "'set' has the score iris"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "'a' repeats"),
    ],
)
def test_bad_input_names_its_cause(scores, message):
    with pytest.raises(InputError, match=message):
        rank_methods(scores)
