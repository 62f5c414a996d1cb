"""A model's predictions as a table."""

import itertools
from typing import Any

import pandas as pd

from alphacut._errors import InputError
from alphacut.base import FuzzyClassifier
from alphacut.labels import Rankings, reordered


def prediction_frame(
    model: Any, features: Any, coverage: float | None = None
) -> pd.DataFrame:
    """Return `prediction`, then each class's probability or each label's position.

    With `coverage`, a last column `set` holds classes such as `cat|dog`, among which
    the true one lies that often.
    """
    if coverage is not None and not hasattr(model, "predict_set"):
        raise InputError(
            "Only the default classifier gives sets; fit with --method auto, "
            "or leave out --coverage."
        )
    if isinstance(model, FuzzyClassifier):
        proba = model.predict_proba(features)
        order = model.class_order_
        shown = reordered(proba, model.classes_, order).round(6)
        frame = pd.DataFrame(shown, columns=[f"p_{name}" for name in order])
        frame.insert(0, "prediction", model.decide(proba))
        if coverage is not None:
            sets = model.predict_set(features, coverage)
            frame["set"] = joined_names(reordered(sets, model.classes_, order), order)
        return frame
    predicted = model.predict(features)
    if predicted.ndim == 1:
        return pd.DataFrame({"prediction": predicted})
    frame = pd.DataFrame(predicted, columns=[f"position_{c}" for c in model.labels_])
    frame.insert(0, "prediction", Rankings(predicted, model.labels_).to_text())
    return frame


def joined_names(mask: Any, classes: Any) -> list[str]:
    """Write each row's marked classes as `cat|dog`."""
    names = classes.astype(str).tolist()
    return ["|".join(itertools.compress(names, row)) for row in mask.tolist()]
