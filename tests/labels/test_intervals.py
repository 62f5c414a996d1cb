import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from alphacut import InputError, Intervals
from alphacut._errors import RowError
from alphacut.labels import as_intervals

inf = np.inf


@pytest.mark.parametrize(
    ("cell", "ends"),
    [
        ("5", (5, 5)),
        ("-1e-3", (-0.001, -0.001)),
        ("3..7", (3, 7)),
        ("0.5..0.75", (0.5, 0.75)),
        ("3-7", (3, 7)),
        ("3 – 7", (3, 7)),
        ("-3--1", (-3, -1)),
        ("−3 to −1", (-3, -1)),
        ("1e-3-2e-3", (0.001, 0.002)),
        ("[3, 7]", (3, 7)),
        ("[1,500]", (1, 500)),
        ("[1,000, 2,000]", (1000, 2000)),
        ("(-inf, -4]", (-inf, -4)),
        ("[2, ∞)", (2, inf)),
        ("<10", (-inf, 10)),
        ("≤ -10", (-inf, -10)),
        ("Under 10", (-inf, 10)),
        ("10 or less", (-inf, 10)),
        ("..10", (-inf, 10)),
        ("50+", (50, inf)),
        (">= 50", (50, inf)),
        ("65 and over", (65, inf)),
        ("between 10 and 25", (10, 25)),
        ("5±2", (3, 7)),
        ("5 +/- 2", (3, 7)),
        ("$10,000 to $24,999", (10_000, 24_999)),
        ("£25k-£50K", (25_000, 50_000)),
        ("1 250 €", (1250, 1250)),
        ("10-20%", (10, 20)),
        ("?", (-inf, inf)),
        (" ", (-inf, inf)),
        (None, (-inf, inf)),
        (pd.Interval(1, 2), (1, 2)),
        ([1, None], (1, inf)),
        (4, (4, 4)),
    ],
)
def test_spellings(cell, ends):
    y = Intervals.parse(["1", cell])
    assert (y.lower[1], y.upper[1]) == ends


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[5, 2]", "lower end 5 is above the upper end 2"),
        ("refused", "declare the word as missing"),
        ("1,250", "could be 1250 or 1.250"),
        ("1.000-2.000 €", "decimal mark or part thousands"),
        ("1,5", "decimal mark .* two ends"),
        ("[1,100,200]", "could be 1 to 100,200 or 1,100 to 200"),
        ("10-25k", "at 10 or at 10k"),
        ("0...5", "three dots"),
        ("inf", "leaves no value"),
        ("5~-1", "spread is -1"),
        ("~5", "not an interval"),
        ("from 5", "not an interval"),
        ("€5 to $6", "one unit"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row(cell, message):
    with pytest.raises(RowError, match=message) as caught:
        Intervals.parse(["1", "1", cell])
    assert caught.value.row == 2


def test_brackets_of_a_survey_get_no_invented_top():
    y = Intervals.parse(["<10", "10-25", "50+", "Refused"], missing=["refused"])
    assert y.lower.tolist() == [-inf, 10, 50, -inf]
    assert y.upper.tolist() == [10, 25, inf, inf]
    assert y.is_labelled.tolist() == [True, True, True, False]


def test_the_decimal_mark_is_declared_or_proved_by_the_column():
    cells = ["1,5-2,5", "1.250", "[1,5; 2]", "1,250"]
    assert Intervals.parse(cells, decimal=",").lower.tolist() == [1.5, 1250, 1.5, 1.25]
    assert Intervals.parse(["1,250"], decimal=".").lower[0] == 1250
    assert Intervals.parse(["1,250", "0.5"]).lower[0] == 1250


@pytest.mark.parametrize("seed", range(5))
def test_text_round_trip(seed):
    rng = np.random.default_rng(seed)
    n = 300
    lower = rng.normal(size=n).round(seed * 4) * 10.0 ** rng.integers(-20, 20, n)
    upper = lower + np.abs(lower) * rng.integers(0, 3, n)
    lower[rng.random(n) < 0.2], upper[rng.random(n) < 0.2] = -inf, inf
    y = Intervals(lower, upper, *rng.choice([0, 0, 0.1, 2], (2, n)))
    pd.testing.assert_frame_equal(Intervals.parse(y.to_text()).to_frame(), y.to_frame())


def test_cuts_hold_the_values_that_are_possible_enough():
    y = Intervals([0, 5, -inf], [2, 5, 1], spread=1, upper_spread=[4, 2, 2])
    lower, upper = y.alpha_cut(0.25)
    assert lower.tolist() == [-0.75, 4.25, -inf]
    assert y.possibility(upper) == pytest.approx([0.25] * 3)
    assert y.possibility([1, 99, -99]).tolist() == [1, 0, 1]
    assert not y.is_precise.any()


@pytest.mark.parametrize(
    "y",
    [
        [[1, 2], [3, None]],
        ["1..2", "3+"],
        pd.DataFrame({"a": [1, 3], "b": pd.array([2, None], dtype="Int64")}),
        pd.IntervalIndex.from_tuples([(1, 2), (3, inf)]),
        pd.Series(pd.cut([1.5, 9], [1, 2, 3, inf])),
        pd.Series([(1, 2), (3, inf)], index=[7, 3]),
    ],
)
def test_what_people_hold_is_accepted(y):
    assert as_intervals(y).to_text() == ["1..2", ">=3"]


def test_the_array_form_loses_nothing():
    y = Intervals.parse(["1..2~1~3", "<4~2", "?"])
    assert as_intervals(np.asarray(y)).to_text() == y.to_text()


def test_intervals_are_immutable_and_split_by_rows():
    y = pickle.loads(pickle.dumps(Intervals(range(8), range(1, 9))))
    with pytest.raises(ValueError, match="read-only"):
        y.lower[0] = 1
    rows, _, part, _ = train_test_split(np.arange(8), y, random_state=0)
    assert part.lower.tolist() == rows.tolist()


def test_columns_of_unequal_length_or_with_text_are_refused():
    with pytest.raises(InputError, match="one value of each per row"):
        Intervals([1, 2], [1, 2, 3])
    with pytest.raises(RowError, match="Row 1: upper is 'many'"):
        Intervals([1, 2], ["3", "many"])
