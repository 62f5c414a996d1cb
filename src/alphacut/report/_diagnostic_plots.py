"""ROC and calibration plots. Each draws on `ax`, or on a new figure, and returns it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from alphacut.metrics import FEWEST_GROUPS, calibration, read_predictions
from alphacut.report._style import ACCENT, RULE, SERIES, plain_axes, plain_text


def _unit_square(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = plain_axes(ax, 3.2, 3.1)
    ax.plot([0, 1], [0, 1], color=RULE, linestyle="--", linewidth=1.2)
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel=xlabel, ylabel=ylabel)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_roc(
    truth: ArrayLike,
    proba: ArrayLike,
    classes: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each class's ROC curve against the rest, for the seven commonest classes.

    A class needs five true rows and five others. The parameters are those of
    `alphacut.metrics.diagnostics`.

    Parameters
    ----------
    truth : array-like of shape (n_samples,)
        True class names, which may be blank.
    proba : array-like of shape (n_samples, n_classes)
    classes : array-like of shape (n_classes,), optional
        The columns' names. By default a frame's, or 0, 1, ...
    ax : matplotlib.axes.Axes, optional
        By default a new figure's.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_roc(["a", "b"] * 5, [[0.8, 0.2], [0.4, 0.6]] * 5, ["a", "b"])
    """
    true, scores, names = read_predictions(truth, proba, classes)
    scores, true = scores[true >= 0], true[true >= 0]
    ax = _unit_square(ax, "False positives (1 − specificity)", "Sensitivity")
    cases = np.bincount(true, minlength=len(names))
    drawn = np.flatnonzero(np.minimum(cases, len(true) - cases) >= FEWEST_GROUPS)
    drawn = np.sort(drawn[np.argsort(-cases[drawn], kind="stable")][: len(SERIES)])
    curves = []
    for k, colour in zip(drawn, SERIES, strict=False):
        false, found, _ = roc_curve(true == k, scores[:, k])
        curves += ax.plot(false, found, color=colour, linewidth=1.7)
    labels = [plain_text(name) for name in names[drawn]]
    ax.legend(curves, labels, loc="lower right", frameon=False)
    return ax


def plot_calibration(
    truth: ArrayLike,
    proba: ArrayLike,
    classes: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw `alphacut.metrics.calibration`: stated probabilities against outcomes.

    Parameters
    ----------
    truth : array-like of shape (n_samples,)
        True class names, which may be blank.
    proba : array-like of shape (n_samples, n_classes)
    classes : array-like of shape (n_classes,), optional
        The columns' names. By default a frame's, or 0, 1, ...
    groups : array-like of shape (n_samples,), optional
        Rows that share a value, such as a patient, count as one unit.
    ax : matplotlib.axes.Axes, optional
        By default a new figure's.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_calibration([1, 1, 1, 0] * 5, [[0.2, 0.8]] * 20)
    """
    table = calibration(truth, proba, classes, groups=groups)
    names = read_predictions(truth, proba, classes)[2]
    followed = plain_text(names[1]) if len(names) == 2 else "the likeliest class"
    ax = _unit_square(ax, f"Stated probability of {followed}", "How often that was so")
    ax.vlines(table["stated"], table["low"], table["high"], ACCENT, alpha=0.35, lw=4)
    ax.plot(table["stated"], table["observed"], "o-", color=ACCENT, ms=5, clip_on=False)
    return ax
