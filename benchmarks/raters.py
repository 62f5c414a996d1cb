"""Rater models against crowd-kit's time, and the coverage of the intervals."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from alphacut import AutoClassifier, DawidSkene, Ratings
from alphacut.datasets import make_confusions, make_grading_study, simulate_raters
from alphacut.metrics import diagnostics
from alphacut.raters import agreement, rater_table
from alphacut.report import Findings, describe_raters
from benchmarks._common import (
    load_crowd,
    make_parser,
    peak_megabytes,
    print_table,
    set_names,
    timed,
)

# Items, raters, classes and answers an item: a million ratings each.
SPEED_SHAPES = [(200_000, 1000, 5, 5), (333_334, 100, 2, 3), (100_000, 10_000, 10, 10)]
# Rows, rows a group, class shares, raters, share skipped, ordered.
STUDIES = {
    "100 rows, 2 classes, 5 raters": (100, 1, [0.6, 0.4], 5, 0.0, False),
    "300 rows, 3 grades, 5 raters": (300, 1, [0.45, 0.35, 0.2], 5, 0.2, True),
    "400 rows, 3 grades, 3 raters": (400, 1, [0.5, 0.3, 0.2], 3, 0.0, True),
    "600 rows in 100 groups, 3 classes, 4 raters": (
        600,
        6,
        [0.5, 0.3, 0.2],
        4,
        0,
        False,
    ),
    "1,000 rows, 2 classes, 3 raters": (1000, 1, [0.8, 0.2], 3, 0.0, False),
    "2,000 rows, 3 grades, 3 raters": (2000, 1, [0.5, 0.3, 0.2], 3, 0.0, True),
    "1,000 rows, 5 classes, 20 raters": (1000, 1, [0.2] * 5, 20, 0.8, False),
}
PEER = """
import sys, time
import numpy as np, pandas as pd
from crowdkit.aggregation import DawidSkene
folder = sys.argv[1]
answers = pd.read_csv(f"{folder}/answers.csv")
answers = answers.rename(columns={"item": "task", "rater": "worker"})
start = time.perf_counter()
labels = DawidSkene().fit_predict(answers).sort_index()
np.savez(f"{folder}/out.npz", labels=labels, seconds=time.perf_counter() - start)
"""


def run_crowd_kit(python, answers):
    """Return its seconds and its labels, in the order of the items."""
    with tempfile.TemporaryDirectory() as folder:
        answers.to_csv(Path(folder, "answers.csv"), index=False)
        subprocess.run([python, "-W", "ignore", "-c", PEER, folder], check=True)
        with np.load(Path(folder, "out.npz")) as result:
            return float(result["seconds"]), result["labels"]


def to_ratings(answers):
    return Ratings.from_long(answers["item"], answers["rater"], answers["label"])


def sets_with_gold(arguments):
    for name in set_names(arguments.data, "crowd", arguments.sets):
        answers, features, gold = load_crowd(arguments.data, name)
        if answers is not None and gold is not None:
            yield name, answers, features, gold


def shared_mistakes(arguments):
    """Set real raters' estimated accuracy beside their share of gold answers."""
    rows = []
    for name, answers, _, gold in sets_with_gold(arguments):
        ratings = to_ratings(answers)
        truth = gold.set_index("item")["label"][ratings.items].to_numpy()
        table = describe_raters(Findings(ratings, truth=truth)).dropna()
        excess = table["accuracy"] - table["measured"]
        rows.append(
            {
                "data": name,
                "raters": len(table),
                "estimated": table["accuracy"].mean(),
                "measured": table["measured"].mean(),
                "largest excess": excess.max(),
                "interval too high": (table["low"] > table["measured"]).sum(),
            }
        )
    print_table(rows, digits=2)


def simulate_crowd(n_items, n_raters, n_classes, per_item):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_items)
    item = np.repeat(np.arange(n_items), per_item)
    steps = rng.integers(1, n_raters // per_item, size=(n_items, per_item))
    rater = (rng.integers(n_raters, size=(n_items, 1)) + steps.cumsum(1)) % n_raters
    skill = rng.uniform(0.2, 0.9, n_raters)[rater.ravel()]
    guess = rng.integers(n_classes, size=len(item))
    label = np.where(rng.random(len(item)) < skill, truth[item], guess)
    return pd.DataFrame({"item": item, "rater": rater.ravel(), "label": label}), truth


def speed(arguments):
    DawidSkene().fit(to_ratings(simulate_crowd(100, 10, 2, 3)[0]))
    rows = []
    for shape in SPEED_SHAPES:
        answers, truth = simulate_crowd(*shape)
        reading, ratings = timed(partial(to_ratings, answers), 3)
        fit, labels = timed(partial(DawidSkene().fit_predict, ratings), 3)
        row = dict(zip(["items", "raters", "classes"], shape, strict=False))
        row |= {"from_long s": reading, "fit s": fit}
        row["accuracy"] = f"{np.mean(labels == truth):.4f}"
        if arguments.peer:
            theirs, labels = run_crowd_kit(arguments.peer, answers)
            row["crowd-kit s"] = theirs
            row["crowd-kit accuracy"] = f"{np.mean(labels == truth):.4f}"
            row |= {
                "speed-up": theirs / fit,
                "with from_long": theirs / (reading + fit),
            }
        rows.append(row)
    print_table(rows)


def scale(arguments):
    rater_table(to_ratings(simulate_crowd(100, 10, 2, 3)[0]))
    ratings = to_ratings(simulate_crowd(1_000_000, 10_000, 5, 3)[0])
    fit, model = timed(lambda: DawidSkene().fit(ratings))
    seconds = {
        "DawidSkene": fit,
        "rater_table": timed(lambda: rater_table(ratings, model.label_proba_))[0],
        "agreement": timed(lambda: agreement(ratings))[0],
    }
    print(ratings)
    print_table([{f"{step} seconds": value for step, value in seconds.items()}])
    print(f"Peak memory: {peak_megabytes():,.0f} MB")


def simulate_study(rng, n_rows, group_size, shares, confusions, skipped, ordered):
    """Draw a study whose groups share their class and much of the model's error."""
    groups, classes = np.arange(n_rows) // group_size, np.arange(len(shares))
    truth = rng.choice(classes, groups[-1] + 1, p=shares)[groups]
    noise = rng.normal(size=(2, n_rows, len(classes)))
    scores = 1.5 * (truth[:, None] == classes) + 0.8 * noise[0, groups] + 0.6 * noise[1]
    ratings = simulate_raters(
        truth,
        confusions,
        missing=skipped,
        classes=classes,
        ordered=ordered,
        random_state=int(rng.integers(2**31)),
    )
    return truth, softmax(scores, axis=1), ratings, groups


def coverage(arguments):
    rng, rows = np.random.default_rng(1), []
    for name, (n_rows, size, shares, n_raters, skipped, ordered) in STUDIES.items():
        skill = np.linspace(0.6 if len(shares) > 2 else 0.7, 0.9, n_raters)
        bias = ordered * rng.permutation(np.linspace(-0.6, 0.6, n_raters))
        confusions = make_confusions(
            len(shares),
            skill,
            confusion=0.2,
            ordered=ordered,
            bias=bias,
            random_state=0,
        )
        design = size, shares, confusions, skipped, ordered
        # A very large study stands for the population.
        truth, proba, ratings, _ = simulate_study(rng, 400_000, *design)
        true_figures, true_agreement = diagnostics(truth, proba), agreement(ratings)
        true_accuracy = np.einsum("rkk,k->r", confusions, shares)
        hits = []
        for _ in range(arguments.repeats):
            truth, proba, ratings, groups = simulate_study(rng, n_rows, *design)
            table = diagnostics(truth, proba, groups=groups)
            intervals = {
                figure: (
                    true_figures[figure],
                    table[f"{figure}_low"],
                    table[f"{figure}_high"],
                )
                for figure in ["sensitivity", "specificity", "ppv", "npv", "auc"]
            }
            table = agreement(ratings, groups=groups)
            intervals["agreement"] = (
                true_agreement["value"],
                table["low"],
                table["high"],
            )
            table = rater_table(ratings, groups=groups)
            order = [int(rater.split("_")[1]) - 1 for rater in table.index]
            intervals["rater accuracy"] = (
                true_accuracy[order],
                table["low"],
                table["high"],
            )
            hits += [
                (figure, hit)
                for figure, (true, low, high) in intervals.items()
                for hit in ((low <= true) & (true <= high))[low.notna()]
            ]
        covered = pd.DataFrame(hits).groupby(0, sort=False)[1].mean()
        rows.append({"study": name, **covered.map("{:.1%}".format)})
    print_table(rows)


def with_features(arguments):
    """Cover the raters' accuracies when `AutoClassifier` recovers the labels."""
    population = make_grading_study(400_000)
    answers = population.filter(like="rater_")
    true = answers.eq(population["truth"], axis=0).sum() / answers.count()
    hits, grades = [], ["mild", "moderate", "severe"]
    for seed in range(arguments.repeats // 4):
        study = make_grading_study(400, random_state=seed + 1)
        ratings = Ratings(study[true.index], classes=grades, ordered=True)
        X, groups = study.loc[:, "age":"marker"], study["patient"]
        model = AutoClassifier(random_state=0).fit(X, ratings, groups=groups)
        table = rater_table(ratings, model.label_proba_, groups=groups)
        hits.append(true.between(table["low"], table["high"]))
    covered = pd.DataFrame(hits).mean()
    print_table([{"all": f"{covered.mean():.1%}", **covered.map("{:.0%}".format)}])


def main():
    steps = shared_mistakes, speed, scale, coverage, with_features
    parts = {part.__name__: part for part in steps}
    parser = make_parser(__doc__)
    parser.add_argument("--part", choices=parts, help="only this part")
    parser.add_argument("--peer", help="a Python with crowd-kit")
    parser.add_argument("--repeats", type=int, default=400, help="studies to simulate")
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else parts:
        print(name, file=sys.stderr)
        parts[name](arguments)


if __name__ == "__main__":
    main()
