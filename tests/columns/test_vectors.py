import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import alphacut
from alphacut import InputError
from alphacut.preprocessing import TableEncoder

VECTORS = np.random.default_rng(0).normal(size=(60, 12)).round(4).astype(np.float32)
LABELS = np.where(VECTORS[:, :4].sum(axis=1) > 0, "up", "down")


def saved(form):
    frame = pd.DataFrame({"v": list(VECTORS), "label": LABELS})
    lists = frame.assign(v=VECTORS.tolist())
    match form:
        case "arrays" | "lists":
            return frame if form == "arrays" else lists
        case "polars":
            return pl.DataFrame({"v": VECTORS, "label": LABELS})
        case "t.parquet":
            frame.to_parquet(form)
        case "t.jsonl":
            lists.to_json(form, orient="records", lines=True)
        case "numpy.csv":
            frame.to_csv(form, index=False)
        case "json.csv":
            lists.assign(v=lists["v"].map(json.dumps)).to_csv(
                form, index=False, sep=";"
            )
    return form


@pytest.mark.parametrize(
    "form",
    ["arrays", "lists", "polars", "t.parquet", "t.jsonl", "numpy.csv", "json.csv"],
)
def test_vectors_are_read_however_they_were_saved(form):
    table = alphacut.read_table(source := saved(form), label="label")
    np.testing.assert_allclose(
        TableEncoder().fit_transform(table.features), VECTORS, atol=1e-6
    )
    alphacut.fit(table, score=False).save("m.alphacut")
    assert np.mean(alphacut.predict("m.alphacut", source)["prediction"] == LABELS) > 0.9


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("[0.5, 0.25]", "has 2 numbers, and the others have 12"),
        ("[0.5 ... 0.25]", "'...' is no number"),
        ("[1e60" + ", 1" * 11 + "]", "past 3e38"),
    ],
)
def test_a_bad_vector_is_named_by_its_line(cell, problem):
    frame = pd.DataFrame({"v": map(json.dumps, VECTORS.tolist()), "label": LABELS})
    model = alphacut.fit(frame, label="label", score=False).model
    frame.loc[7, "v"] = cell
    frame.to_csv("t.csv", index=False)
    for job in (
        lambda: alphacut.read_table("t.csv", label="label"),
        lambda: alphacut.predict(model, "t.csv"),
    ):
        with pytest.raises(InputError, match=problem) as caught:
            job()
        assert (caught.value.row, caught.value.column) == (9, "v")


def test_a_blank_vector_is_missing_and_lists_that_repeat_are_categories():
    frame = pd.DataFrame({"v": [*VECTORS[:59], None], "size": [[1, 2], [3, 4]] * 30})
    encoder = TableEncoder().fit(frame)
    assert encoder.spellings_["size"].kind == "category"
    assert np.isnan(encoder.transform(frame)[-1, -12:]).all()


def test_stated_categories_stay_categories_though_they_look_like_vectors():
    bins = pd.Series(pd.qcut(VECTORS[:, 0], 40)).astype(str)
    frame = pd.DataFrame({"bin": bins, "label": LABELS})
    table = alphacut.read_table(frame, label="label", categorical="bin")
    assert TableEncoder().fit(table.features).spellings_["bin"].kind == "category"
