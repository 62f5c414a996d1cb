"""The study's tables and figures."""

import pandas as pd
from matplotlib.figure import Figure

from alphacut.model_selection import rank_methods
from alphacut.report import (
    plot_critical_difference,
    plot_mean_scores,
    plot_p_values,
)
from benchmarks._common import print_table

KEY = ["data_set", "setting", "repeat", "method", "max_rows"]
NOT_IN_THE_PAPER = ["Auto", "Top label"]


def report(rows, folder):
    """Print the tables, and draw the figures into the folder."""
    results = pd.DataFrame(rows, columns=[*KEY, "score", "seconds", "error"])
    failed = results[results["error"] != ""]
    print(f"{len(results):,} cross-validations, of which {len(failed):,} failed.\n")
    if len(failed):
        print("Failures; their data sets are left out below:\n")
        print_table(failed[[*KEY[:4], "error"]])
        results = results[~results["data_set"].isin(failed["data_set"])]
    if results.empty:
        return
    results = results.assign(milliseconds=1000 * results["seconds"])
    scores = means(results, "data_set", "score")
    methods = scores.mean().sort_values(ascending=False).index
    for title, table in {
        "setting": means(results, "setting", "score"),
        "data set": scores,
    }.items():
        print(f"Balanced accuracy by {title}:\n")
        print_table(
            table[methods].map("{:.3f}".format).rename_axis(title).reset_index()
        )
    if min(scores.shape) < 2:
        return
    print_ranks_by_setting(results[~results["method"].isin(NOT_IN_THE_PAPER)])
    times = means(results, "data_set", "milliseconds")
    for name, table, is_time in ("accuracy", scores, False), ("time", times, True):
        print_ranks(f"By {name}, all methods", table, is_time)
        papers = table.drop(columns=NOT_IN_THE_PAPER, errors="ignore")
        if 1 < papers.shape[1] < table.shape[1]:
            print_ranks(f"By {name}, the paper's methods", papers, is_time)
        draw(table, is_time).savefig(folder / f"study-{name}.png", dpi=80)


def means(results, by, value):
    return results.pivot_table(value, by, "method")


def print_ranks_by_setting(results):
    scores = means(results, ["setting", "data_set"], "score")
    ranks = scores.rank(axis=1, ascending=False).groupby("setting").mean()
    print("Mean rank by setting, among the paper's methods:\n")
    print_table(ranks[ranks.mean().sort_values().index].reset_index())


def print_ranks(title, table, is_time):
    ranks = rank_methods(table, higher_is_better=not is_time)
    order = ranks.mean_ranks.sort_values().index
    print(f"{title} (Friedman p = {ranks.friedman_p:.2g}), with Wilcoxon-Holm p:\n")
    summary = pd.DataFrame({"mean": table.mean(), "mean rank": ranks.mean_ranks})
    print_table(summary.join(ranks.wilcoxon_p[order]).loc[order].reset_index())


def draw(table, is_time):
    """Draw the paper's three panels for one measure."""
    ranks = rank_methods(table, higher_is_better=not is_time)
    figure = Figure(figsize=(11, 7), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[3, 2], hspace=0.06)
    bars, heatmap = top.subplots(1, 2, gridspec_kw={"wspace": 0.08})
    plot_mean_scores(
        table,
        name="milliseconds a fold" if is_time else "balanced accuracy",
        higher_is_better=not is_time,
        log=is_time,
        ax=bars,
    )
    plot_p_values(ranks, ax=heatmap)
    plot_critical_difference(ranks, ax=bottom.subplots())
    return figure
