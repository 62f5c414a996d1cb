"""RRL's forest against its peers on the UCI sets: 100 trees, fit plus predict."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedKFold
from threadpoolctl import threadpool_limits

from alphacut import FuzzyLabels, RRLClassifier
from alphacut.datasets import random_contamination
from benchmarks._common import (
    geometric_mean,
    load_uci,
    make_parser,
    print_table,
    set_names,
    timed,
)


def splits(X, y, is_precise, n_splits):
    """Yield training rows with both forms of their labels, then the test rows."""
    labels = FuzzyLabels.from_labels(y)
    if not is_precise:
        labels = random_contamination(y, 0.5, random_state=0)
    # A peer that takes only precise labels gets one draw from Eq. 33.
    rng = np.random.default_rng(0)
    drawn = rng.multinomial(1, labels.to_probabilities()).argmax(axis=1)
    folds = RepeatedKFold(n_splits=5, n_repeats=3, random_state=0).split(X)
    for train, test in list(folds)[:n_splits]:
        yield X[train], labels[train], drawn[train], X[test], y[test]


def best_time(model, X, y, new):
    times = []
    while len(times) < 5 and sum(times) < 0.5:
        times.append(timed(lambda: model.fit(X, y).predict(new))[0])
    return min(times)


def peer_times(peer, python, cases):
    with tempfile.TemporaryDirectory() as folder:
        for name, (X, labels, drawn, new, _) in cases.items():
            arrays = {"X": X, "degrees": labels.degrees, "drawn": drawn, "new": new}
            np.savez(Path(folder, name), **arrays)
        script = Path(__file__).with_name("forest_peer.py")
        subprocess.run([python, script, peer, folder], check=True)
        return json.loads(Path(folder, "seconds.json").read_text())


def speed(sets, is_precise, peers):
    cases = {name: next(splits(X, y, is_precise, 1)) for name, (X, y) in sets.items()}
    X, labels, _, new, _ = next(iter(cases.values()))
    RRLClassifier(1).fit(X, labels).predict(new)
    rows = {}
    for name, (X, labels, drawn, new, _) in cases.items():
        rows[name] = {
            "RRL": best_time(RRLClassifier(random_state=0), X, labels, new),
            "two": best_time(RRLClassifier(random_state=0, n_jobs=2), X, labels, new),
            "scikit-learn": best_time(
                RandomForestClassifier(random_state=0), X, drawn, new
            ),
        }
    seconds = pd.DataFrame(rows).T
    for peer, python in peers.items():
        seconds[peer] = pd.Series(peer_times(peer, python, cases))

    def summary(times):
        ratios = {
            f"× {peer}": times[peer] / times["RRL"] for peer in seconds.columns[2:]
        }
        threads = times["RRL"] / times["two"]
        return {"RRL, ms": 1000 * times["RRL"], **ratios, "× on two threads": threads}

    table = pd.DataFrame(summary(seconds))
    overall = {
        "geometric mean": table.apply(geometric_mean),
        "least": table.min(),
        "all sets together": pd.Series(summary(seconds.sum())),
    }
    print_table(pd.concat([table, pd.DataFrame(overall).T]).reset_index(names="set"))


def accuracy(sets, is_precise):
    rows = {}
    for name, (X, y) in sets.items():
        scores = []
        # Enough folds for about 2,000 test rows.
        folds = splits(X, y, is_precise, -(-10_000 // len(y)))
        for seed, (train, labels, drawn, new, truth) in enumerate(folds):
            ours = RRLClassifier(random_state=seed).fit(train, labels)
            theirs = RandomForestClassifier(random_state=seed).fit(train, drawn)
            scores.append([np.mean(m.predict(new) == truth) for m in (ours, theirs)])
        rows[name] = 100 * np.mean(scores, axis=0)
    table = pd.DataFrame(rows, index=["RRL", "scikit-learn"]).T
    table["difference"] = table["RRL"] - table["scikit-learn"]
    table = pd.concat([table, table.agg(["mean", "min", "max"])])
    print_table(table.round(2).reset_index(names="set"), digits=4)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=["speed", "accuracy"])
    parser.add_argument(
        "--labels", choices=["precise", "contaminated"], default="precise"
    )
    parser.add_argument("--onedal", help="a Python with scikit-learn-intelex")
    parser.add_argument("--weak", help="a Python with scikit-weak")
    options = parser.parse_args()
    names = set_names(options.data, "uci", options.sets)
    sets = {name: load_uci(options.data, name) for name in names}
    peers = {
        peer: python for peer in ("onedal", "weak") if (python := vars(options)[peer])
    }
    with threadpool_limits(1):
        if options.part == "speed":
            speed(sets, options.labels == "precise", peers)
        else:
            accuracy(sets, options.labels == "precise")


if __name__ == "__main__":
    main()
