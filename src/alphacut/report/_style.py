"""What all the plots share: colours, plain axes, and names that stay text."""

from collections.abc import Iterable
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK = "#1d2733"
MUTED = "#5b6775"
RULE = "#d9dee4"
ACCENT = "#1f6f8b"
WARM = "#c8601a"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LONGEST_NAME = 24


class FittedFigure(Figure):
    """A figure that takes the size that its plot asks for."""


def percent(share: float) -> str:
    """Round to whole percents, but never to 0% or 100% from a share that is neither."""
    if 0 < share <= 0.005 or 0.995 <= share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def plain_text(name: object, longest: int = LONGEST_NAME) -> str:
    """Return a name that Matplotlib draws as it is, shortened in the middle if long."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    if len(text) > longest:
        text = f"{text[: longest - 8]}…{text[-7:]}"
    return text.replace("$", r"\$")


def plain_texts(names: Iterable[Any]) -> list[str]:
    """Apply `plain_text` to each name."""
    return [plain_text(name) for name in names]


def plain_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Style the axes, or those of a new figure of this size in inches."""
    if ax is None:
        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    elif isinstance(ax.figure, FittedFigure):
        ax.figure.set_size_inches(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(length=0, pad=5, labelcolor=INK)
    ax.xaxis.label.set_color(MUTED)
    ax.yaxis.label.set_color(MUTED)
    ax.set_axisbelow(True)
    return ax
