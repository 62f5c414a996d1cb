"""The demo's tables: real handwritten digits, with simulated raters."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from alphacut.datasets import simulate_raters

_N_RATED, _N_NEW = 800, 100


def demo_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table with five raters' answers and the truth, and one of new rows."""
    digits = load_digits(as_frame=True)
    table = digits.data.astype(int)
    table.insert(0, "id", [f"image-{row + 1:04d}" for row in range(len(table))])
    rated, truth = table[:_N_RATED].copy(), digits.target[:_N_RATED]
    ratings = simulate_raters(
        truth, [0.85, 0.7, 0.6, 0.5, 0.4], confusion=0.6, missing=0.4, random_state=0
    )
    said = ratings.classes[ratings.answers.argmax(axis=1)[ratings.answer]]
    answers = np.full((len(ratings.raters), _N_RATED), None)
    answers[ratings.rater, ratings.item] = said
    rated = rated.assign(**dict(zip(ratings.raters, answers, strict=True)), truth=truth)
    return rated, table[-_N_NEW:]
