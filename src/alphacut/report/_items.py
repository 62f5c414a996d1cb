"""The texts and images of a table, as the page shows them."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from alphacut._typing import Ints
from alphacut.columns import Hints, as_text
from alphacut.columns.items import common_words, thumbnail

_LONGEST_SHOWN = 600
_WORDS_TRIED, _WORDS_SHOWN, _FEWEST_TEXTS = 1000, 12, 3


def shown_items(features: pd.DataFrame, rows: Ints) -> list[list[tuple[str, str]]]:
    """Give some rows' items as (text, address of an embedded thumbnail or "")."""
    hints = Hints.of(features)
    shown: list[list[tuple[str, str]]] = [[] for _ in rows]
    for name in hints.shown:
        cells = as_text(features[name].iloc[rows]).to_pylist()
        for items, cell in zip(shown, cells, strict=True):
            image = cell and name in hints.image and thumbnail(hints.folder, cell)
            address = (
                image and "data:image/jpeg;base64," + base64.b64encode(image).decode()
            )
            if cell:
                cut = cell[:_LONGEST_SHOWN] + "…" * (len(cell) > _LONGEST_SHOWN)
                items.append((cut, address or ""))
    return shown


def driving_words(
    model: Any, features: pd.DataFrame
) -> dict[str, dict[str, list[str]]]:
    """Give, by column of text and by class, the words that most favour that class.

    The model predicts each common word as a text of its own, beside the first row's
    other cells. A word's effect is its lead over the median word, weighted by the
    logarithm of how many texts hold it.
    """
    hints, found = Hints.of(features), {}
    for name in hints.text:
        counted = common_words(features[name], _WORDS_TRIED)
        counts = pd.Series({word: n for word, n in counted if n >= _FEWEST_TEXTS})
        if len(counts) < 2:
            continue
        probes = features.iloc[np.zeros(len(counts), int)].copy()
        probes[hints.text] = ""
        probes[name] = counts.index
        proba = model.predict_proba(probes)
        effects = pd.DataFrame(
            proba - np.median(proba, axis=0), counts.index, model.classes_
        )
        effects = effects.mul(np.log(counts), axis=0)
        leading = effects.idxmax(axis=1)
        found[name] = {
            str(each): effects.loc[(leading == each) & (effects[each] > 0), each]
            .nlargest(_WORDS_SHOWN)
            .index.tolist()
            for each in model.class_order_
        }
    return found
