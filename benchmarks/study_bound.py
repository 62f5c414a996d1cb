"""Eq. 41 of the paper against the error that RRL really makes."""

import numpy as np
from sklearn.model_selection import train_test_split

from alphacut import RRLClassifier
from alphacut.datasets import random_contamination
from alphacut.theory import rrl_vote_bounds
from benchmarks._common import load_uci, make_parser, print_table, set_names


def measure(data, name, epsilon):
    X, y = load_uci(data, name)
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = RRLClassifier(voting="hard", oob_score=True, random_state=0)
    model.fit(X, random_contamination(y, epsilon, random_state=0))
    bounds = rrl_vote_bounds(model)
    return {
        "set": name,
        "gamma": bounds.gamma_out_of_bag,
        "Eq. 41": bounds.chernoff.value if bounds.chernoff.is_informative else np.nan,
        "test error": float(np.mean(model.predict(X_test) != y_test)),
    }


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--epsilon", type=float, default=0.25, help="contamination")
    args = parser.parse_args()
    names = set_names(args.data, "uci", args.sets)
    rows = [measure(args.data, name, args.epsilon) for name in names]
    print_table(rows)
    applies = sum(not np.isnan(row["Eq. 41"]) for row in rows)
    broken = sum(row["test error"] > row["Eq. 41"] for row in rows)
    print(f"gamma is at most 1/2 on {applies} of {len(rows)} sets.")
    print(f"The test error is above Eq. 41 on {broken} of those.")
