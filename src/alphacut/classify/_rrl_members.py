"""Algorithm 2 around a user's own classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from alphacut._errors import InputError
from alphacut._estimators import check_classifier
from alphacut._progress import progress
from alphacut._typing import Array, Floats, Seed
from alphacut.engines._threads import count_threads, in_order
from alphacut.engines.forest import ForestSettings
from alphacut.engines.forest._sampling import Bootstrap, DrawnLabels


@dataclass(frozen=True, eq=False)
class Members:
    """Fitted classifiers, which answer as a `Forest` does.

    Model i numbers from 0 the classes that it drew, which are `drawn[i]`.
    """

    models: tuple[Any, ...]
    drawn: tuple[Array, ...]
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
            identity = np.eye(len(self.drawn[index]))
            if not rows.size:
                return rows, identity[rows]
            if vote or not hasattr(model, "predict_proba"):
                return rows, identity[model.predict(X[rows])]
            return rows, model.predict_proba(X[rows])

        sums = np.zeros((X.shape[0], self.n_classes))
        indices = range(len(self.models))
        answers = in_order(ask, indices, count_threads(n_jobs, len(indices)))
        for drawn, (rows, proba) in zip(self.drawn, answers, strict=True):
            sums[np.ix_(rows, drawn)] += proba
        totals = sums.sum(axis=1, keepdims=True)
        return sums / np.where(totals > 0, totals, np.nan)

    def predict_each(
        self, X: Any, *, out_of_bag: bool = False, n_jobs: int | None = None
    ) -> Array:
        """Return each member's class for each row, or -1 for a row in its bag."""
        each = np.full((len(self.models), X.shape[0]), -1, np.int16)
        for index, model in enumerate(self.models):
            if (rows := self._rows(X, index, out_of_bag)).size:
                each[index, rows] = self.drawn[index][model.predict(X[rows])]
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
    check_classifier("estimator", estimator)
    positive = sample_weight[sample_weight > 0]
    is_weighted = not np.allclose(positive, 1)
    if is_weighted and not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"{type(estimator).__name__} takes no sample_weight, so RRL cannot pass on "
            "the weights. Leave them out, or choose another estimator."
        )
    bootstrap = Bootstrap(sample_weight, groups, settings.max_samples)
    labels = DrawnLabels(probabilities, sample_weight)
    rng = check_random_state(random_state)
    seeds = rng.randint(2**31, size=settings.n_estimators).tolist()

    def fit_one(seed: int) -> tuple[Any, Array, Array]:
        own = np.random.default_rng(seed)
        state = own.integers(2**63, size=(1, 1), dtype=np.uint64)
        copies, in_bag = bootstrap.draw(state)
        entries, starts = labels.sample(copies, state)
        entries = entries[: starts[1]]
        repeats = np.rint(entries["size"] * copies[0, entries["row"]]).astype(int)
        # The entries come sorted by class, which would mislead an online learner.
        entries = entries[own.permutation(np.arange(len(entries)).repeat(repeats))]
        rows = entries["row"].astype(int)
        drawn, y = np.unique(entries["target"].astype(int), return_inverse=True)
        model = clone(estimator) if len(drawn) > 1 else DummyClassifier()
        seeded = [name for name in model.get_params() if name.endswith("random_state")]
        model.set_params(**dict.fromkeys(seeded, seed))
        extra = {"sample_weight": sample_weight[rows]} if is_weighted else {}
        return model.fit(X[rows], y, **extra), drawn, in_bag[0]

    fitted = []
    with progress("Fitting the ensemble", len(seeds)) as advance:
        for member in in_order(fit_one, seeds, count_threads(n_jobs, len(seeds))):
            fitted.append(member)
            advance()
    models, drawn, bags = zip(*fitted, strict=True)
    return Members(models, drawn, probabilities.shape[1], np.array(bags))
