"""Rerun Section 4 of Campagner's "Learning from Fuzzy Labels".

Each cross-validation is stored as it ends, so the same command resumes a killed run.
"""

import sqlite3
import zlib
from contextlib import closing
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track
from sklearn.base import BaseEstimator
from sklearn.utils import resample
from threadpoolctl import threadpool_limits

import alphacut
from alphacut.cli._cluster import connected
from alphacut.datasets import neighbor_contamination, random_contamination
from alphacut.labels import as_fuzzy
from alphacut.model_selection import compare
from benchmarks import _common
from benchmarks.study_report import report

SETTINGS = [f"random-{epsilon}" for epsilon in (0.1, 0.25, 0.5, 0.7, 0.9)]
SETTINGS += [f"neighbors-{k}" for k in (3, 5, 7)]
PARTIAL_SETS = ["FG-NET", "MSRCv2", "lost"]
CROWD_SETS = ["colonoscopy", "music_genre"]


class TopLabelForest(BaseEstimator):
    """The baseline: a random forest on each row's likeliest class."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        labels = as_fuzzy(y)
        ties = np.random.default_rng(self.random_state).random(labels.shape)
        top = labels.classes[((labels.degrees == 1) * ties).argmax(axis=1)]
        # On precise labels RRL is an ordinary random forest.
        self.forest_ = alphacut.RRLClassifier(random_state=self.random_state)
        self.forest_.fit(X, top)
        return self

    def predict(self, X):
        return self.forest_.predict(X)


METHODS = {
    "RRL": lambda: alphacut.RRLClassifier(),
    "PLC": lambda: alphacut.POPClassifier(),
    "GNN": lambda: alphacut.FuzzyKNeighborsClassifier(),
    "GRN": lambda: alphacut.FuzzyRadiusNeighborsClassifier(),
    "DELIN": lambda: alphacut.DELINClassifier(),
    "GRMSVM": lambda: alphacut.GRMLinearClassifier(loss="hinge"),
    "GRMNN": lambda: alphacut.GRMMLPClassifier(),
    "Top label": TopLabelForest,
    "Auto": lambda: alphacut.AutoClassifier(),
}


def make_method(name, seed):
    model = METHODS[name]()
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    return model


@cache
def warm_up(name):
    """Keep imports and the loading of kernels out of the times."""
    X = np.random.default_rng(0).normal(size=(60, 4))
    y = random_contamination(np.arange(60) % 3, random_state=0)
    make_method(name, 0).fit(X, y).predict(X)


@cache
def load(data, name, max_rows):
    """Return features, labels and true classes, cut to a stratified sample."""
    if name in PARTIAL_SETS:
        X, candidates, truth = _common.load_partial(data, name)
        return X, alphacut.FuzzyLabels.from_sets(candidates), truth
    if name in CROWD_SETS:
        answers, features, gold = _common.load_crowd(data, name)
        y = alphacut.Ratings.from_long(*answers[["item", "rater", "label"]].T.values)
        X = features.set_index("item").loc[y.items].to_numpy(np.float64)
        return X, y, gold.set_index("item").loc[y.items, "label"].to_numpy()
    X, truth = _common.load_uci(data, name)
    if 0 < max_rows < len(X):
        X, truth = resample(
            X, truth, replace=False, n_samples=max_rows, stratify=truth, random_state=0
        )
    return X, alphacut.FuzzyLabels.from_labels(truth), truth


def contamination(setting, seed):
    """Return what relabels a fold's training rows; the same for every method."""
    scheme, _, level = setting.partition("-")
    if scheme == "random":
        rng = np.random.RandomState(seed)
        return lambda X, y: random_contamination(y, float(level), random_state=rng)
    if scheme == "neighbors":
        return partial(neighbor_contamination, n_neighbors=int(level))
    return None


def cross_validate(data, job):
    """Return the job, its balanced accuracy, seconds a fold, and any error."""
    name, setting, repeat, method, max_rows = job
    X, y, truth = load(data, name, max_rows)
    seed = zlib.crc32(f"{name} {setting} {repeat}".encode())
    warm_up(method)
    result = compare(
        {method: make_method(method, seed)},
        X,
        y,
        truth=truth,
        scoring="balanced_accuracy",
        contaminate=contamination(setting, seed),
        random_state=seed,
    ).table.iloc[0]
    seconds = result["fit_seconds"] + result["predict_seconds"]
    return *job, result["score"], seconds, result["error"]


def list_jobs(args):
    """List (set, setting, repeat, method, row cap), whole repeats first."""
    tasks = list(product(_common.set_names(args.data, "uci"), args.settings))
    tasks += [(name, "real") for name in PARTIAL_SETS + CROWD_SETS]
    return [
        (name, setting, repeat, method, args.max_rows)
        for repeat, (name, setting), method in product(
            range(args.repeats), tasks, args.methods
        )
        if not args.sets or name in args.sets
    ]


def run(args, store):
    """Do the jobs that the store lacks, or holds as failed."""
    key = "data_set, setting, repeat, method, max_rows"
    store.execute(
        f"CREATE TABLE IF NOT EXISTS results ({key}, score, seconds, error, "
        f"PRIMARY KEY ({key}))"
    )
    done = set(store.execute(f"SELECT {key} FROM results WHERE error = ''"))
    jobs = [job for job in list_jobs(args) if job not in done]
    parallel = Parallel(args.jobs, return_as="generator_unordered", batch_size=1)
    results = parallel(
        delayed(cross_validate)(args.data.resolve(), job) for job in jobs
    )
    description = f"{len(jobs):,} cross-validations left"
    for result in track(results, description, len(jobs), console=Console(stderr=True)):
        with store:
            store.execute(
                "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)", result
            )


def main():
    parser = _common.make_parser(__doc__)
    add = parser.add_argument
    add("--out", type=Path, default="study", help="folder for results and figures")
    add("--repeats", type=int, default=10, help="of 5-fold cross-validation")
    add("--max-rows", type=int, default=0, help="a UCI set's rows; 0 takes all")
    add("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    add("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    add("--jobs", type=int, default=-1, help="processes; -1 takes every core")
    add("--scheduler", help="a Dask cluster whose workers have this folder and DATA")
    args = parser.parse_args()
    known = _common.set_names(args.data, "uci") + PARTIAL_SETS + CROWD_SETS
    if unknown := set(args.sets or ()) - set(known):
        parser.error(f"unknown sets {sorted(unknown)}; choose from {known}")
    args.out.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(args.out / "results.sqlite")) as store:
        with threadpool_limits(1), connected(args.scheduler):
            run(args, store)
        wanted = set(list_jobs(args))
        rows = [r for r in store.execute("SELECT * FROM results") if r[:5] in wanted]
    report(rows, args.out)


if __name__ == "__main__":
    # Workers must import the functions by name for their caches to last.
    from benchmarks import study

    study.main()
