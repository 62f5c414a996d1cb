import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphacut import InputError, read_table


def table_of(cells, **options):
    frame = pd.DataFrame({"x": 0.5, "y": cells})
    return read_table(io.StringIO(frame.to_csv(index=False)), label="y", **options)


def labels_of(cells, **options):
    return table_of(cells, **options).labels.to_text()


@pytest.mark.parametrize(
    "slip", ["Cat", " cat ", "CAT", "cat.", "\uff43at", "cat\u200b"]
)
def test_rare_spellings_join_the_commonest(slip):
    assert set(labels_of(["cat"] * 40 + [slip] * 2 + ["dog"])) == {"cat", "dog"}


def test_spellings_are_merged_inside_the_notation_and_reported():
    cells = ["cat", "dog", "fox"] * 30 + ["Cat|dog", "!Dog", "FOX:0.5", "Cat or Fox"]
    table = table_of(cells)
    expected = ["cat|dog", "cat|fox", "cat:0.5|dog:0.5|fox:1", "cat|fox"]
    assert table.labels.to_text()[-4:] == expected
    assert "'Cat' as 'cat'" in table.notes[0]
    assert "'cat or fox' as sets" in table.notes[1]


def test_common_spellings_need_a_choice():
    cells = ["AA"] * 25 + ["Aa"] * 50 + ["aa"] * 25
    with pytest.raises(InputError, match=r"line 2.*--case merge.*--case keep"):
        labels_of(cells)
    assert labels_of(cells, case="keep") == cells
    assert labels_of(cells, classes="AA,Aa,aa") == cells
    assert set(labels_of([*cells, "b"], case="merge")) == {"Aa", "b"}


def test_a_likely_typing_slip_is_pointed_out():
    notes = table_of(["benign", "malignant"] * 20 + ["malignent"]).notes
    assert "Did you mean 'malignant'" in notes[0]


def test_names_come_back_as_they_went_in():
    names = ["007", "7", "1E5", "None", "GO:0000001", "12:30", "Nat", "TCP/IP", "-1"]
    assert labels_of(names) == names
    assert labels_of(["+", "-", "++"]) == ["+", "-", "++"]


def test_one_point_zero_is_one():
    assert labels_of(["1.0", "1", "2", "2.0", "2.0"]) == ["1", "1", "2", "2", "2"]


@pytest.mark.parametrize("word", ["NA", "N/A", "null", "-"])
def test_na_may_be_missing_or_a_class(read, word):
    cells = ["cat", "dog", word]
    with pytest.raises(InputError, match=f"line 4.*--missing {word}.*--not-missing"):
        labels_of(cells)
    assert labels_of(cells, missing=word) == ["cat", "dog", "?"]
    assert labels_of(cells, not_missing=word) == labels_of(cells, literal=True) == cells
    for number in ("1.5", "2 kg"):
        text = f"x,y\n{word},cat\n{number},dog\n{number},{word}\n"
        assert read(text, label="y").labels.to_text() == ["cat", "dog", "?"]
    ratings = read(f"a,b\ncat,{word}\ndog,dog\n", raters="a,b").labels
    assert (ratings.classes.tolist(), len(ratings.item)) == (["cat", "dog"], 3)


def test_no_class_is_called_nan():
    assert labels_of(["cat", "NaN", "nan", "<NA>", "#N/A", "dog"])[1:5] == ["?"] * 4


def test_a_slash_needs_a_choice():
    cells = ["HIV", "HCV", "HBV", "HIV/HCV"]
    with pytest.raises(InputError, match=r"line 5.*--separator '/'.*--literal"):
        labels_of(cells)
    assert labels_of(cells, separator="/")[3] == "HCV|HIV"
    assert labels_of(cells, literal=True) == cells


def test_groups_of_classes():
    for groups in ("bird=wren,crow", {"bird": ["wren", "crow"]}):
        labels = labels_of(["wren", "crow", "Bird", "fox"], class_group=groups)
        assert labels == ["wren", "crow", "crow|wren", "fox"]


def test_order():
    cells = ["Mild", "mild..Moderate", ">=moderate", "SEVERE", "Moderate-Severe"]
    labels = table_of(cells, order="mild,moderate,severe").labels
    assert labels.ordered
    assert labels.classes.tolist() == ["mild", "moderate", "severe"]
    assert labels.degrees @ [4, 2, 1] == pytest.approx([4, 6, 3, 1, 3])
    assert labels_of(["1", "2-3", "4.0"], order=[1, 2, 3, 4]) == ["1", "2|3", "4"]
    with pytest.raises(InputError, match="line 3, column 'y': 'grave' is not one of"):
        labels_of(["mild", "grave"], order="mild,severe")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["cat", "dog", "!cta"], "line 4.*Did you mean 'cat'"),
        ([0.6, 0.6, 0.9, 0.9], "line 2.*probability.*--degrees"),
        ([f"s{i}" for i in range(30)], "like ids"),
        ([f"s{i}|t{i}" for i in range(30_000)], "the limit is 10,000 classes"),
        (np.arange(3000) % 1500, "like ids or measurements"),
        (["cat", "#REF!"], "line 3.*spreadsheet's error"),
        (["[0.7, 0.3]"], "not a list of classes"),
        (["[0, 1, 0]"], "not a list of classes"),
        (["", ""], "No row names a class"),
    ],
    ids=range(9),
)
def test_refusals(cells, message):
    with pytest.raises(InputError, match=message):
        labels_of(cells)


@given(st.lists(st.text("aAb10.:|!?,/ []'{}-<=", max_size=8), min_size=1, max_size=5))
def test_any_text_gives_labels_or_our_error(cells):
    try:
        degrees = table_of(cells).labels.degrees
    except InputError:
        return
    assert (degrees.max(axis=1) == 1).all()
    assert len(degrees) == len(cells)
