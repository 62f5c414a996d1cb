import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.dummy import DummyClassifier

from alphacut._errors import InputError
from alphacut.model_selection import compare, rank_methods
from alphacut.report import (
    plot_comparison,
    plot_critical_difference,
    plot_mean_scores,
    plot_p_values,
)

NOISE = np.random.default_rng(0).normal(size=(20, 3))
SCORES = pd.DataFrame(NOISE + np.array([10, 10, 20]), columns=["a", "$\\x{$", "best"])


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text().strip() for text in ax.texts]


def test_bars_are_means_with_t_intervals_best_first(ax):
    assert plot_mean_scores(SCORES, ax=ax) is ax
    assert ax.patches[0].get_width() == pytest.approx(SCORES["best"].mean())
    whisker = ax.collections[0].get_segments()[0][:, 0]
    expected = stats.ttest_1samp(SCORES["best"], 0).confidence_interval()
    np.testing.assert_allclose(whisker, expected)


def test_times_are_geometric_means(ax):
    times = {"slow": [10, 1000], "fast": [1, 4]}
    plot_mean_scores(times, higher_is_better=False, log=True, ax=ax)
    assert texts(ax) == ["2.00", "100"]
    with pytest.raises(InputError, match="above 0"):
        plot_mean_scores({"a": [0, 1]}, log=True, ax=ax)


def test_a_failed_method_is_shown_as_failed(ax):
    methods = {"bad": DummyClassifier(strategy="?"), "good": DummyClassifier()}
    plot_comparison(compare(methods, np.eye(10), [0, 1] * 5), ax=ax)
    assert texts(ax) == ["0.500", "failed"]


def test_a_bar_joins_only_the_methods_that_do_not_differ(ax):
    ranks = rank_methods(SCORES)
    plot_critical_difference(ranks, ax=ax)
    (bar,) = [line for line in ax.lines if line.get_marker() == "o"]
    assert sorted(bar.get_xdata()) == sorted(ranks.mean_ranks.iloc[:2])
    assert texts(ax)[0] == "best (1.00)"


def test_the_heatmap_writes_each_pair_twice(ax):
    ranks = rank_methods(SCORES)
    plot_p_values(ranks, test="wilcoxon", ax=ax)
    close = f"{ranks.wilcoxon_p.iloc[0, 1]:.3f}".removeprefix("0")
    assert texts(ax) == ["<.001", "<.001", "<.001", close, "<.001", close]


def test_all_tied_methods_can_be_drawn(ax):
    plot_critical_difference(rank_methods(np.ones((3, 2))), ax=ax)
    assert texts(ax) == ["0 (1.50)", "1 (1.50)"]
