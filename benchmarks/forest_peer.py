"""A peer's side of `benchmarks.forest`, run by the peer's own Python."""

import json
import sys
import time
from pathlib import Path

import numpy as np


def onedal(data):
    from sklearnex.ensemble import RandomForestClassifier

    return RandomForestClassifier(100, n_jobs=1, random_state=0), data["drawn"]


def weak(data):
    from scikit_weak.classification import RRLClassifier
    from scikit_weak.data_representation import DiscreteFuzzyLabel

    labels = np.empty(len(data["degrees"]), dtype=object)
    for row, degrees in enumerate(data["degrees"]):
        labels[row] = DiscreteFuzzyLabel(degrees, len(degrees))
    return RRLClassifier(n_estimators=100, resample=True, random_state=0), labels


def main(peer, folder):
    seconds = {}
    for path in sorted(Path(folder).glob("*.npz")):
        data = dict(np.load(path))
        model, y = {"onedal": onedal, "weak": weak}[peer](data)
        times = []
        # As in the caller: the best of up to five runs, within about half a second.
        while len(times) < 5 and sum(times) < 0.5:
            start = time.perf_counter()
            model.fit(data["X"], y).predict(data["new"])
            times.append(time.perf_counter() - start)
        seconds[path.stem] = min(times)
    Path(folder, "seconds.json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
