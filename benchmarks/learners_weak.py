"""scikit-weak's side of `benchmarks.learners weak`, run by the peer's own Python."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scikit_weak import classification, feature_selection
from scikit_weak.data_representation import DiscreteFuzzyLabel
from threadpoolctl import threadpool_limits

# Its defaults, but for the paper's k = 5 and the radius that alphacut tuned. Its GRM is
# stopped after 5 of its 100 epochs, which gives a lower bound on its time.
MODELS = {
    "linear": lambda _: classification.GRMLinearClassifier(max_epochs=5),
    "hinge": lambda _: classification.GRMLinearClassifier("hinge", max_epochs=5),
    "pseudo-label": lambda _: classification.PseudoLabelsClassifier(random_state=0),
    "delin": lambda _: feature_selection.DELIN(k=5),
    "knn": lambda _: classification.WeaklySupervisedKNeighborsClassifier(k=5),
    "radius": classification.WeaklySupervisedRadiusClassifier,
    "radius-given": classification.WeaklySupervisedRadiusClassifier,
}


def main(folder, *methods):
    rows = []
    for path in sorted(Path(folder).glob("*.npz")):
        data = dict(np.load(path))
        labels = np.empty(len(data["y"]), dtype=object)
        for row, degrees in enumerate(data["y"]):
            labels[row] = DiscreteFuzzyLabel(degrees, len(degrees))
        for method in methods:
            seconds = []
            for _ in range(2 if method.startswith(("knn", "radius")) else 1):
                start = time.perf_counter()
                model = MODELS[method](float(data["radius"]))
                predicted = model.fit(data["X"], labels).predict(data["new"])
                seconds.append(time.perf_counter() - start)
            rows.append(
                {
                    "method": method,
                    "set": path.stem,
                    "seconds": min(seconds),
                    "accuracy": np.mean(predicted == data["truth"]),
                }
            )
    Path(folder, "times.json").write_text(json.dumps(rows))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
