"""Handling a classifier of the user's own."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from alphacut._errors import InputError


def check_classifier(name: str, estimator: Any) -> None:
    """Refuse anything but a scikit-learn classifier."""
    is_instance = not isinstance(estimator, type)
    if not (
        is_instance
        and hasattr(estimator, "__sklearn_tags__")
        and is_classifier(estimator)
    ):
        raise InputError(f"{name} is {estimator!r}; use a scikit-learn classifier.")


def seeded_copy(estimator: Any, rng: np.random.Generator) -> Any:
    """Return an unfitted copy, with a seed wherever the user gave none."""
    copy = clone(estimator)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return copy.set_params(**{name: int(rng.integers(2**31)) for name in unseeded})
