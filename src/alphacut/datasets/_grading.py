"""A simulated grading study, as its spreadsheet would look."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import check_random_state

from alphacut._parameters import check_count
from alphacut._typing import Seed
from alphacut.datasets._raters import simulate_raters

_GRADES = np.array(["mild", "moderate", "severe"], dtype=object)


def make_grading_study(n_rows: int = 600, *, random_state: Seed = 0) -> pd.DataFrame:
    """Simulate five raters who grade lesions as mild, moderate or severe.

    Nothing in it is real. Rater 1 is the best, rater 3 grades high, rater 4 grades
    low and rater 5 is careless. Each skips about a third of the rows.

    Parameters
    ----------
    n_rows : int, default=600
        Lesions, two a patient.
    random_state : int or RandomState, default=0

    Returns
    -------
    DataFrame
        Columns ``id``, ``patient``, six features (``site`` is text, and ``marker``
        has blanks), ``rater_1`` to ``rater_5``, and ``truth``.

    Examples
    --------
    >>> make_grading_study(100).shape
    (100, 14)
    """
    check_count("n_rows", n_rows, 2)
    rng = check_random_state(random_state)
    patient = np.arange(n_rows) // 2
    frailty, age = rng.standard_normal((2, patient[-1] + 1))[:, patient]
    own, *noise = rng.standard_normal((5, n_rows))
    severity = 0.6 * frailty + 0.3 * age + 0.74 * own
    marker = 5 + 1.5 * severity + 0.8 * noise[3]
    table = pd.DataFrame(
        {
            "id": [f"L{row + 1:04d}" for row in range(n_rows)],
            "patient": [f"P{number + 1:04d}" for number in patient],
            "age": np.clip(58 + 11 * age, 18, 95).round().astype(int),
            "site": rng.choice(["arm", "back", "leg"], n_rows),
            "size_mm": np.exp(2 + 0.4 * severity + 0.16 * noise[0]).round(1),
            "redness": expit(1.2 * severity + 0.5 * noise[1]).round(2),
            "depth_mm": np.logaddexp(0, 1 + severity + 0.5 * noise[2]).round(1),
            "marker": np.where(rng.random_sample(n_rows) < 0.05, np.nan, marker),
        }
    ).round({"marker": 1})
    truth = _GRADES[np.digitize(severity, [-0.2, 0.8])]
    ratings = simulate_raters(
        truth,
        [0.88, 0.78, 0.72, 0.72, 0.5],
        bias=[0, 0, 1, -1, 0],
        missing=0.3,
        classes=_GRADES,
        ordered=True,
        random_state=rng,
    )
    cells = np.full((n_rows, len(ratings.raters)), None)
    cells[ratings.item, ratings.rater] = _GRADES[
        ratings.answers.argmax(axis=1)[ratings.answer]
    ]
    answers = pd.DataFrame(cells, columns=ratings.raters)
    names = [f"rater_{number}" for number in range(1, 6)]
    return table.join(answers.reindex(columns=names)).assign(truth=truth)
