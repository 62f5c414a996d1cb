import json
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

import alphacut
from alphacut import AutoClassifier, InputError
from alphacut._registry import LEARNERS
from alphacut.engines import SparseRidge
from alphacut.preprocessing import TableEncoder, mark_items, related_rows


def encoded(texts):
    frame = mark_items(pd.DataFrame({"t": texts}), text="t")
    return TableEncoder().fit(frame).transform(frame)


def test_inner_products_are_those_of_scikit_learns_tfidf(reviews):
    texts = reviews["post"].drop_duplicates()[:40].tolist()

    def words(text):
        tokens = text.split()
        return tokens + list(zip(["^", *tokens], tokens, strict=False))

    def runs(text):
        padded = [f" {word} " for word in text.split()]
        return [
            w[i : i + n]
            for w in padded
            for n in (3, 4, 5)
            for i in range(len(w) - n + 1)
        ]

    halves = [
        TfidfVectorizer(
            analyzer=lambda t, f=f: list(map(str, f(t))), min_df=2, sublinear_tf=True
        ).fit_transform(texts)
        for f in (words, runs)
    ]
    ours, theirs = encoded(texts), sparse.hstack(halves) / 2**0.5
    np.testing.assert_allclose(
        (ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5
    )


def test_case_and_width_make_no_difference_and_blanks_are_zero():
    wide = "".join(chr(0xFEE0 + ord(letter)) for letter in "good")
    rows = encoded(
        ["good food", "GOOD  Food", f"{wide} food", "", None, "good"]
    ).toarray()
    np.testing.assert_array_equal(rows[1:3], rows[[0, 0]])
    assert rows[0].any()
    assert not rows[3:5].any()


def test_curled_punctuation_is_the_typed_one():
    rows = encoded(['it\'s "so" - so', "it’s \u201cso\u201d – so", "x"]).toarray()
    np.testing.assert_array_equal(rows[0], rows[1])
    assert np.count_nonzero(rows[0]) == rows.shape[1]


def test_one_rows_own_words_are_no_features_but_a_stock_phrases_are():
    rows = encoded(["yes"] * 3 + ["secret"]).toarray()
    assert rows.any(axis=1).tolist() == [True, True, True, False]


def test_the_sparse_ridge_converges_to_each_folds_ridge():
    rng = np.random.default_rng(0)
    X = sparse.random_array((60, 30), density=0.3, format="csr", dtype="f4", rng=rng)
    targets, weights, fold = rng.random((60, 3)), rng.random(60), np.arange(60) % 3
    found = SparseRidge(X, 1.0, weights, fold, 80).held_out(targets)
    mean = np.average(targets, axis=0, weights=weights)
    for out in fold == np.arange(3)[:, None]:
        ridge = Ridge(fit_intercept=False).fit(
            X[~out].toarray(), (targets - mean)[~out], weights[~out]
        )
        np.testing.assert_allclose(found[out], ridge.predict(X[out]) + mean, atol=1e-3)


def test_no_row_is_predicted_by_its_own_label(reviews):
    random = np.random.default_rng(1).choice(["a", "b"], len(reviews))
    model = AutoClassifier(random_state=0).fit(reviews["post"], random)
    assert np.mean(model.classes_[model.feature_proba_.argmax(1)] == random) < 0.6


@pytest.mark.parametrize("script", ["latin", "han"])
def test_a_tables_only_text_is_used_and_its_model_holds_no_word(reviews, script):
    if script == "han":
        words = sorted(set(" ".join(reviews["post"]).split()))
        signs = {word: chr(0x4E00 + 7 * place) for place, word in enumerate(words)}
        reviews["post"] = ["".join(map(signs.get, p.split())) for p in reviews["post"]]
    reviews.insert(0, "number", np.arange(len(reviews)))
    reviews[:150].to_csv("posts.csv", index=False)
    fitted = alphacut.fit("posts.csv", label="topic", score=False)
    fitted.save("m.alphacut")
    predicted = alphacut.predict("m.alphacut", reviews[150:])
    assert predicted["prediction"].tolist() == reviews["topic"][150:].tolist()
    np.testing.assert_allclose(
        predicted.filter(like="p_"),
        fitted.model.predict_proba(reviews[150:]),
        atol=1e-6,
    )
    with zipfile.ZipFile("m.alphacut") as file:
        assert not any(b"pasta" in file.read(name) for name in file.namelist())


@pytest.mark.parametrize("name", [n for k, n in LEARNERS.items() if "classify" in k])
def test_every_classifier_takes_a_list_of_texts(reviews, name):
    model = getattr(alphacut, name)()
    model.set_params(**{"random_state": 0} if hasattr(model, "random_state") else {})
    texts, topics = reviews["post"].tolist(), reviews["topic"]
    alphacut.save(model.fit(texts[:150], topics[:150]), "m.alphacut")
    assert alphacut.load("m.alphacut").score(texts[150:], topics[150:]) > 0.7


def test_other_text_stays_out_with_a_note(reviews):
    beside = reviews.assign(size=np.random.default_rng(0).random(len(reviews)))
    table = alphacut.read_table(beside, label="topic")
    assert list(table.features) == ["size"]
    assert "--text" in table.remarks()[-1]
    for alone in (
        reviews.rename(columns={"post": "rationale"}),
        reviews.assign(reply=reviews["post"]),
    ):
        with pytest.raises(InputError, match="--text"):
            alphacut.fit(alone, label="topic")


def test_a_paths_words_never_become_features(reviews):
    reviews["post"] = [
        f"my {t} photo album/{i % 150}.jpg" for i, t in enumerate(reviews["topic"])
    ]
    for options in ({}, {"text": "post"}):
        with pytest.raises(InputError, match="--image"):
            alphacut.fit(reviews, label="topic", **options)


def test_a_tasks_data_is_used_and_an_annotators_comment_is_not(reviews):
    def result(name, kind, value):
        return {"from_name": name, "type": kind, "value": value}

    tasks = [
        {
            "id": row,
            "data": {"post": post, "likes": row * 7 % 13},
            "annotations": [
                {
                    "id": row,
                    "completed_by": 1,
                    "result": [
                        result("topic", "choices", {"choices": [topic]}),
                        result(
                            "why", "textarea", {"text": [f"it is {topic} in {row}"]}
                        ),
                    ],
                }
            ],
        }
        for row, (post, topic) in enumerate(reviews.to_numpy())
    ]
    Path("export.json").write_text(json.dumps(tasks))
    table = alphacut.read_table("export.json", label="topic")
    assert set(table.features) == {"post", "likes"}
    assert table.item_columns == ["post"]


@pytest.mark.parametrize("informative", ["post", "size", "vector"])
def test_useless_columns_cost_nothing_beside_a_telling_one(reviews, informative):
    rng = np.random.default_rng(0)
    is_food = (reviews["topic"] == "food").to_numpy()[:, None]
    reviews["size"] = rng.normal(size=200) + 6 * is_food[:, 0]
    reviews["vector"] = list(rng.normal(size=(200, 40)) + is_food)
    for name in {"post", "size", "vector"} - {informative}:
        reviews[name] = np.roll(reviews[name], len(name) + 50)
    model = alphacut.fit(reviews[:150], label="topic", text="post", score=False).model
    assert model.score(reviews[150:], reviews["topic"][150:]) >= 0.96


def test_a_narrow_rule_outvotes_a_broad_one(reviews):
    is_food = reviews["topic"] == "food"
    rules = {
        "always": np.where(np.arange(200) % 10 > 0, "sport", None),
        **{
            w: np.where(reviews["post"].str.contains(w), "food", None)
            for w in ("pasta", "soup", "bread", "salad", "curry", "cheese")
        },
    }
    found = alphacut.audit(reviews[["post"]].assign(**rules), raters=list(rules))
    assert (found.rows["recovered"][is_food] == "food").mean() > 0.95


def test_a_broad_rule_that_others_contradict_is_doubted_where_it_fires_alone(reviews):
    rules = {
        word: np.where(reviews["post"].str.contains(word), "food", None)
        for word in ("pasta", "soup", "bread")
    }
    is_alone = pd.DataFrame(rules).isna().all(axis=1)
    rules["the"] = np.where(reviews["post"].str.contains("the|was|my"), "sport", None)
    found = alphacut.audit(reviews[["post"]].assign(**rules), raters=list(rules))
    rows = found.rows[is_alone & pd.notna(rules["the"])]
    is_right = rows["recovered"] == reviews["topic"][rows.index]
    assert rows["confidence"].mean() < is_right.mean() + 0.05


def test_copies_of_a_text_stay_together(reviews):
    twice = pd.concat([reviews[["post"]], reviews[["post"]][:20]])
    groups = related_rows(twice)
    assert (groups[:20] == groups[200:]).all()


def test_the_sheet_and_the_page_show_text_as_text(reviews):
    hostile = "=1+1 <script>alert(1)</script> pasta soup " + "bread " * 10_000
    reviews.loc[0] = hostile.strip(), "sport"
    found = alphacut.audit(reviews, label="topic")
    assert found.rows["post"].tolist() == reviews["post"].tolist()
    found.write("review.xlsx")
    cell = next(
        c
        for c in openpyxl.load_workbook("review.xlsx").active[2]
        if "pasta" in str(c.value)
    )
    assert cell.data_type == "s"
    page = found.to_html()
    assert "&lt;script&gt;alert" in page
    assert "<script>" not in page
    words = re.search(r'id="words".*?</section>', page, re.DOTALL)[0]
    food, sport = words.split("<tr>")[-2:]
    assert ("cheese" in food, "tennis" in food, "tennis" in sport) == (
        True,
        False,
        True,
    )
