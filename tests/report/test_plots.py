import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from alphacut import Intervals
from alphacut.report import plot_confusion, plot_intervals, plot_raters, plot_roc


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_a_plot_without_axes_makes_its_own_figure():
    ax = plot_confusion([[3, 1], [0, 2]], ["mild", "grave"])
    assert [text.get_text() for text in ax.texts] == ["75%", "25%", "100%"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["mild", "grave"]
    pyplot.close(ax.figure)


def test_of_many_classes_the_most_confused_are_shown_in_order(ax):
    counts = np.eye(500) * 10
    counts[np.arange(400, 415), np.arange(401, 416)] = np.arange(1, 16)
    labels = plot_confusion(counts, ax=ax).get_yticklabels()
    assert [label.get_text() for label in labels] == [str(k) for k in range(400, 416)]


def test_the_area_under_a_drawn_curve_is_the_auc(ax):
    rng = np.random.default_rng(0)
    truth, proba = rng.integers(2, size=50), rng.dirichlet([1, 1, 1], 50)
    _, *curves = plot_roc(truth, proba, ax=ax).lines
    areas = [np.trapezoid(curve.get_ydata(), curve.get_xdata()) for curve in curves]
    assert_allclose(areas, [roc_auc_score(truth == k, proba[:, k]) for k in range(2)])


def test_many_raters_become_a_histogram_without_the_unknown(ax):
    table = pd.DataFrame({"accuracy": [0.7] * 100 + [np.nan] * 5})
    assert sum(bar.get_height() for bar in plot_raters(table, ax=ax).patches) == 100


def test_open_intervals_reach_the_edge(ax):
    plot_intervals(Intervals.parse(["4+", "<2"]), [5, 1], ax=ax)
    bottom, top = ax.get_ylim()
    bars = [segment[:, 1] for segment in ax.collections[0].get_segments()]
    assert_allclose(bars, [[bottom, 2], [4, top]])
