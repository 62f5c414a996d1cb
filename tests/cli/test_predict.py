import io
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import alphacut
from alphacut.cli._app import app
from alphacut.io import _csv

HEADER = "case;kg;seen;site;y\n"
ROWS = [
    f"{i:03};{i * i},{i % 7}50;{i % 28 + 1:02}/{i % 12 + 1:02}/2024;{site};{name}\n"
    for i, site, name in zip(
        range(1, 61), ["007", "7", "A1"] * 20, ["007"] * 30 + ["1E5"] * 30, strict=True
    )
]
TEXT = HEADER + "".join(ROWS)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    table = alphacut.read_table(io.StringIO(TEXT), label="y")
    fitted = alphacut.GRMLinearClassifier().fit(table.features, table.labels)
    path = tmp_path_factory.mktemp("model") / "model"
    alphacut.save(fitted, path)
    return path, fitted.predict_proba(table.features)


def predict(path, text, *options):
    return CliRunner().invoke(app, ["predict", str(path), "-", *options], input=text)


def frame_of(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(
        io.StringIO(result.stdout), dtype={"case": str, "prediction": str}
    )


@pytest.mark.parametrize("block", [2**22, 200])
def test_equals_the_model_in_pieces_of_any_size(model, monkeypatch, block):
    monkeypatch.setattr(_csv, "_block_size", lambda width: block)
    frame = frame_of(predict(model[0], TEXT))
    assert frame.columns[:2].tolist() == ["case", "prediction"]
    assert frame.case.tolist() == [row[:3] for row in ROWS]
    assert set(frame.prediction) == {"007", "1E5"}
    np.testing.assert_allclose(frame.iloc[:, 2:], model[1], atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [HEADER + ROWS[0], "SITE,Seen,kg\n007,2024-02-02,1.15\n"],
    ids=["as in training", "another convention"],
)
def test_one_row_is_read_as_fit_read_it(model, text):
    proba = frame_of(predict(model[0], text)).iloc[0, -2:].astype(float)
    np.testing.assert_allclose(proba, model[1][0], atol=1e-5)


def test_a_late_error_has_its_line_and_keeps_the_old_output(
    model, monkeypatch, tmp_path
):
    monkeypatch.setattr(_csv, "_block_size", lambda width: 200)
    output = tmp_path / "out.csv"
    output.write_text("old")
    result = predict(model[0], TEXT + "061;heavy;01/01/2024;7;\n", "-o", str(output))
    assert (result.exit_code, output.read_text()) == (2, "old")
    assert "line 62, column 'kg': 'heavy'" in result.stderr


def test_another_date_order_proved_late_is_an_error(model, monkeypatch):
    monkeypatch.setattr(_csv, "_block_size", lambda width: 50)
    text = "kg,seen,site\n" + "1.5,01/02/2024,7\n" * 9 + "1.5,01/31/2024,7\n"
    assert "--dates month-first" in predict(model[0], text).stderr
    assert len(frame_of(predict(model[0], text, "--dates", "month-first"))) == 10


def test_a_missing_column_and_the_model_as_output(model):
    assert "no column 'kg'" in predict(model[0], "seen,site\n2024-01-01,7\n").stderr
    assert predict(model[0], TEXT, "-o", str(model[0])).exit_code == 2


def test_a_model_trained_on_an_array_reads_by_position(tmp_path):
    fitted = alphacut.GRMLinearClassifier().fit([[0, 1], [1, 0]] * 9, ["a", "b"] * 9)
    alphacut.save(fitted, tmp_path / "model")
    frame = frame_of(predict(tmp_path / "model", "id,u,v\nq,1,0\n"))
    assert (frame.id[0], frame.prediction[0]) == ("q", "b")
    assert predict(tmp_path / "model", "u\n1\n").exit_code == 2


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx"])
def test_a_disk_that_fills_mid_stream_keeps_the_old_output(
    model, monkeypatch, tmp_path, name
):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(_csv, "_block_size", lambda width: 40_000)
    rng = np.random.default_rng(0)
    rows = "".join(f"{key},{rng.random()},2024-01-01,7\n" for key in rng.random(4000))
    table, output = tmp_path / "new.csv", tmp_path / name
    table.write_text("case,kg,seen,site\n" + rows)
    output.write_text("old")
    # Past this size a write fails as it does on a full disk, with another number.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limits[1]))
    try:
        words = ["predict", model[0], table, "-o", output]
        result = CliRunner().invoke(app, list(map(str, words)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 2
    assert re.search(f"{name}: .*File too large", result.stderr)
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {table, output}
