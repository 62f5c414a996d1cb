import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import alphacut
from alphacut import InputError, Ratings, RRLClassifier

X = pd.DataFrame({"size": np.arange(40.0) % 7 + 0.5, "coat": ["short", "long"] * 20})
Y = ["007", "1E5"] * 20


@pytest.fixture
def path(tmp_path):
    alphacut.save(RRLClassifier(5, random_state=0).fit(X, Y), tmp_path / "model")
    return tmp_path / "model"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def as_npy(array):
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=True)
    return stream.getvalue()


@pytest.mark.parametrize("names", [["007", "1E5"], [-1, 7], [False, True], [1.0, 2.0]])
def test_class_names_weights_and_threshold_come_back(names, tmp_path):
    model = RRLClassifier(5, class_weight={names[0]: 2.0}, random_state=0).fit(
        X, names * 20
    )
    alphacut.save(model.set_threshold(names[0], 0.2), tmp_path / "model")
    loaded = alphacut.load(tmp_path / "model")
    assert repr(loaded.classes_) == repr(model.classes_)
    assert loaded.class_weight == {names[0]: 2.0}
    assert loaded.threshold_ == (names[0], 0.2)


def test_it_holds_no_ids_or_rater_names(tmp_path):
    frame = X.assign(id=[f"patient-{row}" for row in range(40)])
    ratings = Ratings(pd.DataFrame({"first-rater": Y, "second-rater": Y}, frame["id"]))
    alphacut.save(
        alphacut.AutoClassifier(random_state=0).fit(frame, ratings), tmp_path / "model"
    )
    content = b"".join(members_of(tmp_path / "model").values())
    assert b"coat" in content
    assert b"patient-" not in content
    assert b"-rater" not in content


def test_a_users_estimator_is_refused_and_the_old_file_kept(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="joblib"):
        alphacut.save(
            RRLClassifier(
                2, DecisionTreeClassifier(random_state=0), random_state=0
            ).fit(X, Y),
            path,
        )
    assert path.read_bytes() == before
    assert [entry.name for entry in path.parent.iterdir()] == ["model"]


def test_an_interrupted_save_keeps_the_old_file(path, monkeypatch):
    before, model = path.read_bytes(), alphacut.load(path)

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(np.lib.format, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        alphacut.save(model, path)
    assert path.read_bytes() == before
    assert [entry.name for entry in path.parent.iterdir()] == ["model"]


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_truncated_file_is_named_as_such(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        alphacut.load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, {"model.json": '{"format": "alphacut", "format_version": 99}'})
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        alphacut.load(path)


@pytest.mark.parametrize(
    "content",
    [
        as_npy(np.array([print])),
        as_npy(np.zeros(3)).replace(b"(3,), }       ", b"(99999999,), }"),
    ],
    ids=["pickle", "false shape"],
)
def test_arrays_are_never_unpickled_or_trusted_for_their_size(path, content):
    rewrite(path, members_of(path) | {"arrays/0.npy": content})
    with pytest.raises(InputError, match="damaged"):
        alphacut.load(path)


def test_an_oversized_file_is_refused_before_it_is_unpacked(path, monkeypatch):
    monkeypatch.setattr("alphacut.io.model_file._archive.MAX_MODEL_BYTES", 100)
    with pytest.raises(InputError, match="past the limit"):
        alphacut.load(path)


def test_an_unknown_kind_is_refused(path):
    members = members_of(path)
    document = json.loads(members["model.json"]) | {"kind": "os.system"}
    rewrite(path, members | {"model.json": json.dumps(document)})
    with pytest.raises(InputError, match="unknown 'kind'"):
        alphacut.load(path)
