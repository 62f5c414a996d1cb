"""Algorithm 2 around a user's own classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from alphacut._estimators import (
    FittedClassifier,
    check_classifier,
    fit_classifier,
    seeded_copy,
)
from alphacut._progress import progress
from alphacut._threads import count_threads, in_order
from alphacut._typing import Array, Floats, Seed
from alphacut.engines.forest import Bootstrap, DrawnLabels, ForestSettings


@dataclass(frozen=True, eq=False)
class Members:
    """Fitted classifiers, which answer as a `Forest` does."""

    models: tuple[FittedClassifier, ...]
    n_classes: int
    in_bag: Array | None

    def predict(
        self,
        X: Any,
        *,
        out_of_bag: bool = False,
        vote: bool = False,
        n_jobs: int | None = None,
    ) -> Floats:
        """Average the members' probabilities; a member without any gives a vote."""

        def ask(index: int) -> tuple[Array, Floats]:
            model, rows = self.models[index], self._rows(X, index, out_of_bag)
            if not rows.size:
                return rows, np.zeros((0, self.n_classes))
            votes = vote or not hasattr(model.model, "predict_proba")
            return rows, model.predict_proba(X[rows], votes)

        sums = np.zeros((X.shape[0], self.n_classes))
        indices = range(len(self.models))
        for rows, proba in in_order(ask, indices, count_threads(n_jobs, len(indices))):
            sums[rows] += proba
        totals = sums.sum(axis=1, keepdims=True)
        return sums / np.where(totals > 0, totals, np.nan)

    def predict_each(
        self, X: Any, *, out_of_bag: bool = False, n_jobs: int | None = None
    ) -> Array:
        """Return each member's class for each row, or -1 for a row in its bag."""
        each = np.full((len(self.models), X.shape[0]), -1, np.int16)
        for index, model in enumerate(self.models):
            if (rows := self._rows(X, index, out_of_bag)).size:
                each[index, rows] = model.predict(X[rows])
        return each

    def _rows(self, X: Any, index: int, out_of_bag: bool) -> Array:
        if not out_of_bag or self.in_bag is None:
            return np.arange(X.shape[0])
        return np.flatnonzero(np.unpackbits(~self.in_bag[index], count=X.shape[0]))


def fit_members(
    estimator: Any,
    X: Any,
    probabilities: Floats,
    settings: ForestSettings,
    *,
    sample_weight: Floats,
    groups: Array | None,
    random_state: Seed,
    n_jobs: int | None,
) -> Members:
    """Fit a clone of `estimator` to each bootstrap sample and its drawn classes."""
    is_weighted = not np.allclose(sample_weight[sample_weight > 0], 1)
    check_classifier("estimator", estimator, is_weighted)
    # Members that shared one seed would be less diverse.
    estimator, n_classes = seeded_copy(estimator, None), probabilities.shape[1]
    bootstrap = Bootstrap(sample_weight, groups, settings.max_samples)
    labels = DrawnLabels(probabilities, sample_weight)
    rng = check_random_state(random_state)
    seeds = rng.randint(2**31, size=settings.n_estimators).tolist()

    def fit_one(seed: int) -> tuple[FittedClassifier, Array]:
        own = np.random.default_rng(seed)
        state = own.integers(2**63, size=(1, 1), dtype=np.uint64)
        copies, in_bag = bootstrap.draw(state)
        entries, starts = labels.sample(copies, state)
        entries = entries[: starts[1]]
        repeats = np.rint(entries["size"] * copies[0, entries["row"]]).astype(int)
        # The entries come sorted by class, which would mislead an online learner.
        entries = entries[own.permutation(np.arange(len(entries)).repeat(repeats))]
        rows = entries["row"].astype(int)
        drawn = entries["target"].astype(int)
        weights = sample_weight[rows] if is_weighted else None
        return fit_classifier(
            estimator, X[rows], drawn, n_classes, weights, own
        ), in_bag[0]

    fitted = []
    with progress("Fitting the ensemble", len(seeds)) as advance:
        for member in in_order(fit_one, seeds, count_threads(n_jobs, len(seeds))):
            fitted.append(member)
            advance()
    models, bags = zip(*fitted, strict=True)
    return Members(models, n_classes, np.array(bags))
