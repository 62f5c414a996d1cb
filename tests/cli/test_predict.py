import io
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import alphacut
from alphacut import InputError
from alphacut.cli._app import app
from alphacut.tables.formats import _csv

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


def trained(tmp_path, cells, delimiter=";"):
    """Save a model whose probabilities tell how a cell of `x` was read."""
    rows = (f"{cell}{delimiter}{'ab'[n % 2]}" for n, cell in enumerate(cells * 4))
    text = "\n".join([f"x{delimiter}y", *rows])
    table = alphacut.read_table(io.StringIO(text), label="y")
    fitted = alphacut.GRMLinearClassifier().fit(table.features, table.labels)
    alphacut.save(fitted, tmp_path / "model")
    return tmp_path / "model", fitted


COMMAS, POINTS = ["1,20", "4,75"], ["1.2", "4.75"]
DAY_FIRST = ["31/01/2024", "15/06/2024"]


@pytest.mark.parametrize("block", [40, 2**22])
@pytest.mark.parametrize(
    ("training", "delimiter", "cells", "meant"),
    [
        (COMMAS, ",", ["1.250"] * 30, 1.25),
        (COMMAS, ",", ["1.250"] * 30 + ["1.5"], 1.25),
        (COMMAS, "\t", ["1.250"] * 30 + ["1,5"], 1250),
        (COMMAS, ";", ["1,250"], 1.25),
        (COMMAS, ";", ["1.250"] * 30, None),
        (COMMAS, ",", ['"1,250"'], None),
        (COMMAS, "\t", ["1.5"] + ["1.250"] * 30 + ["2,5"], None),
        (["1,20", "4.000,75"], "\t", ["1.250"], None),
        (POINTS, "\t", ["1,250"] * 30, None),
        (POINTS, ";", ["1,250"] * 30 + ["2,5"], 1.25),
        (["1.2", "4,000.75"], "\t", ["1,250"], 1250),
        (DAY_FIRST, ",", ["03/02/2024"] * 30, pd.Timestamp("2024-02-03")),
        (
            DAY_FIRST,
            ",",
            ["03/02/2024"] * 30 + ["01/31/2024"],
            pd.Timestamp("2024-03-02"),
        ),
        (DAY_FIRST, ",", ["31/01/2024"] * 30 + ["01/31/2024"], None),
    ],
)
def test_a_file_is_read_by_its_own_conventions_wherever_blocks_end(
    tmp_path, monkeypatch, block, training, delimiter, cells, meant
):
    path, fitted = trained(tmp_path, training)
    monkeypatch.setattr(_csv, "_block_size", lambda width: block)
    rows = [f"r{n}{delimiter}{cell}" for n, cell in enumerate(cells)]
    result = predict(path, "\n".join([f"id{delimiter}x", *rows]))
    if meant is None:
        assert result.exit_code == 2
        assert re.search(r"line \d+, column 'x'.*--(decimal|dates)", result.stderr)
        return
    expected = fitted.predict_proba(pd.DataFrame({"x": [meant]}))[0, 0]
    assert frame_of(result)["p_a"][0] == pytest.approx(expected, abs=1e-6)
    assert fitted.predict_proba(pd.DataFrame({"x": cells}))[0, 0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("block", [40, 2**22])
@pytest.mark.parametrize(
    ("cells", "is_refused"),
    [
        (["N", "S"], True),
        (["N"] * 30, True),
        (["north"] + ["N", "S"] * 20, True),
        (["east"], False),
        (["east"] * 30 + ["north"] * 30, False),
        (["NA", "?", "null"] * 10, False),
    ],
)
def test_a_column_of_unseen_categories(tmp_path, monkeypatch, block, cells, is_refused):
    path, fitted = trained(tmp_path, ["north", "south"])
    monkeypatch.setattr(_csv, "_block_size", lambda width: block)
    text = "\n".join(["id,x", *(f"r{n},{cell}" for n, cell in enumerate(cells))])
    result = predict(path, text)
    assert result.exit_code == 2 * is_refused
    if is_refused:
        assert "training saw only 'north', 'south'" in result.stderr
        with pytest.raises(InputError, match="training saw only"):
            fitted.predict(pd.DataFrame({"x": cells}))
        assert predict(path, text, "--missing", "x=N,x=S").exit_code == 0
