"""How much of a held-out prediction is its row's own label, come back to it.

A row helps its neighbours to choose among their candidates, and they then predict what
it told them. Where the features can hardly tell the candidates apart, as with guessed
ages, whole neighbourhoods agree on an arbitrary choice and seem sure of it.
"""

from collections.abc import Sequence

import numpy as np

from alphacut._typing import Bools, Floats
from alphacut.disambiguation._rounds import Reweighting
from alphacut.engines.kernel_ridge import Smoother

_FOLDS = 3
_ROUNDS = 4
_CELLS_FOR_ONE_FOLD = 200_000
# In nats a row. Below this, the rounds gain more from trust than they lose to it.
_HARMLESS = 0.6
_LEAST_TRUST = 0.35


def trust_in_predictions(pilot: Reweighting, smoothers: Sequence[Smoother]) -> float:
    """Return a factor for the predictions' power, which is 1 unless they echo.

    The pilot's rounds run again with some labels hidden. The echo is how much better
    the labels that took part are predicted than the hidden ones.
    """
    evidence, rows = pilot.evidence, pilot.rows
    given = evidence.posterior(rows, np.tile(evidence.shares, (len(rows), 1)), 0.0)
    if given.max(axis=1).mean() > 0.9 or len(rows) < 10 * _FOLDS:
        return 1.0
    fold, echoes = np.arange(len(rows)) % _FOLDS, []
    for each in range(1 if given.size > _CELLS_FOR_ONE_FOLD else _FOLDS):
        predicted = _rounds_without(fold == each, given, pilot, smoothers)
        fits = np.log(np.einsum("ik,ik->i", predicted, evidence.ratios(rows)) + 1e-3)
        echoes.append(fits[fold != each].mean() - fits[fold == each].mean())
    return float(np.clip(np.exp(1.5 * (_HARMLESS - np.mean(echoes))), _LEAST_TRUST, 1))


def _rounds_without(
    is_hidden: Bools, given: Floats, pilot: Reweighting, smoothers: Sequence[Smoother]
) -> Floats:
    # Blurring over grades would hide from this trial an echo that the members keep.
    evidence, blend = pilot.evidence, pilot.blend.unblurred()
    targets = np.where(is_hidden[:, None], evidence.shares, given)
    for _ in range(_ROUNDS):
        predicted = blend.proba([smoother.held_out(targets) for smoother in smoothers])
        targets = evidence.posterior(pilot.rows, predicted, blend.noise, evidence.heat)
        targets[is_hidden] = predicted[is_hidden]
    return predicted
