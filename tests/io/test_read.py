import numpy as np
import pandas as pd
import pytest

from alphacut import InputError, read_table
from alphacut._errors import RowError
from alphacut.preprocessing import TableEncoder

STUDY = (
    "id,patient,kg,notes,y,gold\n"
    "a,P1,1.5,x,cat,Cat\n"
    "b,p1,2.5,y,cat|dog,\n"
    "c,,3.5,x,fox,NA\n"
    "d,,4.5,y,dog,dog\n"
)


def test_named_columns_are_no_features(read):
    table = read(STUDY, label="y", truth="gold", group="patient", drop="note*")
    assert table.features.columns.tolist() == ["kg"]
    assert set(table.left_out) == {"id", "patient", "notes", "gold"}
    assert table.truth.to_text() == ["cat", "?", "?", "dog"]
    assert table.groups.tolist() == [0, 0, 1, 2]
    assert (table.ids.name, len(table), len(table.sources)) == ("id", 4, 1)


def test_a_forgotten_label_column_is_pointed_out(read):
    assert "'gold'; if those are labels" in read(STUDY, label="y").notes[-1]


def test_later_errors_get_their_line(read):
    table = read("Title\n\n" + STUDY, label="y")
    with pytest.raises(InputError, match="line 5, column 'kg': odd"), table.locating():
        raise RowError(1, "odd", "kg")


def test_keep_categorical_and_missing(read):
    rows = (f"{i},{i % 3},{-999 if i else 0.5},s{i},a\n" for i in range(12))
    text = "n,site,kg,code,y\n" + "".join(rows)
    assert read(text, label="y").left_out == {"n": "a row counter", "code": "an id"}
    table = read(text, label="y", keep="n,code", categorical="site", missing=-999)
    assert table.left_out == {}
    assert table.features.site.cat.categories.tolist() == ["0", "1", "2"]
    assert table.features.kg.count() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say where the labels"),
        ({"label": "y", "raters": "y"}, "give one of them"),
        ({"lower": "kg"}, "go together"),
        ({"raters": "rater*"}, "no column that matches --raters"),
        ({"label": "y", "drop": "ntoes"}, "Did you mean 'notes'"),
        ({"label": "y", "keep": "y"}, "another use"),
        ({"label": "y", "id": "notes"}, "line 4.*duplicate of the one on line 2"),
        ({"label": "y", "id": "patient"}, "line 4.*blank"),
        ({"label": "y", "truth": "notes"}, "line 2, column 'notes'.*not one of"),
        ({"label": "y", "top_k": True}, "does not apply"),
        ({"label": "y", "case": "marge"}, "Did you mean 'merge'"),
        ({"label": "y", "class_group": "pet"}, "NAME=A,B"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(InputError, match=message):
        read(STUDY, **options)


def test_degrees_probabilities_and_counts(read):
    labels = read("p_cat;p_cow\n1;0,5\n;\n0;1\n", degrees="p_*").labels
    assert labels.to_text() == ["cat:1|cow:0.5", "?", "cow"]
    labels = read("cat,cow\n70%,30%\n10%,90%\n", degrees="c*", order="cow,cat").labels
    np.testing.assert_allclose(labels.to_probabilities(), [[0.3, 0.7], [0.9, 0.1]])
    labels = read("p\n0.6\n0.9\n", degrees="p", classes="no,yes").labels
    np.testing.assert_allclose(labels.to_probabilities()[:, 1], [0.6, 0.9])
    votes = "cat,cow\n4,2\n,3\n"
    assert read(votes, counts="c*").labels.to_text() == ["cat:1|cow:0.5", "cow"]
    with pytest.raises(InputError, match=r"line 2, column 'cat'.*--counts"):
        read(votes, degrees="c*")


def test_noise_and_confidence_beside_a_label(read):
    text = "y,y_confidence\na,80%\nb,\n"
    assert read(text, label="y").labels.to_text() == ["a:1|b:0.2", "b"]
    assert read(text, label="y", noise=0.1).labels.to_text()[1] == "a:0.1|b:1"


def test_diagnostic_tests(read):
    text = "swab,scan\npositive,-\nNA,+\n"
    tests = {"swab": (0.8, 0.9), "scan": (0.9, 0.6)}
    labels = read(text, test=tests).labels
    assert labels.classes.tolist() == ["negative", "positive"]
    np.testing.assert_allclose(labels.degrees[:, 0], [0.06 / 0.08, 0.4 / 0.9])
    paper = read(text, test=tests, rule="paper").labels
    np.testing.assert_allclose(paper.degrees[:, 0], [0.6 / 0.8, 0])


def test_intervals(read):
    text = 'x,y\n0,<10\n1,10-25\n2,50+\n3,"(-inf, -4]"\n4,NA\n5,refused\n'
    with pytest.raises(InputError, match="line 7, column 'y': 'refused'"):
        read(text, interval="y")
    table = read(text, interval="y", missing="refused")
    assert table.labels.to_text() == ["<=10", "10..25", ">=50", "<=-4", "?", "?"]
    assert read("x;y\n0,5;1,5..2\n", interval="y").labels.to_text() == ["1.5..2"]
    assert read("x;y\n1;1,5..2\n", interval="y").labels.to_text() == ["1.5..2"]
    ends = read("lo;hi\n1.500;2000,5\n-inf;3\n4;\n", lower="lo", upper="hi").labels
    assert ends.to_text() == ["1500..2000.5", "<=3", ">=4"]
    with pytest.raises(InputError, match="line 3: the lower end 5"):
        read("lo,hi\n1,2\n5,2\n", lower="lo", upper="hi")


def test_rankings(read):
    text = 'y\na>b\na=b>c>d\n"[""d"", ""c""]"\nc\na>c\n'
    table = read(text, ranking="y")
    assert table.labels.to_text() == ["a>b", "a=b>c>d", "d>c", "c", "a>c"]
    assert "1 row of 'y'" in table.notes[-1]
    assert read(text, ranking="y", top_k=True).labels.n_pairs[0] == 5
    ranks = read("r_a,r_b,r_c,r_d\n1,1,2,3\n1,1,3,4\n", positions="r_*").labels
    assert ranks.to_text() == ["a=b>c>d"] * 2


def test_a_frame_keeps_its_named_index_as_the_id():
    frame = pd.DataFrame({"x": [0.5, 1.5], "y": [{"a", "b"}, "c"]})
    table = read_table(frame.rename_axis("case_id"), label="y")
    assert (table.ids.name, table.labels.to_text()) == ("case_id", ["a|b", "c"])
    table.features.loc[0, "x"] = 9
    assert frame.x[0] == 0.5


def test_slips_in_rankings_are_merged_as_in_classes(read):
    text = "y,t\n" + "cat>dog>red fox,\n" * 20 + "Dog>CAT=red\u00a0fox,Cat>DOG\n"
    table = read(text, ranking="y", truth="t")
    assert table.labels.to_text()[-1] == "dog>cat=red fox"
    assert table.truth.to_text()[-1] == "cat>dog"
    assert "'Dog' as 'dog'" in table.notes[0]
    with pytest.raises(InputError, match=r"line 22.*ranks 'cat' twice"):
        read(text.replace("CAT", "cat>cat"), ranking="y")


def test_common_spellings_in_rankings_need_a_choice(read):
    text = "y\n" + "a>b\nA>b\n" * 9
    with pytest.raises(InputError, match=r"line 2.*--case merge"):
        read(text, ranking="y")
    assert read(text, ranking="y", case="keep").labels.shape == (18, 3)
    assert read(text, ranking="y", case="merge").labels.shape == (18, 2)
    assert read(text + "a>A\n", ranking="y").labels.shape == (19, 3)


def test_a_spreadsheets_error_is_no_ranked_label(read):
    with pytest.raises(InputError, match=r"line 3.*spreadsheet's error"):
        read("y\na>b\n#REF!\n", ranking="y")


def test_options_typed_under_an_ascii_locale(read):
    label, word = (t.encode().decode("ascii", "surrogateescape") for t in ("Äy", "kö"))
    table = read("x,Äy\n1.5,a\nkö,kö\n2.5,b\n", label=label, missing=word)
    assert table.labels.to_text() == ["a", "?", "b"]


def test_frames_with_bins_periods_and_sparse_columns():
    bins = pd.cut([1, 9, 9, 1], [0, 5, 10])
    frame = pd.DataFrame({"bin": bins, "sparse": pd.arrays.SparseArray([0, 2.5, 0, 1])})
    frame["month"] = pd.PeriodIndex(["1970-01", "1970-03"] * 2, freq="M")
    table = read_table(frame.assign(y=bins), interval="y")
    assert table.labels.to_text() == ["0..5", "5..10", "5..10", "0..5"]
    expected = [[0, 0, 0], [1, 2.5, 2], [1, 0, 0], [0, 1, 2]]
    for features in (table.features, frame):
        assert TableEncoder().fit_transform(features).tolist() == expected


def test_a_point_in_intervals_between_semicolons_may_part_thousands(read):
    text = "x;y\n1;950\n2;1.300-1.500\n"
    with pytest.raises(InputError, match=r"line 3, column 'y': '1.300' may be"):
        read(text, interval="y")
    assert read(text, interval="y", decimal=",").labels.lower[1] == 1300
    assert read(text + "3;<0.250\n", interval="y").labels.lower[1] == 1.3
