import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import alphacut
from alphacut.cli._app import app
from alphacut.datasets import make_grading_study

OPTIONS = {"raters": "rater_*", "id": "id", "group": "patient", "truth": "truth"}
FLAGS = [word for name, value in OPTIONS.items() for word in (f"--{name}", value)]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_grading_study(120).to_csv("study.csv", index=False)
    return pd.read_csv("study.csv")


def command(*words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def assert_same(frame, text):
    ours, theirs = (
        pd.read_csv(io.StringIO(csv)) for csv in (frame.to_csv(index=False), text)
    )
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, atol=1e-4)


def test_an_audit_of_a_frame_is_the_commands(study):
    found, printed = (
        alphacut.audit(study, **OPTIONS),
        command("audit", "study.csv", *FLAGS),
    )
    assert_same(found.rows, printed.stdout)
    assert found.summary()[0] in printed.stderr


def test_fit_and_predict_are_the_commands(study):
    fitted = alphacut.fit(study, method="rrl", **OPTIONS)
    printed = command("fit", "study.csv", *FLAGS, "--method", "rrl", "-o", "a.alphacut")
    assert fitted.summary()[0] in printed.output
    fitted.save("b.alphacut")
    expected = command("predict", "a.alphacut", "study.csv").stdout
    for model in (fitted.model, "b.alphacut"):
        assert_same(alphacut.predict(model, study), expected)


def test_the_score_is_that_of_rows_out_of_bag(study):
    fitted = alphacut.fit(study, method="rrl", **OPTIONS)
    guessed = fitted.model.classes_[fitted.model.oob_proba_.argmax(axis=1)]
    score = fitted.scores.iloc[0]
    assert score["value"] == pytest.approx(np.mean(guessed == study["truth"]))
    assert score["low"] < score["value"] < score["high"]


def test_a_frame_of_answers_alone_finds_the_rater_who_guesses():
    rng = np.random.default_rng(0)
    truth = rng.choice(["cat", "dog", "fox"], 200)
    said = dict.fromkeys(["ana", "ben", "cy"], truth) | {"di": rng.permutation(truth)}
    answers = (
        pd.DataFrame(said).reset_index(names="id").melt("id", None, "rater", "label")
    )
    found = alphacut.audit(ratings=answers, id="id")
    assert found.model is None
    assert found.rows["recovered"].tolist() == truth.tolist()
    assert found.raters["accuracy"]["di"] == pytest.approx(
        np.mean(said["di"] == truth), abs=0.05
    )


def test_a_table_that_was_read_serves_a_comparison(study):
    table = alphacut.read_table(study, **OPTIONS)
    board = alphacut.compare(table, methods=["knn", "majority-vote"], n_jobs=1)
    assert set(board.table.index) == {"knn", "majority-vote"}
    assert board.table["score"].is_monotonic_decreasing
    with pytest.raises(TypeError, match="leave out label"):
        alphacut.compare(table, label="truth")


def test_users_text_stays_text_in_a_notebook_and_on_the_page(tmp_path):
    said = [["<b>cat", "<b>cat", "dog"], ["dog", "dog", "dog"]] * 10
    table = pd.DataFrame(said, columns=["<u>ana", "ben", "cy"])
    found = alphacut.audit(table, raters=list(table))
    found.to_html("page.html")
    for page in (found._repr_html_(), (tmp_path / "page.html").read_text("utf-8")):
        assert "&lt;b&gt;cat" in page
        assert "<b>cat" not in page
        assert "<u>" not in page


@pytest.mark.parametrize("write", ["write", "to_html"])
def test_a_result_never_replaces_its_table(write, tmp_path):
    before = (tmp_path / "study.csv").read_bytes()
    found = alphacut.audit("study.csv", **OPTIONS)
    with pytest.raises(alphacut.InputError):
        getattr(found, write)("study.csv")
    assert (tmp_path / "study.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("kg,pet\n1,cat\n\n2,dog\n3,cat:2\n", (5, "pet", "literal")),
        ("kg,pet\n1,cat\n2,dog\n3,cat,4\n4,dog\n", (4, None, "delimiter")),
    ],
)
def test_an_error_says_where_in_fields(text, fields):
    with pytest.raises(alphacut.InputError) as caught:
        alphacut.fit(io.StringIO(text), label="pet")
    assert (caught.value.row, caught.value.column, caught.value.option) == fields
