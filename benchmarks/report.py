"""The time that the HTML report adds to a fit, on 10,000 rows."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import softmax

from alphacut import Ratings
from alphacut.datasets import make_grading_study
from alphacut.report import Findings, write_report
from benchmarks._common import print_table, timed
from benchmarks.raters import simulate_crowd

N_ROWS = 10_000


def time_commands(folder):
    make_grading_study(N_ROWS).to_csv(folder / "study.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "alphacut",
        "fit",
        "study.csv",
        "-o",
        "study.model",
    ]
    command += ["--raters", "rater_*", "--order", "mild,moderate,severe"]
    command += ["--id", "id", "--group", "patient", "--truth", "truth"]

    def run(*options):
        subprocess.run(
            [*command, *options], cwd=folder, check=True, capture_output=True
        )

    plain, full = timed(run)[0], timed(lambda: run("--report", "study.html"))[0]
    print_table([{"fit": plain, "fit --report": full, "added seconds": full - plain}])


def time_pages(folder):
    rows, page = [], folder / "crowd.html"
    for n_raters, n_classes in [(10, 2), (1000, 20), (10_000, 500)]:
        answers, truth = simulate_crowd(N_ROWS, n_raters, n_classes, 5)
        ratings = Ratings.from_long(answers["item"], answers["rater"], answers["label"])
        noise = np.random.default_rng(0).normal(size=ratings.shape)
        held_out = softmax(noise + 3 * np.eye(n_classes)[truth], axis=1)
        recovered = softmax(np.log(held_out) + 6 * ratings.to_fuzzy().degrees, axis=1)
        findings = Findings(
            ratings, truth=truth, recovered=recovered, held_out=held_out
        )
        seconds, _ = timed(lambda findings=findings: write_report(findings, page))
        size = page.stat().st_size / 1e6
        rows.append(
            {"raters": n_raters, "classes": n_classes, "seconds": seconds, "MB": size}
        )
    print_table(rows)


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_commands(Path(folder))
        time_pages(Path(folder))


if __name__ == "__main__":
    main()
