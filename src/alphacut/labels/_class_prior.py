"""Class frequencies that the user states."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from alphacut._errors import InputError, listed
from alphacut._typing import Array, Floats
from alphacut.labels._names import unknown_class

# Three shares of 0.33 are meant to sum to 1.
_ROUNDING = 0.0101


def check_class_prior(class_prior: Any, classes: Array) -> Floats | None:
    """Return the stated frequencies in the order of `classes`, if any are stated.

    Parameters
    ----------
    class_prior : "uniform", mapping of class to share, or None
    classes : ndarray of shape (n_classes,)

    Returns
    -------
    ndarray of shape (n_classes,) or None

    Examples
    --------
    >>> check_class_prior({"dog": 0.25, "cat": 0.75}, np.array(["cat", "dog"])).tolist()
    [0.75, 0.25]
    """
    if class_prior is None:
        return None
    if isinstance(class_prior, str) and class_prior == "uniform":
        return np.full(len(classes), 1 / len(classes))
    if not isinstance(class_prior, Mapping):
        raise InputError(
            f"The class prior is {class_prior!r}; use 'uniform', or give each class's "
            "share by its name."
        )
    # A command line can only spell a class that is a number.
    names = classes.tolist()
    position = {key: at for at, name in enumerate(names) for key in (str(name), name)}
    prior = np.full(len(names), np.nan)
    for name, share in class_prior.items():
        if name not in position:
            raise InputError(f"The class prior: {unknown_class(name, names)}")
        if not (isinstance(share, Real) and 0 < float(share) <= 1):
            raise InputError(
                f"The class prior gives {name!r} a share of {share!r}; use a number "
                "above 0 and at most 1."
            )
        prior[position[name]] = share
    if np.isnan(prior).any():
        raise InputError(
            f"The class prior leaves out {listed(classes[np.isnan(prior)])}; give "
            "every class a share."
        )
    if abs(prior.sum() - 1) > _ROUNDING:
        raise InputError(
            f"The class prior sums to {prior.sum():g}; its shares must sum to 1."
        )
    return prior / prior.sum()
