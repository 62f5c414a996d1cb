"""The ways in which labels go imprecise, each simulated from the true classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array, check_random_state

from alphacut._errors import InputError, check_choice
from alphacut._typing import Array, Bools, Floats, Ints, Seed
from alphacut.datasets._checks import true_labels
from alphacut.labels import FuzzyLabels, Ratings

_NO_ANSWER = -1


@dataclass(frozen=True)
class _Table:
    """Features and true classes, with the steps that the simulations share."""

    X: Floats
    y: Ints
    classes: Array
    rng: np.random.RandomState

    def chance(self, share: Any, *shape: int) -> Bools:
        return self.rng.random_sample((len(self.y), *shape)) < share

    def answers(self, skill: Any, seen: Ints | None = None) -> Ints:
        """Name the class that is seen with chance `skill`, and otherwise guess."""
        guesses = self.rng.randint(len(self.classes), size=len(self.y))
        return np.where(self.chance(skill), self.y if seen is None else seen, guesses)

    def lookalikes(self) -> Ints:
        """Return, for each row, the one class that its own is mistaken for."""
        n_classes = len(self.classes)
        return (self.y + self.rng.randint(1, n_classes, n_classes)[self.y]) % n_classes

    def some(self, n_rows: int) -> tuple[Ints, Ints]:
        """Draw some rows and half of the features."""
        rows, columns = map(self.rng.permutation, self.X.shape)
        return rows[:n_rows], columns[: -(-len(columns) // 2)]

    def weak_proba(self) -> Floats:
        """Return the probabilities of a linear model that saw little of the table."""
        rows, columns = self.some(80)
        features = scale(self.X[:, columns])
        signs = 2 * self.one_hot(self.y)[rows] - 1
        model = Ridge(10).fit(features[rows], signs)
        return softmax(2 * model.predict(features).clip(-2, 2), axis=1)

    def one_hot(self, named: Ints) -> Floats:
        return np.eye(len(self.classes))[named]

    def sets(self, is_candidate: Bools) -> FuzzyLabels:
        return FuzzyLabels(np.maximum(is_candidate, self.one_hot(self.y)), self.classes)

    def precise(self, named: Ints, is_shown: Any = True) -> FuzzyLabels:
        degrees = np.where(np.reshape(is_shown, (-1, 1)), self.one_hot(named), 1.0)
        return FuzzyLabels(degrees, self.classes)

    def ratings(self, answers: list[Ints], per_item: int | None = None) -> Ratings:
        """Gather the raters' answers, or those of `per_item` raters for each item."""
        table = np.column_stack(answers)
        if per_item is not None:
            turn = self.rng.random_sample(table.shape).argsort(axis=1)
            table[turn >= per_item] = _NO_ANSWER
        item, rater = np.nonzero(table != _NO_ANSWER)
        return Ratings.from_long(
            item,
            rater,
            self.classes[table[item, rater]],
            items=np.arange(len(table)),
            classes=self.classes,
            literal=True,
        )


def _weak_raters(table: _Table) -> Ratings:
    return table.ratings([table.answers(skill) for skill in (0.35, 0.4, 0.45)])


def _sparse_crowd(table: _Table) -> Ratings:
    skills = np.append(np.zeros(10), table.rng.uniform(0.5, 0.9, 20))
    return table.ratings([table.answers(skill) for skill in skills], per_item=2)


def _one_answer(table: _Table) -> Ratings:
    skills = np.linspace(0.1, 0.95, 8)
    return table.ratings([table.answers(skill) for skill in skills], per_item=1)


def _hard_items(table: _Table) -> Ratings:
    n_classes = len(table.classes)
    other = (table.y + table.rng.randint(1, n_classes, len(table.y))) % n_classes
    seen = np.where(table.chance(0.25), other, table.y)
    return table.ratings([table.answers(s, seen) for s in np.linspace(0.6, 0.9, 5)])


def _machine_raters(table: _Table) -> Ratings:
    answers = []
    for _ in range(5):
        rows, columns = table.some(80)
        tree = DecisionTreeClassifier(max_depth=4, random_state=table.rng)
        features = table.X[:, columns]
        answers.append(tree.fit(features[rows], table.y[rows]).predict(features))
    return table.ratings(answers)


def _copycats(table: _Table) -> Ratings:
    source = table.answers(0.4)
    copies = [table.answers(0.95, source) for _ in range(3)]
    return table.ratings([*copies, table.answers(0.65), table.answers(0.65)])


def _rules(table: _Table) -> Ratings:
    answers, n_classes = [], len(table.classes)
    for named in np.arange(max(8, 3 * n_classes)) % n_classes:
        recall, is_case = table.rng.uniform(0.15, 0.5), table.y == named
        precision, share = table.rng.uniform(0.6, 0.95), is_case.mean()
        # However common its class, a rule fires more often on it than on the others.
        odds = min(share / (1 - share + 1e-9) * (1 / precision - 1), 0.5)
        fires = table.chance(np.where(is_case, recall, recall * odds))
        answers.append(np.where(fires, named, _NO_ANSWER))
    return table.ratings(answers)


def _feature_rules(table: _Table) -> Ratings:
    answers, n_classes = [], len(table.classes)
    for named in np.arange(max(8, 3 * n_classes)) % n_classes:
        rows, columns = table.some(150)
        tree = DecisionTreeClassifier(
            max_depth=2, min_samples_leaf=3, random_state=table.rng
        )
        features, is_case = table.X[:, columns], table.y[rows] == named
        leaves = tree.fit(features[rows], is_case).apply(features)
        precision = np.bincount(leaves[rows], is_case) / (np.bincount(leaves[rows]) + 2)
        fires = (leaves == precision.argmax()) & is_case.any()
        answers.append(np.where(fires, named, _NO_ANSWER))
    return table.ratings(answers)


def _biased_raters(table: _Table) -> Ratings:
    commonest = np.bincount(table.y).argmax()
    seen = [np.where(table.chance(m), commonest, table.y) for m in (0.1, 0.2, 0.3)]
    return table.ratings([table.answers(0.9, each) for each in seen])


def _confused_raters(table: _Table) -> Ratings:
    seen = [np.where(table.chance(0.25), table.lookalikes(), table.y) for _ in range(4)]
    return table.ratings([table.answers(0.8, each) for each in seen], per_item=3)


def _one_expert(table: _Table) -> Ratings:
    return table.ratings([table.answers(skill) for skill in (0.95, 0.3, 0.3, 0.3)])


def _two_raters(table: _Table) -> Ratings:
    return table.ratings([table.answers(skill) for skill in (0.85, 0.6)])


def _random_sets(table: _Table) -> FuzzyLabels:
    return table.sets(table.chance(0.6, len(table.classes)))


def _lookalike_sets(table: _Table) -> FuzzyLabels:
    wrong = table.weak_proba() * (1 - table.one_hot(table.y))
    chances = 0.7 * wrong / wrong.max(axis=1, keepdims=True)
    return table.sets(table.chance(chances, len(table.classes)))


def _noisy_sets(table: _Table) -> FuzzyLabels:
    others = table.chance(0.3, len(table.classes))
    return FuzzyLabels(
        np.maximum(others, table.one_hot(table.answers(0.75))), table.classes
    )


def _coarse(table: _Table) -> FuzzyLabels:
    n_classes = len(table.classes)
    group = table.rng.permutation(n_classes) % -(-n_classes // 3)
    return table.sets((group == group[table.y, None]) & table.chance(0.9, 1))


def _ruled_out(table: _Table) -> FuzzyLabels:
    n_classes = len(table.classes)
    out = (table.y + table.rng.randint(1, n_classes, len(table.y))) % n_classes
    return table.sets(table.one_hot(out) == 0)


def _few_labelled(table: _Table) -> FuzzyLabels:
    turn = table.rng.permutation(len(table.y))
    return table.precise(table.y, turn < max(0.06 * len(turn), 2))


def _flipped(table: _Table) -> FuzzyLabels:
    return table.precise(table.answers(0.55))


def _pair_flips(table: _Table) -> FuzzyLabels:
    return table.precise(np.where(table.chance(0.2), table.lookalikes(), table.y))


def _soft_labels(table: _Table) -> FuzzyLabels:
    # The exact posterior after one noisy look at the class, under even odds.
    looks = 1.5 * table.one_hot(table.y)
    looks += table.rng.normal(size=looks.shape)
    return FuzzyLabels.from_probabilities(softmax(1.5 * looks, axis=1), table.classes)


def _model_labels(table: _Table) -> FuzzyLabels:
    return FuzzyLabels.from_probabilities(table.weak_proba(), table.classes)


_SIMULATORS: dict[str, Callable[[_Table], FuzzyLabels | Ratings]] = {
    "weak raters": _weak_raters,
    "sparse crowd": _sparse_crowd,
    "one answer": _one_answer,
    "hard items": _hard_items,
    "machine raters": _machine_raters,
    "copycats": _copycats,
    "rules": _rules,
    "feature rules": _feature_rules,
    "biased raters": _biased_raters,
    "confused raters": _confused_raters,
    "one expert": _one_expert,
    "two raters": _two_raters,
    "random sets": _random_sets,
    "lookalike sets": _lookalike_sets,
    "noisy sets": _noisy_sets,
    "coarse": _coarse,
    "ruled out": _ruled_out,
    "few labelled": _few_labelled,
    "flipped": _flipped,
    "pair flips": _pair_flips,
    "soft labels": _soft_labels,
    "model labels": _model_labels,
    "precise": lambda table: table.precise(table.y),
}
IMPRECISION_KINDS = tuple(_SIMULATORS)


def simulate_imprecision(
    X: ArrayLike,
    y: Any,
    kind: str,
    *,
    classes: ArrayLike | None = None,
    random_state: Seed = None,
) -> FuzzyLabels | Ratings:
    """Hide the true classes behind one of the ways in which labels go imprecise.

    A rater of skill s names the class that they see with chance s, and otherwise
    guesses.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite features, which some kinds of error follow.
    y : array-like of shape (n_samples,) or FuzzyLabels
        The true classes.
    kind : str
        One of `IMPRECISION_KINDS`. These give `Ratings`:

        - "weak raters": three, of skill near 0.4.
        - "sparse crowd": 30, of whom ten guess; two answers an item.
        - "one answer": eight, of skill 0.1 to 0.95; one answer an item.
        - "hard items": five, who all see the same wrong class in a quarter of the rows.
        - "machine raters": five trees, each from 80 rows and half of the features.
        - "copycats": three of five repeat one source of skill 0.4.
        - "rules": each names one class or abstains, independently of the features.
        - "feature rules": each names one class where two features pass thresholds.
        - "biased raters": three, who see the commonest class in 10-30% of the others.
        - "confused raters": three of four, each with confusions of their own.
        - "one expert": one of skill 0.95 and three of skill 0.3.
        - "two raters": of skill 0.85 and 0.6.

        These give `FuzzyLabels`:

        - "random sets": each wrong class is a candidate with chance 0.6.
        - "lookalike sets": wrong candidates are those that a weak model finds likely.
        - "noisy sets": random sets around the answer of a rater of skill 0.75.
        - "coarse": nine rows in ten name only a group of up to three classes.
        - "ruled out": each label rules out one class.
        - "few labelled": 6% of the rows have a label.
        - "flipped": precise labels from a rater of skill 0.55.
        - "pair flips": a fifth of each class is labelled as one other class.
        - "soft labels": probabilities from a noisy look at the class.
        - "model labels": a weak model's probabilities.
        - "precise": the true classes.
    classes : array-like, optional
        Every class, if `y` lacks some.
    random_state : int or RandomState, optional

    Returns
    -------
    FuzzyLabels or Ratings

    Examples
    --------
    >>> X, y = [[0], [1], [2]], ["cat", "dog", "fox"]
    >>> simulate_imprecision(X, y, "ruled out", random_state=0).to_text()
    ['cat|fox', 'dog|fox', 'cat|fox']
    """
    check_choice("kind", kind, _SIMULATORS)
    features, truth = check_array(X), true_labels(y, classes)
    if len(features) != len(truth):
        raise InputError(
            f"X has {len(features):,} rows and y has {len(truth):,}; "
            "pass one class a row."
        )
    if len(truth.classes) < 2:
        raise InputError("y has only one class; imprecision needs two or more.")
    codes, rng = truth.degrees.argmax(axis=1), check_random_state(random_state)
    return _SIMULATORS[kind](_Table(features, codes, truth.classes, rng))
