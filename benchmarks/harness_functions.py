"""Time every public function for scoring, splitting, raters, plots and theory."""

import argparse
from functools import partial

import numpy as np
from matplotlib import pyplot
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_limits

from alphacut import (
    DawidSkene,
    FuzzyLabels,
    Intervals,
    Rankings,
    datasets,
    metrics,
    model_selection,
    raters,
    report,
    theory,
)
from benchmarks._common import print_table, timed
from benchmarks.raters import simulate_crowd, to_ratings

# Rows, classes (or labels to rank, up to 50) and raters.
SHAPES = [(200, 3, 8), (1_000_000, 10, 10_000), (20_000, 500, 1000)]


def about_classes(truth, proba, groups):
    rng, classes = np.random.default_rng(0), np.arange(proba.shape[1])
    precise = FuzzyLabels.from_labels(truth, classes, ordered=True)
    y = datasets.random_contamination(precise, 0.1 / len(classes), random_state=0)
    y = FuzzyLabels(np.where(groups[:, None] % 2, y.degrees, precise), classes, True)
    predicted, X = proba.argmax(axis=1), rng.normal(size=(len(y), 2))
    constant, folds = DummyClassifier(), model_selection.FuzzyKFold()
    for name in ("mean_possibility", "accuracy_bounds", "balanced_accuracy"):
        yield partial(getattr(metrics, name), y, predicted)
    yield partial(metrics.grade_distance, y, predicted)
    yield partial(metrics.best_constant, y)
    yield partial(metrics.fuzzy_log_loss, y, proba)
    yield partial(metrics.diagnostics, truth, proba, groups=groups)
    yield partial(metrics.calibration, truth, proba, groups=groups)
    yield partial(metrics.threshold_for_sensitivity, truth > 0, proba[:, 0], 0.9)
    yield "FuzzyKFold", lambda: list(folds.split(X, y))
    yield "FuzzyKFold, groups of 2", lambda: list(folds.split(X, y, groups))
    yield partial(model_selection.out_of_fold_predict, constant, X, truth)
    yield partial(model_selection.compare, {"a": constant, "b": constant}, X, truth)
    yield partial(datasets.random_contamination, precise)
    yield partial(datasets.random_candidates, precise)
    yield partial(datasets.neighbor_contamination, X, precise)
    yield partial(datasets.simulate_raters, precise)
    yield partial(datasets.make_grading_study, len(y))
    yield partial(theory.label_parameters, y, truth)
    yield partial(theory.check_superset, y, truth)
    yield partial(theory.check_calibration, y, truth)
    yield partial(theory.rademacher_complexity, constant, X, y)
    yield partial(theory.balanced_benefit, [constant.fit(X, truth)], X, y, truth)
    yield "FuzzyMassFunction.contour", lambda: theory.FuzzyMassFunction(y).contour()
    soft = FuzzyLabels.from_probabilities(proba[:1])
    yield "MassFunction.contour", lambda: theory.MassFunction.from_label(soft).contour()
    yield partial(report.plot_roc, truth, proba)
    yield partial(report.plot_calibration, truth, proba)
    found = report.Findings(y, recovered=proba, held_out=proba, groups=groups)
    yield "render_report, classes", partial(report.render_report, found)


def about_ratings(ratings, truth, proba):
    yield "DawidSkene", partial(DawidSkene().fit, ratings)
    recovered = DawidSkene().fit(ratings).label_proba_
    yield partial(raters.rater_table, ratings, recovered)
    for name in ("agreement", "fleiss_kappa", "krippendorff_alpha", "weighted_kappa"):
        yield partial(getattr(raters, name), ratings)
    yield partial(report.imprecision, ratings)
    yield partial(report.label_confusion, ratings, recovered)
    found = partial(
        report.Findings, ratings, truth=truth, recovered=recovered, held_out=proba
    )
    yield partial(report.recovery, found())
    yield partial(report.diagnose, found())
    yield "render_report, ratings", lambda: report.render_report(found())


def about_intervals_and_rankings(n_rows, n_labels):
    rng = np.random.default_rng(0)
    value, below, above = rng.normal(size=(3, n_rows))
    intervals = Intervals(value - below**2, value + above**2)
    for name in ("mean_squared_distance", "interval_hit_rate", "interval_r2"):
        yield partial(getattr(metrics, name), intervals, below)
    found = report.Findings(intervals, held_out=below, doubt=np.abs(above))
    yield "render_report, intervals", partial(report.render_report, found)
    given, predicted = rng.random((2, n_rows, n_labels)).argsort(axis=2) + 1
    rankings = Rankings(given)
    yield partial(metrics.kendall_tau, rankings, predicted)
    yield partial(metrics.best_constant_ranking, rankings)
    found = report.Findings(rankings, held_out=predicted, doubt=np.abs(above))
    yield "render_report, rankings", partial(report.render_report, found)
    scores = rng.random((min(n_rows // 20, 200), min(n_labels, 30))).round(2)
    yield partial(model_selection.rank_methods, scores)
    ranks = model_selection.rank_methods(scores)
    yield partial(report.plot_critical_difference, ranks)
    yield partial(report.plot_p_values, ranks)


def calls(n_rows, n_classes, n_raters):
    """Yield each function's name, and a call of it on data of this shape."""
    answers, truth = simulate_crowd(n_rows, n_raters, n_classes, 3)
    noise = np.random.default_rng(0).normal(size=(n_rows, n_classes))
    proba = softmax(noise + 3 * np.eye(n_classes)[truth], axis=1)
    for family in (
        about_classes(truth, proba, np.arange(n_rows) // 2),
        about_ratings(to_ratings(answers), truth, proba),
        about_intervals_and_rankings(n_rows, min(n_classes, 50)),
    ):
        for call in family:
            yield call if isinstance(call, tuple) else (call.func.__name__, call)


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = {}
    # The first pass imports, and loads the kernels.
    for shape in [SHAPES[0], *SHAPES]:
        heading = "{:,} rows, {:,} classes, {:,} raters".format(*shape)
        for name, call in calls(*shape):
            rows.setdefault(name, {"seconds": name})[heading] = timed(call)[0]
            pyplot.close("all")
    print_table(rows.values(), digits=2)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
