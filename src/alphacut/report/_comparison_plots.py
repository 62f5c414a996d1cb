"""Figures that compare methods."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from scipy import stats

from alphacut._errors import InputError, check_choice
from alphacut.model_selection import MethodRanks, checked_scores
from alphacut.report._style import (
    ACCENT,
    INK,
    MUTED,
    plain_axes,
    plain_text,
    plain_texts,
)

if TYPE_CHECKING:
    from alphacut.model_selection import Comparison

_PALE = "#a9c7d3"
_TESTS = {"wilcoxon": "Wilcoxon-Holm", "nemenyi": "Nemenyi"}
_P_BANDS = [0, 0.001, 0.01, 0.05, 1.01]
_P_COLOURS = ["#a63603", "#f0915a", "#fddcc0", "#f2f4f6"]


def plot_comparison(comparison: "Comparison", *, ax: Axes | None = None) -> Axes:
    """Draw each method's cross-validated score, with its 95% interval.

    The best method and those that cannot be told from it are dark.

    Parameters
    ----------
    comparison : Comparison
        From `alphacut.model_selection.compare`.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from alphacut.model_selection import compare
    >>> result = compare({"constant": DummyClassifier()}, np.eye(10), [0, 1] * 5)
    >>> plot_comparison(result).get_xlabel()
    'mean possibility (higher is better), with 95% intervals'
    """
    table, scorer = comparison.table, comparison.scorer
    ax = _bars(table, np.where(table["near_best"], ACCENT, _PALE), ax)
    direction = "higher" if scorer.higher_is_better else "lower"
    name = plain_text(scorer.name, 60)
    ax.set_xlabel(f"{name} ({direction} is better), with 95% intervals")
    return ax


def plot_mean_scores(
    scores: Any,
    *,
    name: str = "score",
    higher_is_better: bool = True,
    log: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw each method's mean over data sets, with its 95% interval (Figure 2).

    Parameters
    ----------
    scores : DataFrame of shape (n_data_sets, n_methods)
    name : str, default="score"
        What the numbers are.
    higher_is_better : bool, default=True
        The best method is on top.
    log : bool, default=False
        Draw geometric means on a logarithmic axis, as suits times.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_mean_scores({"a": [0.9, 0.8], "b": [0.6, 0.7]}).get_xlabel()
    'mean score, with 95% intervals'
    """
    values = checked_scores(scores)
    if log and (values <= 0).any(axis=None):
        raise InputError("A logarithmic axis needs scores above 0; pass log=False.")
    values = np.log(values) if log else values
    mean, margin = values.mean(), values.sem() * stats.t.ppf(0.975, len(values) - 1)
    table = pd.DataFrame({"score": mean, "low": mean - margin, "high": mean + margin})
    table = table.sort_values("score", ascending=not higher_is_better, kind="stable")
    ax = _bars(np.exp(table) if log else table, ACCENT, ax, log)
    kind = "geometric mean" if log else "mean"
    ax.set_xlabel(f"{kind} {plain_text(name, 60)}, with 95% intervals")
    return ax


def plot_critical_difference(
    ranks: MethodRanks,
    *,
    test: str = "wilcoxon",
    level: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean ranks, joining methods that do not differ (Figures 3 and 4).

    Parameters
    ----------
    ranks : MethodRanks
        From `alphacut.model_selection.rank_methods`.
    test : {"wilcoxon", "nemenyi"}, default="wilcoxon"
    level : float, default=0.05
        A bar joins methods whose p-values are all at least this.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from alphacut.model_selection import rank_methods
    >>> ranks = rank_methods({"a": [3, 3], "b": [2, 1], "c": [1, 2]})
    >>> plot_critical_difference(ranks).texts[0].get_text().strip()
    'a (1.00)'
    """
    # It imports seaborn, which no other figure needs.
    from scikit_posthocs import critical_difference_diagram

    p_values = _p_values(ranks, test)
    methods = p_values.index
    ax = plain_axes(ax, 6.4, 1.3 + 0.2 * len(methods))
    # Numbers stand in for names, which may be alike once shortened.
    mean_ranks = pd.Series(ranks.mean_ranks[methods].to_numpy())
    drawn = critical_difference_diagram(
        mean_ranks,
        pd.DataFrame(p_values.to_numpy()),
        alpha=level,
        ax=ax,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette=[MUTED] * len(methods),
        elbow_props={"linewidth": 0.8},
        marker_props={"s": 16},
        crossbar_props={"color": ACCENT, "linewidth": 2.5, "marker": "o", "ms": 5},
        text_h_margin=0.05 * len(methods),
    )
    for label in drawn["labels"]:
        index = int(label.get_text())
        label.set_text(f" {plain_text(methods[index])} ({mean_ranks[index]:.2f}) ")
        label.set_color(INK)
    ax.spines["top"].set(visible=True, color=MUTED, bounds=(1, len(methods)))
    ax.set_xticks(range(1, len(methods) + 1))
    ax.set_xlim(1 - 0.35 * len(methods), 1.35 * len(methods))
    ax.set_xlabel(
        f"mean rank; joined methods do not differ ({_TESTS[test]}, {level:g})"
    )
    return ax


def plot_p_values(
    ranks: MethodRanks, *, test: str = "nemenyi", ax: Axes | None = None
) -> Axes:
    """Draw the p-value of each pair of methods, best first (Figures 3 and 4).

    Cells darken below 0.05, 0.01 and 0.001.

    Parameters
    ----------
    ranks : MethodRanks
        From `alphacut.model_selection.rank_methods`.
    test : {"nemenyi", "wilcoxon"}, default="nemenyi"
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from alphacut.model_selection import rank_methods
    >>> ranks = rank_methods({"a": [3, 3], "b": [2, 1], "c": [1, 2]})
    >>> plot_p_values(ranks).get_xlabel()
    'Nemenyi p-values; shaded pairs differ'
    """
    p_values = _p_values(ranks, test)
    names = plain_texts(p_values.index)
    ax = plain_axes(ax, 2.2 + 0.5 * len(names), 1.6 + 0.32 * len(names))
    cells = np.ma.masked_array(p_values.to_numpy(), np.eye(len(names), dtype=bool))
    ax.pcolormesh(
        cells,
        cmap=ListedColormap(_P_COLOURS),
        norm=BoundaryNorm(_P_BANDS, len(_P_COLOURS)),
        edgecolors="white",
    )
    for (row, column), p in np.ma.ndenumerate(cells):
        tiny = p < _P_BANDS[1]
        ax.text(
            column + 0.5,
            row + 0.5,
            "<.001" if tiny else f"{p:.3f}".removeprefix("0"),
            color="white" if tiny else INK,
            ha="center",
            va="center",
            fontsize="x-small",
        )
    centres = np.arange(len(names)) + 0.5
    ax.set_xticks(centres, names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(centres, names)
    ax.set_ylim(len(names), 0)
    ax.spines[:].set_visible(False)
    ax.set_xlabel(f"{_TESTS[test]} p-values; shaded pairs differ")
    return ax


def _p_values(ranks: MethodRanks, test: str) -> pd.DataFrame:
    check_choice("test", test, _TESTS)
    order = ranks.mean_ranks.sort_values(kind="stable").index
    matrix = ranks.wilcoxon_p if test == "wilcoxon" else ranks.nemenyi_p
    return matrix.loc[order, order]


def _bars(
    table: pd.DataFrame, colours: Any, ax: Axes | None, log: bool = False
) -> Axes:
    ax = plain_axes(ax, 6.4, 0.9 + 0.32 * len(table))
    score, low, high = table[["score", "low", "high"]].to_numpy(float).T
    rows = np.arange(len(table))
    ax.barh(rows, score, height=0.62, color=colours, log=log)
    ax.errorbar(score, rows, xerr=[score - low, high - score], fmt="none", color=INK)
    for row, value in enumerate(score):
        shown = f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
        ax.text(
            1.02,
            row,
            "failed" if np.isnan(value) else shown,
            transform=ax.get_yaxis_transform(),
            va="center",
            color=INK,
        )
    ax.set_yticks(rows, plain_texts(table.index))
    ax.set_ylim(len(table) - 0.4, -0.6)
    return ax
