import json

import numpy as np
import pandas as pd
import pytest

from alphacut import InputError, read_table

FEATURES = "id,kg\n3,0.5\n1,1.5\n4,2.5\n"


def votes(table):
    """List each answer as (id, rater, classes)."""
    ratings = table.labels
    return sorted(
        (
            table.ids[i],
            ratings.raters[r],
            "|".join(ratings.classes[ratings.answers[a] > 0]),
        )
        for i, r, a in zip(ratings.item, ratings.rater, ratings.answer, strict=True)
    )


def test_an_item_without_answers_stays_in_place(read):
    ratings = read("a,b,c\ncat,NaN,\n,,\n1.0,dog,1\n", raters="*").labels
    assert ratings.to_fuzzy().to_text() == ["cat", "?", "1:1|dog:0.5"]


def test_a_wide_error_names_the_rater(read):
    with pytest.raises(InputError, match="line 3, column 'ben': 'c' is not one of"):
        read("zoe,ben\na,\nb,c\n", raters="zoe,ben", order="a,b")


@pytest.mark.parametrize(
    ("cells", "scale"),
    [
        ((0.8, 0.4), None),
        ((80, 40), None),
        (("80%", "40%"), None),
        ((4, 2), "1-5"),
        ((80, 40), "percent"),
    ],
)
@pytest.mark.parametrize(
    "name", ["rater_1_confidence", "Rater 1 conf (%)", "confidence_1"]
)
def test_confidence_beside_a_rater(read, name, cells, scale):
    text = f"x,rater_1,{name},rater_2\n.5,a,{cells[0]},b\n.7,b,{cells[1]},\n.9,a,,a\n"
    table = read(text, raters="rater*", confidence_scale=scale)
    assert table.features.columns.tolist() == ["x"]
    assert table.labels.raters.tolist() == ["rater_1", "rater_2"]
    np.testing.assert_allclose(table.labels.confidence, [0.8, 1, 0.4, 1, 1])


def test_the_confidence_of_a_dropped_rater_is_no_feature(read):
    text = "self_confidence,anna,ben,ben_confidence\n.5,a,b,.5\n.7,b,a,.9\n"
    table = read(text, raters="anna", drop="ben")
    assert table.features.columns.tolist() == ["self_confidence"]


@pytest.mark.parametrize(
    ("cells", "scale", "message"),
    [
        ((3, 4, 6), "1-5", "line 4.*outside the scale 1-5"),
        ((3, 0, 5), "1-5", "line 3.*outside"),
        ((0.5, 0.9, 80), None, "line 4.*outside the scale 0-1"),
        ((50, 0.9, 80), None, "line 3.*outside the scale 0-100"),
        ((1, 4, 5), None, "line 3.*--confidence-scale 1-5"),
        ((0.5, 0.9, "high"), None, "line 4, column 'a_confidence': 'high'"),
        ((1, 2, 3), "five", "write 0-1"),
    ],
)
def test_a_confidence_outside_its_scale(read, cells, scale, message):
    text = "a,a_confidence\n" + "".join(f"cat,{cell}\n" for cell in cells)
    with pytest.raises(InputError, match=message):
        read(text, raters="a", confidence_scale=scale)


def test_known_accuracies(read, write):
    text, file = "a,b\ncat,dog\n", write("rater;accuracy\nb;0,6\n", "known.csv")
    for accuracy in ("b=60%", {"b": 0.6}, file):
        known = read(text, raters="*", accuracy=accuracy).labels.known_accuracy
        np.testing.assert_array_equal(known, [np.nan, 0.6])
    with pytest.raises(InputError, match="'c' has an accuracy but is not one of"):
        read(text, raters="*", accuracy="a=0.9,c=0.5")


def test_ratings_join_by_id(read, write):
    long = "id,rater,label\n1.0,Ann,cat\n3,ann,dog\n9,bo,fox\n1,bo,dog\n1,ann,cat\n"
    table = read(FEATURES, ratings=write(long, "r.csv"))
    assert table.ids.tolist() == ["3", "1", "4"]
    assert table.labels.raters.tolist() == ["ann", "bo"]
    assert table.labels.to_fuzzy().degrees.tolist() == [[0, 1], [1, 1], [1, 1]]
    assert "1 unmatched id" in table.notes[0]
    assert "'9'" in table.notes[0]
    assert "'4'" in table.notes[1]


@pytest.mark.parametrize(
    ("features", "long", "message"),
    [
        (FEATURES + "3,9\n", "1,a,x\n", "line 5.*'3' is a duplicate"),
        (FEATURES, "7,a,x\n", "nor any other id"),
        ("id,kg\n007,1\n100,2\n", "100,a,x\n7,a,y\n", "line 3.*'7'.*'007'"),
        (FEATURES, "1,a,x\n3,,y\n", "r.csv, line 3.*rater is blank"),
        (FEATURES, "9,a,x\n1,a,x\n3,a,!z\n", "r.csv, line 4, column 'label'"),
    ],
)
def test_bad_joins(read, write, features, long, message):
    with pytest.raises(InputError, match=message):
        read(features, ratings=write("id,rater,label\n" + long, "r.csv"), id="id")


def test_a_second_file_may_hold_any_kind_of_label(read, write):
    file = write("id,lo,hi,a,b\n1,1,2,x,x\n3,5,6,y,x\n", "r.csv")
    labels = read(FEATURES, ratings=file, lower="lo", upper="hi").labels
    assert labels.to_text() == ["5..6", "1..2", "?"]
    assert votes(read(FEATURES, ratings=file, raters="a")) == [
        ("1", "a", "x"),
        ("3", "a", "y"),
    ]


def test_a_long_table_alone(write):
    file = write(
        "item,rater,label,confidence,kg,seconds\n"
        "b,10,cat,0.5,1.5,3\nb,2,dog,1,1.5,4\na,2,dog,1,2.5,5\n"
    )
    for table in (
        read_table(file),
        read_table(ratings=file),
        read_table(file, ratings=file),
    ):
        assert votes(table) == [
            ("a", "2", "dog"),
            ("b", "10", "cat"),
            ("b", "2", "dog"),
        ]
        assert table.labels.confidence.tolist() == [1, 0.5, 1]
        assert table.features.to_dict("list") == {"kg": [1.5, 2.5]}


def annotation(number, rater, choices, **more):
    results = [
        {"from_name": "animal", "type": "choices", "value": {"choices": choices}},
        {"from_name": "remark", "type": "textarea", "value": {"text": ["hm"]}},
    ]
    return {"id": number, "completed_by": rater, "result": results, **more}


TASKS = [
    {
        "id": 1,
        "data": {"size": 0.5},
        "annotations": [
            annotation(10, 1, ["fox"]),
            annotation(11, {"id": 1, "email": "a@example.org"}, ["cat"]),
            annotation(12, 2, ["cat", "dog"]),
            annotation(13, 3, ["fox"], was_cancelled=True),
            {"id": 14, "completed_by": 4, "result": []},
        ],
        "predictions": [annotation(1, 9, ["fox"])],
        "drafts": [annotation(2, 9, ["fox"])],
    },
    {"id": 3, "data": {"size": 1.5}, "annotations": [annotation(15, 2, ["cat/dog"])]},
    {"id": 4, "data": {"size": 2.5}, "annotations": []},
]
FLAT = [
    {"animal": {"choices": ["cat", "dog"]}, "annotation_id": 12, "annotator": 2,
     "id": 1, "size": 0.5, "lead_time": 1.5},
    {"animal": "cat", "annotation_id": 11, "annotator": 1, "id": 1, "size": 0.5},
    {"animal": "fox", "annotation_id": 10, "annotator": 1, "id": 1, "size": 0.5},
    {"animal": "cat/dog", "annotation_id": 15, "annotator": 2, "id": 3, "size": 1.5},
    {"id": 4, "size": 2.5},
]  # fmt: skip
FLAT_CSV = pd.DataFrame(FLAT).to_csv(index=False).replace("'", '""')


@pytest.mark.parametrize(
    ("content", "name"),
    [(json.dumps(TASKS), "e.json"), (json.dumps(FLAT), "e.json"), (FLAT_CSV, "e.csv")],
    ids=["JSON", "JSON-MIN", "CSV"],
)
def test_label_studio(read, write, content, name):
    expected = [("1", "1", "cat"), ("1", "2", "cat|dog"), ("3", "2", "cat/dog")]
    alone = read_table(write(content, name))
    assert votes(alone) == expected
    assert alone.features.to_dict("list") == {"size": [0.5, 1.5, 2.5]}
    joined = read(FEATURES, ratings=write(content, name), id="id")
    assert votes(joined) == expected
    assert joined.features.to_dict("list") == {"kg": [0.5, 1.5, 2.5]}


def test_label_studio_with_two_questions_and_an_edit(read):
    text = (
        "animal,mood,annotator,annotation_id,id,updated_at\n"
        "cat,calm,1,2,1,2024-01-01T10:00:00.5Z\n"
        "dog,wild,1,1,1,2024-01-02T09:00:00Z\n"
    )
    with pytest.raises(InputError, match=r"--label.*'animal', 'mood'"):
        read(text)
    table = read(text, label="animal")
    assert (votes(table), table.features.shape) == ([("1", "1", "dog")], (1, 0))


def test_mechanical_turk(read, write):
    file = write(
        "HITId,Reward,WorkerId,AssignmentStatus,Input.id,Input.size,Answer.animal,"
        "Approve,Reject\n"
        "H1,$0.05,W1,Approved,1,0.5,cat|dog\n"
        "H1,$0.05,W2,Rejected,1,0.5,fox,,x\n"
        "H2,$0.05,W2,Submitted,3,1.5,dog\n",
        "batch.csv",
    )
    alone = read_table(file)
    assert votes(alone) == [("H1", "W1", "cat|dog"), ("H2", "W2", "dog")]
    assert alone.features.columns.tolist() == ["Input.size"]
    for options in ({}, {"id": "id", "label": "animal"}):
        joined = read(FEATURES, ratings=file, **options)
        assert votes(joined) == [("1", "W1", "cat|dog"), ("3", "W2", "dog")]


def test_a_glob_does_not_make_raters_of_other_columns(read):
    rows = "".join(f"{i},cat,dog,north\n{i}b,dog,dog,south\n" for i in range(9))
    text = "id,r1,r2,region\n" + rows
    with pytest.raises(InputError, match="'region' holds 'north', 'south'"):
        read(text, raters="r*")
    assert read(text, raters="*", drop="region").labels.raters.tolist() == ["r1", "r2"]
