"""The evidence that diagnostic tests give for and against a condition."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError, check_choice, listed
from alphacut._frames import as_pandas
from alphacut._typing import Floats
from alphacut.labels._names import factorize, first_row

_OUTCOMES = {
    **dict.fromkeys(["1", "+1", "1.0", "+", "true", "yes", "pos", "positive"], 1),
    **dict.fromkeys(
        ["0", "-1", "0.0", "-1.0", "-", "false", "no", "neg", "negative"], 0
    ),
    **dict.fromkeys(["", "?"], -1),
}


def weigh_tests(results: Any, sensitivity: Any, specificity: Any, rule: str) -> Floats:
    """Return each row's evidence for (negative, positive)."""
    check_choice("rule", rule, ["likelihood", "paper"])
    results = pd.DataFrame(as_pandas(results))
    evidence = np.full((len(results), 2), 1.0 if rule == "likelihood" else 0.0)
    for (test, column), sensitive, specific in zip(
        results.items(),
        _per_test(sensitivity, "sensitivity", results.columns),
        _per_test(specificity, "specificity", results.columns),
        strict=True,
    ):
        outcome = _outcomes(column, test)
        if rule == "paper":
            evidence += np.array([[specific, 0], [0, sensitive], [0, 0]])[outcome]
        else:
            likelihood = [[specific, 1 - sensitive], [1 - specific, sensitive], [1, 1]]
            evidence *= np.array(likelihood)[outcome]
    if rule == "likelihood" and not evidence.any(axis=1).all():
        raise RowError(
            int(evidence.any(axis=1).argmin()),
            "the results rule out both classes; tests that can disagree need a "
            "sensitivity and a specificity below 1.",
        )
    return evidence


def _outcomes(column: Any, test: object) -> Any:
    codes, distinct = factorize(column)
    words = [str(value).strip().casefold() for value in distinct]
    for code, word in enumerate(words):
        if word not in _OUTCOMES:
            raise RowError(
                first_row(codes, code),
                f"{distinct[code]!r} is not a test result; use 1 or 'positive', "
                "0 or 'negative', or a blank for a test not done.",
                test,
            )
    if {"0", "0.0"} & set(words) and {"-1", "-1.0"} & set(words):
        raise InputError(
            f"Test {test!r} has both 0 and -1, so -1 may mean negative or not done; "
            "use 0 for negative and a blank for a test not done."
        )
    return np.array([*(_OUTCOMES[word] for word in words), -1])[codes]


def _per_test(rates: Any, name: str, tests: Any) -> Floats:
    if isinstance(rates, Mapping | pd.Series) and set(tests) <= set(rates.keys()):
        rates = [rates[test] for test in tests]
    if isinstance(rates, Mapping) or np.shape(rates) not in ((), (len(tests),)):
        raise InputError(f"Give one {name} for each of the tests: {listed(tests)}.")
    rates = np.broadcast_to(np.asarray(rates, dtype=np.float64), len(tests))
    if not ((rates > 0) & (rates <= 1)).all():
        raise InputError(f"{name} is {rates.tolist()}; use shares in (0, 1].")
    return rates
