"""How far to leave the plain vote: as far as held-out answers support."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alphacut._typing import Floats
from alphacut.labels import Ratings
from alphacut.raters._estimation import Estimate
from alphacut.raters._held_out import HeldOutAnswers

# Models are compared on items with about this many answers x classes between them.
MOST_CELLS = 150_000
# Where errors correlate, the likelihood rewards taking a shared error for the truth.
# The vote's share of the labels that judge the raters grows with the correlation.
ANCHOR_PER_CORRELATION, MOST_ANCHOR = 5.0, 0.4
# The answers show only the part of a shared error that some rater escapes.
UNSEEN_CORRELATION = 1.5
# In nats an answer. Past this, no model of independent raters explains the answers.
MOST_MISFIT = 0.003


class Selection(NamedTuple):
    """A rater model, its anchor to the vote, and the correlation of raters' errors."""

    model: str
    anchor: float = 0.0
    correlation: float = 0.0


DEPENDENT_RATERS = Selection("vote", 0.1, 0.15)


def select_model(
    ratings: Ratings, fit: Callable[[Ratings, str], Estimate]
) -> Selection:
    """Climb from the vote through one coin to whole confusions."""
    if not np.isnan(ratings.known_accuracy).any():
        return Selection("one-coin")
    n_classes = len(ratings.classes)
    share = MOST_CELLS / max(len(ratings.item) * n_classes, 1)
    if share < 1:
        rated = np.random.default_rng(0).permutation(
            np.flatnonzero(ratings.is_labelled)
        )
        ratings = ratings[np.sort(rated[: max(int(share * len(rated)), 1000)])]

    # The pool's confusions have seen the held-out answers, which flatters them by
    # about half a nat each.
    richest, flattery = "full", n_classes * (n_classes - 1) / 2
    if ratings.ordered and n_classes > 2:
        richest, flattery = "ordinal", 0.0
    best, best_fits = _trial("vote", HeldOutAnswers(fit(ratings, "vote")))
    if not len(best_fits):
        return best
    tried, fits = _trial("one-coin", HeldOutAnswers(fit(ratings, "one-coin")))
    if fits.sum() > best_fits.sum() + 1:
        best, best_fits = tried, fits
    held_out = HeldOutAnswers(fit(ratings, richest))
    if _exceeds(misfit := held_out.misfit(), 1) and misfit.mean() > MOST_MISFIT:
        return DEPENDENT_RATERS
    tried, fits = _trial(richest, held_out)
    return tried if _exceeds(fits - best_fits, 1 + flattery) else best


def _trial(model: str, held_out: HeldOutAnswers) -> tuple[Selection, Floats]:
    mean, low = held_out.correlation()
    anchor = min(ANCHOR_PER_CORRELATION * low, MOST_ANCHOR)
    selection = Selection(model, anchor, UNSEEN_CORRELATION * mean)
    return selection, held_out.log_likelihood(mean)


def _exceeds(gains: Floats, margin: float) -> bool:
    """Tell whether the gains' sum passes the margin by two standard errors."""
    return bool(gains.sum() > margin + 2 * np.linalg.norm(gains))
