"""Accuracy and speed of the GRM, neighbour and pseudo-label classifiers."""

import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import alphacut
from alphacut import FuzzyLabels
from benchmarks._common import (
    geometric_mean,
    load_partial,
    load_uci,
    make_parser,
    print_table,
    set_names,
    timed,
)

OURS = {
    "linear": alphacut.GRMLinearClassifier(),
    "hinge": alphacut.GRMLinearClassifier("hinge"),
    "pseudo-label": alphacut.PseudoLabelClassifier(random_state=0),
    "mlp": alphacut.GRMMLPClassifier(random_state=0),
    "pop": alphacut.POPClassifier(random_state=0),
    "delin": alphacut.DELINClassifier(),
    "knn": alphacut.FuzzyKNeighborsClassifier(),
    "radius": alphacut.FuzzyRadiusNeighborsClassifier(),
}
# The peers do not tune their radius: they are given ours, as this model is.
TIMED = OURS | {"radius-given": alphacut.FuzzyRadiusNeighborsClassifier()}
PRECISE = {
    LogisticRegression(max_iter=1000): ["linear", "hinge", "pseudo-label"],
    MLPClassifier(random_state=0): ["mlp", "pop"],
    KNeighborsClassifier(): ["delin", "knn", "radius"],
}


def splits(args):
    """Yield each UCI set, split 70:30, with candidate sets at p = 0.3 for training."""
    for name in set_names(args.data, "uci", args.sets):
        X, y = load_uci(args.data, name)
        X, new, y, truth = train_test_split(X, y, test_size=0.3, random_state=0)
        X, y = X[: args.rows], y[: args.rows]
        candidates = np.random.default_rng(0).random((len(y), y.max() + 1)) < 0.3
        candidates[np.arange(len(y)), y] = True
        yield name, X, y, FuzzyLabels(candidates), new, truth


def predictions(model, X, y, new):
    return model.fit(X, y).predict(new)


def scaled(model):
    return make_pipeline(StandardScaler(), clone(model))


def accuracy(args):
    """Share of scikit-learn's accuracy from the true labels that each learner keeps."""
    rows = {}
    for name, X, y, candidates, new, truth in splits(args):
        rows[name] = {}
        for reference, methods in PRECISE.items():
            best = np.mean(predictions(scaled(reference), X, y, new) == truth)
            for method in methods:
                reached = np.mean(
                    predictions(OURS[method], X, candidates, new) == truth
                )
                rows[name][method] = reached / best
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print_table(table.reset_index(names="set"))


def real(args):
    """Ten-fold accuracy on real candidate sets, and what the order of ages is worth."""

    def held_out(model, X, labels):
        predicted = np.empty(len(X), dtype=int)
        for train, test in KFold(10, shuffle=True, random_state=0).split(X):
            predicted[test] = predictions(model, X[train], labels[train], X[test])
        return predicted

    rows = []
    for name in ("lost", "MSRCv2"):
        X, candidates, truth = load_partial(args.data, name)
        rows.append({"set": name})
        for method, model in OURS.items():
            predicted = held_out(model, X, FuzzyLabels(candidates))
            rows[-1][method] = np.mean(predicted == truth)
    print_table(rows)
    X, candidates, ages = load_partial(args.data, "FG-NET")
    rows = []
    for method in ("linear", "mlp"):
        rows.append({"FG-NET, error in years": method})
        for kind, ordered in [("log loss", False), ("ordinal loss", True)]:
            labels = FuzzyLabels(candidates, ordered=ordered)
            rows[-1][kind] = np.abs(held_out(OURS[method], X, labels) - ages).mean()
    print_table(rows)


def speed(args):
    """Our time over scikit-learn's, to fit precise labels and predict."""
    results = []
    for name, X, y, _, new, truth in splits(args):
        radius = TIMED["radius-given"].radius = OURS["radius"].fit(X, y).radius_
        svm = {"multi_class": "crammer_singer"} if y.max() > 1 else {"loss": "hinge"}
        peers = {
            "linear": LogisticRegression(max_iter=1000),
            "hinge": LinearSVC(**svm, random_state=0),
            "mlp": MLPClassifier(random_state=0),
            "knn": KNeighborsClassifier(),
            "radius": RadiusNeighborsClassifier(radius, outlier_label="most_frequent"),
        }
        peers["radius-given"] = peers["radius"]
        for method in args.methods or peers:
            repeats = 1 if method in ("mlp", "hinge") else 3
            warm_up(TIMED[method], X, y)
            ours, theirs = (
                timed(partial(predictions, model, X, y, new), repeats)
                for model in (TIMED[method], scaled(peers[method]))
            )
            gain = np.mean(ours[1] == truth) - np.mean(theirs[1] == truth)
            results.append((method, name, ours[0] / theirs[0], gain))
    summarise(results, "our time / theirs", worst=max)


def weak(args):
    """scikit-weak's time over ours, to fit candidate sets and predict."""
    methods = args.methods or ["knn", "radius", "radius-given", "delin", "pseudo-label"]
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for name, X, _, labels, new, truth in splits(args):
            scaler = StandardScaler().fit(X)
            X, new = scaler.transform(X), scaler.transform(new)
            radius = OURS["radius"].fit(X, labels).radius_
            TIMED["radius-given"].radius = radius
            path = Path(folder, f"{name}.npz")
            np.savez(path, X=X, y=labels.degrees, new=new, truth=truth, radius=radius)
            for method in methods:
                warm_up(TIMED[method], X, labels)
                seconds, found = timed(
                    partial(predictions, TIMED[method], X, labels, new), 2
                )
                times.append((method, name, seconds, np.mean(found == truth)))
        script = Path(__file__).with_name("learners_weak.py")
        subprocess.run([args.peer, script, folder, *methods], check=True)
        peer = pd.read_json(Path(folder, "times.json")).set_index(["method", "set"])
    results = [
        (*key, peer.seconds[tuple(key)] / seconds, right - peer.accuracy[tuple(key)])
        for *key, seconds, right in times
    ]
    summarise(results, "their time / ours", worst=min)


def warm_up(model, X, y):
    """Load the compiled kernels."""
    predictions(model, X[::10], y[::10], X[:2])


def summarise(results, ratio, worst):
    table = pd.DataFrame(results, columns=["method", "set", "ratio", "gain"])
    rows = []
    for method, runs in table.groupby("method", sort=False):
        value, name = worst(zip(runs.ratio, runs.set, strict=True))
        rows.append(
            {
                "method": method,
                "sets": len(runs),
                ratio: geometric_mean(runs.ratio),
                "worst": f"{value:.3g} ({name})",
                "accuracy, ours less theirs": f"{runs.gain.mean():+.3f}",
            }
        )
    print_table(rows)


def main():
    parts = {part.__name__: part for part in (accuracy, real, speed, weak)}
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--methods", nargs="+", choices=TIMED, help="for speed and weak"
    )
    parser.add_argument("--rows", type=int, help="most training rows of a set")
    parser.add_argument("--peer", help="a Python that has scikit-weak")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    # scikit-learn's MLP and SVM often stop at their default limits.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")
    with threadpool_limits(args.threads):
        parts[args.part](args)


if __name__ == "__main__":
    main()
