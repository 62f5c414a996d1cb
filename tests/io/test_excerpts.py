import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from alphacut import InputError
from alphacut.io import _excerpts, read_table
from alphacut.io._excerpts import Excerpt, PieceReader, Sample, open_labelled
from alphacut.labels import as_fuzzy
from alphacut.preprocessing import TableEncoder
from alphacut.tables._options import ReadOptions

N_ROWS = 3000


@pytest.fixture
def path(tmp_path, monkeypatch):
    """Write a table in class order, whose oddities a random sample would miss."""
    monkeypatch.setattr(_excerpts, "SAMPLE_ROWS", 300)
    monkeypatch.setattr(_excerpts, "_MOST_EXAMPLES", 50)
    rng = np.random.default_rng(0)
    pet = np.array(["cat", "dog"], object).repeat(N_ROWS // 2)
    sure = rng.integers(60, 100, N_ROWS)
    table = pd.DataFrame(
        {
            "n": np.arange(N_ROWS),
            "kg": rng.normal(20, 5, N_ROWS).round(3),
            "fur": "grey",
            "owner": [f"p{row % 900}" for row in range(N_ROWS)],
            "pet": pet,
            "r_1": np.where(np.arange(N_ROWS) < 1000, None, pet),
            "r_1_confidence": sure,
            "r_2": np.where(np.arange(N_ROWS) < 1000, None, rng.permutation(pet)),
            "p_cat": sure / 100,
            "p_dog": (100 - sure) / 100,
        }
    )
    table.loc[2500, ["fur", "pet", "owner"]] = "red", "fox", "P0"
    table.loc[[700, 701, 2900], "pet"] = "Cat", "cat or dog", "!fox"
    table.to_csv(tmp_path / "pets.csv", sep=";", decimal=",", index=False)
    return tmp_path / "pets.csv"


def in_pieces(path, **given):
    options = ReadOptions.of(**given)
    with open_labelled(path, options) as source:
        sample = Sample(source, options, 0)
        table, part = sample.divide(read_table(sample.excerpt, **given))
        reader, encoder = (
            PieceReader.of(sample, table),
            TableEncoder().fit(table.features),
        )
        [[whole]] = [piece.held for piece in reader.pieces(source)]
    cuts = np.array_split(range(len(whole.lines)), 3)
    pieces = [Excerpt(source, [whole.take(rows)]) for rows in cuts]
    features, labels = zip(
        *(reader.read(p, encoder.transform) for p in pieces), strict=True
    )
    groups = pd.concat(list(map(reader.groups, pieces, features)))
    return (
        np.vstack(features),
        np.vstack([part.degrees for part in labels]),
        groups,
        part,
        sample,
    )


@pytest.mark.parametrize(
    "options",
    [
        {"label": "pet", "drop": ["r_*", "p_*"]},
        {"label": "pet", "drop": ["r_*", "p_*"], "order": "fox,dog,cat", "noise": 0.1},
        {"raters": "r_*", "drop": ["p_*", "pet"]},
        {"degrees": "p_*", "drop": ["r_*", "pet"], "keep": "n"},
    ],
)
def test_pieces_are_read_as_the_whole_table_is(path, options):
    features, degrees, groups, part, sample = in_pieces(path, group="owner", **options)
    whole = read_table(path, group="owner", **options)
    assert_array_equal(features, TableEncoder().fit_transform(whole.features))
    assert_allclose(degrees, as_fuzzy(whole.labels).degrees)
    assert_array_equal(pd.factorize(groups)[0], pd.factorize(whole.groups)[0])
    assert part.left_out == whole.left_out
    assert sample.n_rows == N_ROWS
    assert 180 < len(part) < 350
    rows = sample.positions[sample.random]
    assert_array_equal(part.features["kg"], whole.features["kg"][rows])
    assert abs(rows.mean() / N_ROWS - 0.5) < 0.06


def test_a_bad_cell_in_a_piece_is_named_by_its_line(path):
    lines = path.read_text().splitlines()
    lines[2002] = ";".join(["2001", "heavy", *lines[2002].split(";")[2:]])
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 2003, column 'kg': 'heavy'"):
        in_pieces(path, label="pet", group="owner", drop=["r_*", "p_*"])
