"""alphacut's own members: which a table gets, and how a model file names them."""

from typing import Any

import numpy as np

from alphacut._state import Stored
from alphacut.disambiguation._pilot import Pilot
from alphacut.disambiguation.members._forest import ForestMember, ForestModel
from alphacut.disambiguation.members._kernel_tuning import choose_kernels
from alphacut.disambiguation.members._kernels import KernelMember, KernelModel
from alphacut.disambiguation.members._learned_kernel import LearnedKernel
from alphacut.disambiguation.members._linear import LinearMember, LinearModel
from alphacut.disambiguation.members._protocol import Member, Model, Sample

_MODELS: dict[str, Any] = {
    "kernel": KernelModel,
    "linear": LinearModel,
    "forest": ForestModel,
}
# The learned kernel is left out where the pilot is already this sure of its rows, and
# where its discriminants, which cost the square of the classes, would be too slow.
_EASY = 0.98
MOST_LEARNED_CLASSES = 1000


def default_members(core: Sample, pilot: Pilot) -> list[Member]:
    """Return kernel ridge models, logistic regression and a forest."""
    rounds, n_classes = pilot.rounds, len(pilot.rounds.prior)
    kernels = [KernelMember(core, choice) for choice in choose_kernels(pilot)]
    members: list[Member] = [*kernels]
    is_easy = np.vdot(rounds.predicted, rounds.targets) > _EASY * len(rounds.rows)
    if core.folds(2).any():
        if n_classes <= MOST_LEARNED_CLASSES and not is_easy:
            members.append(LearnedKernel(core, kernels[0].smoother))
        if LinearMember.suits(core, n_classes):
            members.append(LinearMember(core, n_classes))
    return [*members, ForestMember(core)]


def read_model(stored: Stored, n_features: int, n_dense: int, n_classes: int) -> Model:
    """Rebuild a member from a model file. The dense view has `n_dense` columns."""
    kind = _MODELS[stored.text("kind", list(_MODELS))]
    return kind.from_state(stored, n_features, n_dense, n_classes)
