"""The options of a forest, checked once."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from alphacut._errors import InputError
from alphacut._parameters import check_count


@dataclass(frozen=True)
class ForestSettings:
    """How many trees to grow, and how.

    Attributes
    ----------
    n_estimators : int
        Number of trees.
    max_features : {"sqrt", "log2"}, int, float or None
        Features tried at each split: a rule, a number, a share, or all.
    max_depth : int or None
        Most splits on the way to a leaf.
    min_samples_leaf : int
        Fewest distinct rows in a leaf.
    bootstrap : bool
        Whether a tree draws its rows with replacement, or takes each once.
    max_samples : float
        Draws of the bootstrap, as a share of the rows or groups.
    random_thresholds : bool
        Whether to try one random threshold a feature, as extra-trees do.
    """

    n_estimators: int = 100
    max_features: str | float | None = "sqrt"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    bootstrap: bool = True
    max_samples: float = 1.0
    random_thresholds: bool = False

    def __post_init__(self) -> None:
        check_count("n_estimators", self.n_estimators)
        check_count("min_samples_leaf", self.min_samples_leaf)
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth)
        if not _is_share(self.max_samples):
            raise InputError(
                f"max_samples is {self.max_samples!r}; choose a share in (0, 1]."
            )
        self.count_features(1)

    def count_features(self, n_features: int) -> int:
        """Return how many features a split tries."""
        rule = self.max_features
        if rule is None:
            return n_features
        if rule in ("sqrt", "log2"):
            return max(1, int((math.sqrt if rule == "sqrt" else math.log2)(n_features)))
        if isinstance(rule, Integral) and rule >= 1:
            return min(int(rule), n_features)
        if _is_share(rule):
            return max(1, int(float(rule) * n_features))
        raise InputError(
            f"max_features is {rule!r}; choose 'sqrt', 'log2', a number of features, "
            "a share in (0, 1], or None for all."
        )


def _is_share(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) <= 1
