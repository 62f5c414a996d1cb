import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphacut import FuzzyLabels, InputError

ANIMALS = ["cat", "dog", "fox"]
GRADES = ["mild", "moderate", "severe"]


@pytest.mark.parametrize(
    ("cell", "degrees"),
    [
        ("cat", [1, 0, 0]),
        (" dog | cat ", [1, 1, 0]),
        ("cat:1|dog:0.4", [1, 0.4, 0]),
        ("cat|dog:0,4", [1, 0.4, 0]),
        ("cat:0.7|dog:0.3", [1, 0.6, 0]),
        ("cat:70%|dog:30%", [1, 0.6, 0]),
        ("cat:1.|dog:4e-01|fox:0e+00", [1, 0.4, 0]),
        ("cat:0.8", [1, 0.2, 0.2]),
        ("cat:0", [1, 1, 1]),
        ("!cat", [0, 1, 1]),
        ("!cat|!dog", [0, 0, 1]),
        ("cat or dog", [1, 1, 0]),
        ("not fox", [1, 1, 0]),
        ("?", [1, 1, 1]),
        ("", [1, 1, 1]),
        (None, [1, 1, 1]),
    ],
)
def test_cells(cell, degrees):
    labels = FuzzyLabels.parse([*ANIMALS, cell])
    assert labels.classes.tolist() == ANIMALS
    np.testing.assert_allclose(labels.degrees[3], degrees)


@pytest.mark.parametrize(
    "names",
    [
        ["spam", "not spam"],
        ["yes", "no", "not sure"],
        ["TCP/IP", "UDP"],
        ["GO:0000001", "12:30", "None"],
        ["hip-hop", "hip", "hop", "A", "A+"],
        ["black or white", "red"],
        ["p=0.05", "saline (0.9%)", "cat", "cat (1)", "1:1 mix"],
    ],
)
def test_names_stay_names(names):
    assert FuzzyLabels.parse(names).to_text() == names


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        *((f"cat{mark}dog", "--separator.*--literal") for mark in "/,;"),
        ("!cta", "Did you mean 'cat'"),
        ("cat:1.5", r"\[0, 1\]"),
        ("cat:0.5|dog:0.2", "neither degrees"),
        ("cat|", "no name"),
        ("!cat|dog", "mixes"),
        ("!cat|!dog|!fox", "no possible class"),
        ("cat..dog", "--order"),
        ("cat?", "unsure"),
        *(
            (f"cat:0.7{mark}dog:0.3", f"--separator '{mark[0]}'")
            for mark in (",", "; ", " ")
        ),
        ("cat:0.4,dog:1", "--separator ','"),
        ("cat\uff5cdog", "--separator"),
        *(
            (cell, "with a number")
            for cell in ("ant=0.7|bee=0.3", "cat (70%)", "cat:nan")
        ),
    ],
)
def test_errors_give_the_row(cell, message):
    with pytest.raises(InputError, match=f"Row 3: .*{message}"):
        FuzzyLabels.parse([*ANIMALS, cell])


def test_groups():
    groups = {"bird": ["wren", "crow"], "animal": ["bird", "fox"]}
    labels = FuzzyLabels.parse(["wren", "bird", "!bird", "animal"], groups=groups)
    assert labels.to_text() == ["wren", "crow|wren", "fox", "?"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("mild..moderate", "mild|moderate"),
        ("severe to moderate", "moderate|severe"),
        (">=moderate", "moderate|severe"),
        (">moderate", "severe"),
        ("≤moderate", "mild|moderate"),
    ],
)
def test_ranges_of_grades(cell, expected):
    assert FuzzyLabels.parse([cell], GRADES, ordered=True).to_text() == [expected]


def test_numbered_grades_need_no_list():
    labels = FuzzyLabels.parse(["1", "2-3", "10", "3+"], ordered=True)
    assert labels.to_text() == ["1", "2|3", "10", "3|10"]


@st.composite
def labels_over(draw, names):
    classes = draw(st.lists(names, min_size=2, max_size=4, unique=True))
    degree = st.sampled_from([0.0, 1.0]) | st.floats(1e-9, 1)
    row = st.lists(degree, min_size=len(classes), max_size=len(classes))
    degrees = np.array(draw(st.lists(row, min_size=1, max_size=4)))
    degrees[np.arange(len(degrees)), degrees.argmax(axis=1)] = 1
    return FuzzyLabels(degrees, classes)


@given(
    labels_over(
        st.text("ab01:.,-/!<é ", min_size=1, max_size=4).map(str.strip).filter(bool)
    )
)
def test_round_trip(labels):
    read = FuzzyLabels.parse(labels.to_text(), labels.classes)
    np.testing.assert_allclose(read.degrees, labels.degrees, rtol=1e-11)


PIECES = [*"ab01|:!?.,-/<>=+% é²", " or ", "not ", "..", "0.5", "e-9", "\n"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=5)


@given(st.lists(CELLS, min_size=1, max_size=5), st.booleans())
def test_any_text_gives_labels_or_our_error(cells, ordered):
    try:
        degrees = FuzzyLabels.parse(cells, ordered=ordered).degrees
    except InputError:
        return
    assert (degrees >= 0).all()
    assert degrees.max(axis=1).tolist() == [1] * len(cells)
