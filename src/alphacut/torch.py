"""The fuzzy and credal losses as PyTorch modules. Needs the `torch` extra.

They run the same code as `alphacut.losses`, through the Array API, on the device that
holds the logits. They read no value on the host, so nothing is copied there.
"""

from typing import Any

import numpy as np

from alphacut._arrays import columns, softmax, weighted_sum
from alphacut._errors import InputError, RowError, check_choice
from alphacut._parameters import check_count, check_share
from alphacut.labels import as_fuzzy
from alphacut.losses import (
    PRECISE_LOSSES,
    Aggregate,
    cut_weights,
    divergence,
    optimism,
    project,
)

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "alphacut.torch needs PyTorch: pip install 'alphacut[torch]'.", name="torch"
    ) from error

__all__ = ["CredalLoss", "FuzzyLoss", "LabelRelaxationLoss", "as_degrees"]


def as_degrees(y: Any, device: Any = None) -> torch.Tensor:
    """Check labels of any accepted kind once, and return their degrees as a tensor.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    device : torch.device or str, optional

    Returns
    -------
    Tensor of shape (n_samples, n_classes)

    Examples
    --------
    >>> as_degrees([{"cat"}, {"cat", "dog"}])
    tensor([[1., 0.],
            [1., 1.]])
    """
    degrees = np.array(as_fuzzy(y).degrees)
    return torch.as_tensor(degrees, dtype=torch.get_default_dtype(), device=device)


class _Loss(torch.nn.Module):
    def __init__(self, reduction: str) -> None:
        super().__init__()
        check_choice("reduction", reduction, ["mean", "sum", "none"])
        self.reduction = reduction

    def _per_row(self, logits: torch.Tensor, degrees: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def forward(self, logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        """Return the loss of rows × classes logits against degrees or class positions.

        An invalid label is an error on the CPU. On an accelerator, where looking would
        stall the queue, its loss is NaN: check the labels once, with `as_degrees`.

        Parameters
        ----------
        logits : Tensor of shape (n_samples, n_classes)
        target : Tensor of shape (n_samples, n_classes) or (n_samples,)

        Returns
        -------
        Tensor
        """
        _check_shapes(logits, target)
        # Half precision cannot hold the small probabilities.
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
        given = target if target.ndim == 2 else target[:, None] == columns(logits)
        degrees = given.detach().to(logits.dtype)
        valid = (degrees.amin(dim=1) >= 0) & ((degrees.amax(dim=1) - 1).abs() <= 1e-6)
        if logits.device.type == "cpu" and not valid.all():
            row = int(valid.byte().argmin())
            raise RowError(
                row,
                f"the label is {target[row].tolist()}; use a class position below "
                f"{logits.shape[1]}, or degrees in [0, 1] whose largest is 1. "
                "as_degrees converts probabilities.",
            )
        losses = self._per_row(logits, degrees) * torch.where(valid, 1.0, torch.nan)
        if self.reduction == "none":
            return losses
        return losses.mean() if self.reduction == "mean" else losses.sum()


class FuzzyLoss(_Loss):
    """The fuzzy loss (Eq. 22) of a network's logits.

    The optimistic loss trusts the network's first guesses, so train for a few epochs
    with `aggregate="mean"` before setting it to "min".

    Parameters
    ----------
    loss : {"log", "hinge", "squared", "zero_one", "ordinal"}, default="log"
        See `alphacut.losses.precise_losses`. "zero_one" has no gradient.
    aggregate : {"min", "mean", "max"} or float, default="min"
        See `alphacut.losses.fuzzy_loss`.
    reduction : {"mean", "sum", "none"}, default="mean"

    Examples
    --------
    >>> logits = torch.tensor([[0.2, 0.3, 0.5]]).log()
    >>> round(FuzzyLoss()(logits, torch.tensor([[1, 0.6, 0.2]])).item(), 3)
    1.264
    """

    def __init__(
        self, loss: str = "log", aggregate: Aggregate = "min", reduction: str = "mean"
    ) -> None:
        super().__init__(reduction)
        check_choice("loss", loss, PRECISE_LOSSES)
        optimism(aggregate)
        self.loss = loss
        self.aggregate = aggregate

    def _per_row(self, logits: torch.Tensor, degrees: torch.Tensor) -> torch.Tensor:
        losses = PRECISE_LOSSES[self.loss](logits)[0]
        weights = cut_weights(losses.detach(), degrees, self.aggregate)
        return weighted_sum(weights, losses)


class CredalLoss(_Loss):
    """The credal loss of a network's logits; see `alphacut.losses.credal_loss`.

    Parameters
    ----------
    n_levels : int, optional
        The most distinct degrees in one row, counting 0; 2 for candidate sets. Each
        costs a pass, and by default there are as many passes as classes.
    reduction : {"mean", "sum", "none"}, default="mean"

    Examples
    --------
    >>> logits = torch.tensor([[0.2, 0.3, 0.5]]).log()
    >>> round(CredalLoss()(logits, torch.tensor([[1, 0.6, 0.1]])).item(), 4)
    0.3717
    """

    def __init__(self, n_levels: int | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        if n_levels is not None:
            check_count("n_levels", n_levels)
        self.n_levels = n_levels

    def _per_row(self, logits: torch.Tensor, degrees: torch.Tensor) -> torch.Tensor:
        probabilities, logarithms = softmax(logits)
        n_levels = self.n_levels or logits.shape[1]
        # The projection is a minimiser, so holding it fixed leaves the gradient exact.
        nearest = project(probabilities.detach(), degrees, n_levels)
        finished = (nearest.sum(dim=1) - degrees.amax(dim=1)).abs() < 1e-3
        if (
            logits.device.type == "cpu"
            and not (finished | nearest.isnan().any(1)).all()
        ):
            raise InputError(
                f"A label has more than n_levels={n_levels} distinct degrees; raise it."
            )
        return divergence(nearest, logarithms) * torch.where(finished, 1.0, torch.nan)


class LabelRelaxationLoss(CredalLoss):
    """The credal loss, with degree `alpha` left to the classes that a label rules out.

    It takes the place of `CrossEntropyLoss(label_smoothing=...)` (Lienen and
    Hüllermeier, 2021), and is 0 once the label's class has probability `1 - alpha`.

    Parameters
    ----------
    alpha : float, default=0.1
    n_levels : int, default=2
        As in `CredalLoss`. The default serves precise labels and candidate sets.
    reduction : {"mean", "sum", "none"}, default="mean"

    Examples
    --------
    >>> logits = torch.tensor([[0.2, 0.3, 0.5]]).log()
    >>> round(LabelRelaxationLoss()(logits, torch.tensor([0])).item(), 4)
    1.1457
    """

    def __init__(
        self, alpha: float = 0.1, n_levels: int | None = 2, reduction: str = "mean"
    ) -> None:
        super().__init__(n_levels, reduction)
        check_share("alpha", alpha)
        self.alpha = alpha

    def _per_row(self, logits: torch.Tensor, degrees: torch.Tensor) -> torch.Tensor:
        return super()._per_row(logits, degrees.clamp(min=self.alpha))


def _check_shapes(logits: torch.Tensor, target: torch.Tensor) -> None:
    if not isinstance(target, torch.Tensor):
        raise InputError(
            f"The target is a {type(target).__name__}; make a tensor with as_degrees."
        )
    if logits.ndim != 2 or target.shape not in (logits.shape, logits.shape[:1]):
        raise InputError(
            f"The logits have shape {tuple(logits.shape)} and the target "
            f"{tuple(target.shape)}; pass rows × classes logits, with degrees of that "
            "shape or one class position a row."
        )
    if target.device != logits.device:
        raise InputError(
            f"The logits are on {logits.device} and the target is on {target.device}; "
            "move the labels once, with as_degrees(y, device)."
        )
