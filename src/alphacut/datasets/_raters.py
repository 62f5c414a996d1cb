"""Simulated raters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from alphacut._errors import InputError
from alphacut._typing import Floats, Seed
from alphacut.datasets._checks import check_shares, true_labels
from alphacut.labels import Ratings

# Each further grade away is this much less likely as an answer.
_NEAR_MISS_DECAY = 0.2


def make_confusions(
    n_classes: int,
    accuracy: ArrayLike = (0.9, 0.8, 0.7),
    *,
    confusion: ArrayLike = 0.0,
    ordered: bool = False,
    bias: ArrayLike = 0.0,
    random_state: Seed = None,
) -> Floats:
    """Build the confusion matrices of simulated raters.

    Parameters
    ----------
    n_classes : int
        At least 2.
    accuracy : array-like of shape (n_raters,)
        How often each rater is right, before any `bias`.
    confusion : float or array-like of shape (n_raters,), default=0.0
        Share of a rater's errors that go to one typical wrong class, which is drawn
        for each rater and true class.
    ordered : bool, default=False
        Whether classes are grades. Each further grade away is then five times rarer
        as an error.
    bias : float or array-like of shape (n_raters,), default=0.0
        For grades: each step up multiplies an answer's odds by ``exp(bias)``. A rater
        at 1 clearly grades high, and one at -1 low.
    random_state : int or RandomState, optional

    Returns
    -------
    ndarray of shape (n_raters, n_classes, n_classes)
        The probability of each answer (last axis) given the true class.

    Examples
    --------
    >>> make_confusions(3, [0.7], ordered=True, random_state=0)[0, 0].round(2).tolist()
    [0.7, 0.25, 0.05]
    """
    if n_classes < 2:
        raise InputError(f"Raters need at least 2 classes, and there is {n_classes}.")
    check_shares("accuracy", accuracy)
    check_shares("confusion", confusion)
    if np.ndim(accuracy) != 1 or not np.size(accuracy):
        raise InputError("accuracy takes one number a rater, such as [0.9, 0.8].")
    n_raters = np.size(accuracy)
    right = _per_rater("accuracy", accuracy, n_raters)
    systematic = _per_rater("confusion", confusion, n_raters)
    lean = _per_rater("bias", bias, n_raters)
    if lean.any() and not ordered:
        raise InputError("bias moves answers along grades; pass ordered=True.")

    same = np.eye(n_classes)
    grades = np.arange(n_classes)
    steps = grades - grades[:, None]
    errors = (1 - same) * (_NEAR_MISS_DECAY ** np.abs(steps) if ordered else 1)
    errors /= errors.sum(axis=1, keepdims=True)
    offsets = check_random_state(random_state).randint(
        1, n_classes, (n_raters, n_classes)
    )
    typical = same[(grades + offsets) % n_classes]
    matrices = right * same + (1 - right) * (
        systematic * typical + (1 - systematic) * errors
    )
    matrices *= np.exp(np.clip(lean * steps, -300, 300))
    return matrices / matrices.sum(axis=2, keepdims=True)


def simulate_raters(
    y: Any,
    accuracy: ArrayLike = (0.9, 0.8, 0.7),
    *,
    confusion: ArrayLike = 0.0,
    missing: ArrayLike = 0.0,
    bias: ArrayLike = 0.0,
    classes: ArrayLike | None = None,
    ordered: bool = False,
    random_state: Seed = None,
) -> Ratings:
    """Simulate raters who err independently of each other, given the true class.

    Parameters
    ----------
    y : array-like of shape (n_samples,) or FuzzyLabels
        The true classes.
    accuracy : array-like of shape (n_raters,) or (n_raters, n_classes, n_classes)
        How often each rater is right, or whole confusion matrices.
    confusion, bias : float or array-like of shape (n_raters,), default=0.0
        Typical confusions, and raters who grade high or low: see `make_confusions`.
    missing : float or array-like of shape (n_raters,), default=0.0
        Share of the items that a rater skips. An item may be left with no answer.
    classes : array-like, optional
        Every class, in order if they are grades.
    ordered : bool, default=False
        Whether classes are grades, so that most errors are near misses. Ordered
        labels as `y` imply it.
    random_state : int or RandomState, optional

    Returns
    -------
    Ratings
        With raters ``rater_1``, ``rater_2`` and so on.

    Examples
    --------
    >>> ratings = simulate_raters(["cat", "dog"], [1.0, 1.0, 0.0], random_state=0)
    >>> ratings.to_fuzzy().degrees.tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """
    truth = true_labels(y, classes)
    ordered = ordered or truth.ordered
    rng = check_random_state(random_state)
    n_items, n_classes = truth.shape
    if np.ndim(accuracy) == 3:
        if np.any(confusion) or np.any(bias):
            raise InputError("Whole matrices leave no room for confusion or bias.")
        matrices = _checked_matrices(accuracy, n_classes)
    else:
        matrices = make_confusions(
            n_classes,
            accuracy,
            confusion=confusion,
            ordered=ordered,
            bias=bias,
            random_state=rng,
        )
    check_shares("missing", missing)
    skipped = _per_rater("missing", missing, len(matrices)).ravel()

    true = truth.degrees.argmax(axis=1)
    items, answers = [], []
    for matrix, skip in zip(matrices, skipped, strict=True):
        rated = np.flatnonzero(rng.random_sample(n_items) >= skip)
        thresholds = matrix.cumsum(axis=1)[true[rated], :-1]
        items.append(rated)
        answers.append((rng.random_sample((len(rated), 1)) >= thresholds).sum(axis=1))
    # Leading zeros keep the sorted names in the raters' order.
    width = len(str(len(matrices)))
    names = np.array([f"rater_{n + 1:0{width}}" for n in range(len(matrices))], object)
    return Ratings.from_long(
        np.concatenate(items),
        np.repeat(names, [len(rated) for rated in items]),
        truth.classes[np.concatenate(answers)],
        items=np.arange(n_items),
        classes=truth.classes,
        ordered=ordered,
        literal=True,
    )


def _per_rater(name: str, value: ArrayLike, n_raters: int) -> Floats:
    """Return one value a rater, shaped to scale the raters' matrices."""
    values = np.asarray(value, dtype=float)
    if values.shape not in ((), (n_raters,)) or not np.isfinite(values).all():
        raise InputError(
            f"{name} is {value!r}; pass one number, or one for each of the "
            f"{n_raters} raters."
        )
    return np.broadcast_to(values, n_raters)[:, None, None]


def _checked_matrices(given: ArrayLike, n_classes: int) -> Floats:
    matrices = np.asarray(given, dtype=float)
    if (
        matrices.shape[1:] != (n_classes, n_classes)
        or (matrices < 0).any()
        or not np.allclose(matrices.sum(axis=2), 1)
    ):
        raise InputError(
            f"Confusion matrices must be raters x {n_classes} x {n_classes} "
            "probabilities that sum to 1 for each true class."
        )
    return matrices
