import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from sklearn.datasets import load_iris, load_wine


def stored(folder):
    address = f"{(folder / 'results.sqlite').as_uri()}?mode=rw"
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(address, uri=True)) as store,
    ):
        return set(store.execute("SELECT * FROM results"))
    return set()


def test_a_killed_study_resumes_with_nothing_lost(tmp_path):
    (tmp_path / "uci").mkdir()
    for name, load in {"iris": load_iris, "wine": load_wine}.items():
        X, y = load(return_X_y=True, as_frame=True)
        X.assign(label=y).to_csv(tmp_path / "uci" / f"{name}.csv.gz", index=False)
    command = [sys.executable, "-m", "benchmarks.study", tmp_path, "--out", tmp_path]
    command += ["--sets", "iris", "wine", "--settings", "random-0.5", "--jobs", "1"]
    command += ["--methods", "GNN", "DELIN", "--repeats"]
    root = Path(__file__).parents[1]

    with subprocess.Popen([*command, "1000"], cwd=root) as study:
        while len(stored(tmp_path)) < 5 and study.poll() is None:
            time.sleep(0.01)
        study.kill()
    before = stored(tmp_path)
    repeats = max(row[2] for row in before) + 2
    subprocess.run([*command, str(repeats)], cwd=root, check=True)
    after = stored(tmp_path)
    # A row holds its time, so one that was run again would differ.
    assert before < after
    assert len(after) == 4 * repeats
    assert all(0.5 < row[5] <= 1 for row in after)
