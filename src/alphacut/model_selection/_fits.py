"""Running a comparison's fits side by side, so that no method can spoil another's."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from math import inf
from typing import Any

from sklearn.utils.parallel import Parallel, delayed

from alphacut._progress import progress
from alphacut.model_selection._folds import Outcome, Rows, Split, fit_fold, take


def fit_all(
    estimators: Mapping[str, Any],
    rows: Rows,
    y: Any,
    splits: list[Split],
    contaminate: Callable[[Any, Any], Any] | None,
    n_jobs: int | None,
) -> tuple[dict[str, list[Outcome]], dict[str, Exception]]:
    """Return the folds of each method that finished, and the others' errors."""
    # Drawn once, so that every method, and a fold that runs again, gets the same.
    relabelled = [
        contaminate and contaminate(take(rows.X, train), take(y, train))
        for train, _ in splits
    ]
    outcomes: dict[str, dict[int, Outcome]] = {name: {} for name in estimators}
    errors: dict[str, Exception] = {}
    seconds = dict.fromkeys(estimators, inf)
    # As an argument of its own, the table goes to a Dask worker once.
    apart = replace(rows, X=None)

    def tasks(names: Iterable[str]) -> Iterator[Any]:
        left = {
            name: [i for i in range(len(splits)) if i not in outcomes[name]]
            for name in names
        }
        while left := {n: left[n] for n in left if left[n] and n not in errors}:
            # One fold of each times the methods. Then the slowest go first, so that no
            # worker is left with a long fit at the end.
            name = max(left, key=lambda n: (left[n][0] == 0, seconds[n]))
            index = left[name].pop(0)
            labels = relabelled[index] if contaminate else take(y, splits[index][0])
            fold = estimators[name], rows.X, apart, labels, splits[index]
            yield delayed(_attempt)(name, index, *fold)

    def run(names: Iterable[str], advance: Callable[..., None]) -> None:
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        for name, index, outcome in parallel(tasks(names)):
            if name in errors:
                continue
            if isinstance(outcome, Outcome):
                outcomes[name][index] = outcome
                seconds[name] = outcome.fit_seconds + outcome.predict_seconds
                advance()
            else:
                errors[name] = outcome
                advance(len(splits) - len(outcomes[name]))

    with progress("Cross-validating", len(splits) * len(estimators)) as advance:
        try:
            run(estimators, advance)
        except Exception:
            # A worker died, or a task could not travel. Alone, its method shows itself.
            for name in estimators:
                try:
                    run([name], advance)
                except Exception as error:
                    errors[name] = error
    finished = {
        name: [folds[index] for index in sorted(folds)]
        for name, folds in outcomes.items()
        if name not in errors
    }
    return finished, errors


def _attempt(
    name: str, index: int, estimator: Any, X: Any, rows: Rows, *fold: Any
) -> tuple[str, int, Outcome | Exception]:
    try:
        return name, index, fit_fold(estimator, replace(rows, X=X), *fold)
    except Exception as error:
        return name, index, error
