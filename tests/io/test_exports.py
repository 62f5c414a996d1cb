"""Annotation and survey tools' exports, in each of their layouts."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from alphacut import InputError, read_table

PETS = ["cat", "dog", "fox"]
# By item and worker. The last worker's are rejected.
SAID = [["cat", "cat", "dog", "fox"], ["dog", "dog", "dog", "fox"]]
VOTES = [[1, 0.5, 0], [0, 1, 0]]


def batch(answer):
    return pd.DataFrame(
        {
            "HITId": f"H{item}",
            "WorkerId": f"W{worker}",
            "AssignmentStatus": "Rejected" if worker == 3 else "Approved",
            "Input.kg": 1.5 + item,
            **answer(pet, worker),
        }
        for item, said in enumerate(SAID)
        for worker, pet in enumerate(said)
    ).to_csv(index=False)


def boxes(pet, _):
    return {f"Answer.pet.{name}": str(name == pet).lower() for name in PETS}


def form(pet, _):
    return {"Answer.taskAnswers": json.dumps([{"pet": {n: n == pet for n in PETS}}])}


@pytest.mark.parametrize(
    ("answer", "options"),
    [
        (boxes, {}),
        (boxes, {"label": "pet"}),
        (boxes, {"degrees": "Answer.pet.*"}),
        (boxes, {"counts": "Answer.pet.*"}),
        (form, {}),
        (form, {"degrees": "Answer.pet.*"}),
        (lambda pet, _: {"Answer.pet.label": pet}, {"label": "pet", "classes": PETS}),
        (lambda pet, _: {"Answer.pet": pet}, {"raters": "Answer.*", "classes": PETS}),
    ],
)
@pytest.mark.parametrize("joined", [False, True])
def test_mechanical_turks_layouts_give_the_same_votes(write, answer, options, joined):
    file = write(batch(answer))
    features = pd.DataFrame({"HITId": ["H0", "H1"], "Input.kg": [1.5, 2.5]})
    table = read_table(features if joined else None, ratings=file, **options)
    assert table.labels.classes.tolist() == PETS
    assert table.labels.raters.tolist() == ["W0", "W1", "W2"]
    assert_allclose(table.labels.to_fuzzy().degrees, VOTES)
    assert table.features.to_dict("list") == {"Input.kg": [1.5, 2.5]}


def test_workers_numbers_and_rankings_are_gathered_by_item(read):
    text = batch(
        lambda pet, worker: {
            "Answer.kg": [3, 5, 4, 99][worker],
            "Answer.best": ["a>b>c", "a>c>b", "b>c", "c>b>a"][worker],
        }
    )
    assert read(text, interval="kg").labels.to_text() == ["3..5"] * 2
    table = read(text, ranking="Answer.best")
    assert table.labels.to_text() == ["a>b>c"] * 2
    assert list(table.features) == ["Input.kg"]
    with pytest.raises(InputError, match=r"may be 'Answer\.kg', 'Answer\.best'"):
        read(text)


def tasks(*results, truth=None):
    """Each argument is a task: for each annotator, the values by question."""
    return [
        {
            "id": task,
            "data": {
                "kg": task + 0.5,
                "meta": {"age": task * 7, "site": "ab"[task % 2]},
            },
            "annotations": [
                {
                    "id": 10 * task + rater,
                    "completed_by": rater,
                    "ground_truth": (task, rater) == truth,
                    "result": [
                        {"from_name": name, "value": value} for name, value in answers
                    ],
                }
                for rater, answers in enumerate(by_rater)
            ],
        }
        for task, by_rater in enumerate(results)
    ]


def flat(nested):
    """Lay tasks out as JSON-MIN does."""
    rows = []
    for task in nested:
        for annotation in task["annotations"]:
            row = {"id": task["id"], **task["data"], "annotation_id": annotation["id"]}
            for result in annotation["result"]:
                row.setdefault(result["from_name"], []).append(result["value"])
            for name in {result["from_name"] for result in annotation["result"]}:
                if "choices" in row[name][0]:
                    names = [value["choices"][0] for value in row[name]]
                    row[name] = names if len(names) > 1 else names[0]
            rows.append(row | {"annotator": annotation["completed_by"]})
    return rows


def as_csv(nested):
    frame = pd.json_normalize(flat(nested))
    cells = frame.map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell)
    return cells.to_csv(index=False)


@pytest.fixture(params=["json", "json-min", "csv"])
def studio(request, write):
    def read(nested, **options):
        if request.param == "csv":
            return read_table(write(as_csv(nested)), **options)
        records = nested if request.param == "json" else flat(nested)
        return read_table(write(json.dumps(records), "tasks.json"), **options)

    return read


def answers(key, *values):
    return [[("q", {key: value})] for value in values]


def test_stars_are_ordered_votes_and_nested_data_features(studio):
    table = studio(tasks(answers("rating", 2, 2, 4), answers("rating", 5, 0)))
    assert table.labels.ordered
    assert table.labels.to_fuzzy().to_text() == ["2:1|4:0.5", "5"]
    assert table.labels.classes.tolist() == [*"2345"]
    assert list(table.features) == ["kg", "meta.age", "meta.site"]


def test_numbers_are_intervals(studio):
    nested = tasks(answers("number", 2.5, 4), answers("number", 7))
    assert studio(nested).labels.to_text() == ["2.5..4", "7"]


def test_a_path_that_stops_early_is_a_coarse_label(studio):
    paths = [[["bird", "wren"]], [["bird", "crow"]], [["bird"]], [["fox"]]]
    labels = studio(tasks(*(answers("taxonomy", path) for path in paths))).labels
    assert labels.to_fuzzy().to_text() == ["wren", "crow", "crow|wren", "fox"]


@pytest.mark.parametrize(
    ("name", "options"), [("confidence", {}), ("stars", {"confidence": "stars"})]
)
def test_a_rating_is_a_confidence(studio, name, options):
    said = [
        [("pet", {"choices": [pet]}), (name, {"rating": stars})]
        for pet, stars in [("cat", 5), ("dog", 1)]
    ]
    table = studio(tasks(said, said), **options)
    assert_allclose(table.labels.confidence, [1, 0.2] * 2)
    assert name not in table.features
    if options:
        with pytest.raises(InputError, match=r"'stars', 'pet'|'pet', 'stars'"):
            studio(tasks(said, said))


def test_choices_per_region_are_refused(studio):
    regions = [("pet", {"start": n, "choices": [pet]}) for n, pet in enumerate(PETS)]
    with pytest.raises(InputError, match="per region"):
        studio(tasks([regions[:1]], [regions]), label="pet")


def test_the_ground_truth_settles_its_task(write):
    votes = answers("choices", ["cat"], ["dog"], ["dog"])
    file = write(json.dumps(tasks(votes, votes, truth=(0, 0))), "tasks.json")
    assert read_table(file).labels.settled.tolist() == [0, -1]


@pytest.mark.parametrize(
    ("fields", "n_raters"),
    [
        ({"comment": ["", "dark", "", "blurry"] * 3, "pet": sorted(PETS * 4)}, 2),
        ({"why": ["", "dark", "", "blurry"] * 3, "pet": sorted(PETS * 4)}, 2),
        ({"split": ["train", "test"] * 6, "pet": [*"abcdefghijkl"]}, 1),
    ],
)
def test_the_question_of_a_flat_export_is_never_guessed(read, fields, n_raters):
    row = np.arange(12)
    own = {"id": row // n_raters, "annotator": row % n_raters, "annotation_id": row}
    text = pd.DataFrame(own | fields).to_csv(index=False)
    if "comment" in fields:
        assert read(text).labels.classes.tolist() == PETS
    else:
        with pytest.raises(InputError, match=r"It may be '\w+', 'pet'"):
            read(text)


def prodigy(write, rows):
    records = (
        {
            "_input_hash": -item,
            "_annotator_id": rater,
            "_timestamp": 1,
            "kg": item + 0.5,
        }
        | own
        for item, rater, own in rows
    )
    return read_table(ratings=write("\n".join(map(json.dumps, records)), "p.jsonl"))


def test_prodigys_choices(write):
    rows = [
        (item, f"r{n}", {"accept": [pet], "answer": "ignore" if n == 3 else "accept"})
        for item, said in enumerate(SAID)
        for n, pet in enumerate(said)
    ]
    table = prodigy(write, rows)
    assert table.labels.to_fuzzy().to_text() == ["cat:1|dog:0.5", "dog"]
    assert list(table.features) == ["kg"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["spam"] * 3, ["spam", "not spam", "spam"]), ([*"aab"], ["a", "b", "b"])],
)
def test_prodigys_verdicts_on_one_label(write, names, expected):
    verdicts = zip(names, ["accept", "reject", "accept"], strict=True)
    rows = [(n, "r", {"label": a, "answer": b}) for n, (a, b) in enumerate(verdicts)]
    labels = prodigy(write, rows).labels.to_fuzzy()
    assert labels.classes[labels.degrees.argmax(axis=1)].tolist() == expected


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_qualtrics(tmp_path, suffix):
    header = ["ResponseId", "Status", "Duration (in seconds)", "Q1", "Q2"]
    rows = [["Response ID", "Response Type", "Duration", "Age?", "Drink?"]]
    rows += [[json.dumps({"ImportId": name}) for name in header]] * (suffix == "csv")
    rows += [["R_0", "Survey Preview", 3, 99, "Test"]]
    rows += [
        [f"R_{n}", "IP Address", 60 + n, 20 + 3 * n, ["Tea", "Milk"][n % 2]]
        for n in (1, 2, 3)
    ]
    frame, path = pd.DataFrame(rows, columns=header), tmp_path / f"survey.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    table = read_table(path, label="Q2")
    assert table.labels.to_text() == ["Milk", "Tea", "Milk"]
    assert table.features.to_dict("list") == {"Q1": [23, 26, 29]}


@pytest.mark.parametrize("option", ["raters", "label"])
@pytest.mark.parametrize("spell", [json.dumps, str, "|".join, ", ".join])
def test_a_list_of_votes_in_one_cell(option, spell):
    cells = [["yes"] * 4 + ["no"], ["no", "yes"], ["no"]]
    text = pd.DataFrame({"x": [3, 1, 7], "votes": map(spell, cells)}).to_csv(
        index=False
    )
    labels = read_table(io.StringIO(text), **{option: "votes"}).labels
    assert np.bincount(labels.item).tolist() == [5, 2, 1]
    assert_allclose(labels.to_fuzzy().degrees, [[0.25, 1], [1, 1], [1, 0]])
