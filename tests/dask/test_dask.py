"""One file, so that the tests share one cluster."""

import os
import socket

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import alphacut
from alphacut import FuzzyLabels, InputError, Rankings, RRLClassifier
from alphacut.dask import connect, fit, fit_table, map_in_order, predict, predict_proba

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}


def start_cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **LOOPBACK,
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with connect(cluster.scheduler_address, timeout=120) as client:
        client.wait_for_workers(2)
        yield client


def rrl(n_estimators=10, **options):
    return RRLClassifier(n_estimators, random_state=0, **options)


def pets(n_rows=300):
    """Return a mixed table in class order, with labels in the notation."""
    rng = np.random.default_rng(0)
    level = np.sort(rng.integers(3, size=n_rows))
    names = np.array(["cat", "dog", "fox"], dtype=object)
    cells = np.where(rng.random(n_rows) < 0.2, "!" + names[level - 1], names[level])
    size = np.where(
        rng.random(n_rows) < 0.1, np.nan, level + rng.normal(0, 0.3, n_rows)
    )
    fur = np.array(["grey", "black", "red"])[level]
    return pd.DataFrame({"size": size, "fur": fur, "pet": cells})


def frame_of(*parts):
    parts = [dask.delayed(part, traverse=False) for part in parts]
    return dd.from_delayed(parts, meta=parts[0].compute()[:0], verify_meta=False)


def test_a_small_frame_gives_the_model_of_one_machine(client, tmp_path):
    table = pets().assign(w=np.arange(300) % 3 + 0.5)
    model = rrl(class_weight="balanced")
    assert fit(model, dd.from_pandas(table, 4), label="pet", weight="w") is model
    X, y = table[["size", "fur"]], FuzzyLabels.parse(table["pet"])
    local = rrl(class_weight="balanced").fit(X, y, table["w"])
    alphacut.save(model, tmp_path / "model")
    assert_allclose(
        alphacut.load(tmp_path / "model").predict_proba(X), local.predict_proba(X)
    )


def test_class_order_does_as_well_as_memory():
    X, y = load_digits(return_X_y=True)
    table = (
        pd.DataFrame(X).add_prefix("x").assign(digit=y).sample(frac=1, random_state=0)
    )
    train, test = table[:1300].sort_values("digit"), table[1300:]
    model = fit(rrl(100), dd.from_pandas(train, 10, sort=False), "digit", max_rows=650)
    local = rrl(100).fit(train.drop(columns="digit"), train["digit"])
    assert model.classes_.tolist() == list(range(10))
    assert model.score(test, test["digit"]) > 0.97 * local.score(test, test["digit"])


def test_a_killed_worker_does_not_change_the_model(client):
    table = pets(3000)
    frame = dd.from_pandas(table, 6)
    expected = fit(rrl(40), frame, "pet", max_rows=800).predict_proba(table)
    doomed = min(client.nthreads())

    class DieWhileGrowing(WorkerPlugin):
        def setup(self, worker):
            self.is_doomed = worker.address == doomed

        def transition(self, key, start, finish, **_):
            if self.is_doomed and finish == "executing" and "_grow" in str(key):
                os._exit(1)

    client.register_plugin(DieWhileGrowing())
    model = fit(rrl(40), frame, "pet", max_rows=800)
    assert doomed not in client.nthreads()
    assert_array_equal(model.predict_proba(table), expected)


def test_a_table_in_memory_gives_the_same_trees_and_out_of_bag_scores(client):
    table = pets()
    X, y = table[["size", "fur"]], FuzzyLabels.parse(table["pet"])
    groups = np.arange(300) // 3
    model = fit_table(rrl(12, oob_score=True), X, y, groups=groups)
    local = rrl(12, oob_score=True).fit(X, y, groups=groups)
    assert_array_equal(model.oob_proba_, local.oob_proba_)
    assert_allclose(model.feature_importances_, local.feature_importances_)


def test_streams_and_joblib_run_on_the_workers(client):
    taken = []
    stream = (taken.append(n) or ("item", n) for n in range(50))
    answers = map_in_order(
        lambda m, item: (m["k"] * item[1], os.getpid()), {"k": 2}, stream
    )
    first = next(answers)
    assert len(taken) < 10
    values, pids = zip(first, *answers, strict=True)
    assert values == tuple(range(0, 100, 2))
    pids += tuple(joblib.Parallel(-1)(joblib.delayed(os.getpid)() for _ in range(2)))
    assert os.getpid() not in pids


def test_rare_values_and_row_counters_are_seen_in_large_partitions():
    n_rows = 120_000
    table = pd.DataFrame({"n": np.arange(n_rows), "flag": 0, "kind": "a", "y": "usual"})
    table.loc[70_000:70_005, ["flag", "y"]] = 1, "flagged"
    table.loc[90_000:90_005, ["kind", "y"]] = "b", "other"
    model = fit(rrl(), dd.from_pandas(table, 3), "y")
    assert model.encoder_.left_out_ == {"n": "a row counter"}
    new = pd.DataFrame({"flag": [0, 1, 0], "kind": ["a", "a", "b"]})
    assert model.predict(new).tolist() == ["usual", "flagged", "other"]


def test_empty_unlabelled_and_reordered_partitions_are_fine():
    table = pets()
    blank = table[:20].assign(pet=None)
    frame = frame_of(table[:100], table[:0], blank, table[100:][["pet", "fur", "size"]])
    model = fit(rrl(), frame, "pet")
    assert model.score(table, FuzzyLabels.parse(table["pet"])) > 0.98
    assert len(predict(model, frame).compute()) == 320
    assert predict_proba(model, frame).compute().shape == (320, 3)


def test_more_shards_than_trees_is_announced(caplog):
    fit(rrl(2), dd.from_pandas(pets(), 2), "pet", max_rows=30)
    assert "a random 20.0% of the 300 rows" in caplog.text


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda t: t.rename(columns={"fur": "hair"}), "Partition 1 .* 'fur', 'hair'"),
        (
            lambda t: t.assign(pet=t["pet"].mask(t.index == 107, "!cta")),
            "Partition 1, row 7.*cat",
        ),
        (
            lambda t: t.assign(size=t["size"].mask(t.index == 109, np.inf)),
            "Partition 1, row 9, column 'size'",
        ),
    ],
)
def test_a_bad_partition_is_named(second, message):
    table, model = pets(), rrl()
    with pytest.raises(InputError, match=message):
        fit(model, frame_of(table[:100], second(table[100:])), "pet")
    assert not hasattr(model, "classes_")


def test_bad_arguments_name_their_remedy():
    frame = dd.from_pandas(pets(), 2)
    for model, table, label, message in [
        (rrl(), frame, "pets", "Did you mean 'pet'"),
        (rrl(), pets(), "pet", "from_pandas"),
        (rrl(), frame[frame["size"] > 99], "pet", "no rows"),
        (rrl(), frame, "size", "continuous"),
        (rrl(oob_score=True), frame, "pet", "oob_score=False"),
        (LogisticRegression(), frame, "pet", "RRLClassifier"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(model, table, label)


def test_predict_serves_any_model(client):
    table = pets().dropna().set_axis(range(5, 5 + len(pets().dropna())))
    X, is_cat = table[["size"]], table["pet"] == "cat"
    orders = Rankings(np.where(is_cat.to_numpy()[:, None], [1, 2], [2, 1]), ["a", "b"])
    frame = dd.from_pandas(table, 3)
    for model in [
        rrl().fit(X, table["fur"]),
        LogisticRegression().fit(X, is_cat),
        alphacut.RRLRegressor(5).fit(X, table["size"]),
        alphacut.KNeighborsRanker().fit(X, orders),
    ]:
        lazy = predict(model, frame)
        result = lazy.compute()
        assert_array_equal(result, model.predict(X))
        assert result.index.equals(table.index)
        assert np.all(result.dtypes == lazy.dtypes)


def test_an_unreachable_scheduler_is_an_error():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach"), connect(address, 0.5):
            pass
        # Now the port accepts, and never answers.
        held.listen()
        with pytest.raises(InputError, match="Cannot reach"), connect(address, 0.5):
            pass


def test_a_scheduler_without_workers_is_an_error():
    with (
        start_cluster(0) as idle,
        pytest.raises(InputError, match="no workers"),
        connect(idle.scheduler_address, 3),
    ):
        pass
