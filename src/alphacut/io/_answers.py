"""One answer a row, gathered into a label an item."""

import re

import numpy as np
import pandas as pd

from alphacut._errors import InputError
from alphacut._typing import Bools, Ints
from alphacut.io._class_cells import ClassCells
from alphacut.io._confidence import read_confidence
from alphacut.io._ids import id_keys
from alphacut.io._label_kinds import Labels, read_labels
from alphacut.io._roles import find_column
from alphacut.io._sheet import Sheet
from alphacut.io._source import counted
from alphacut.io.exports import Layout
from alphacut.labels import FuzzyLabels, Intervals, Rankings, Ratings
from alphacut.preprocessing._cells import coded, is_filled


def gathered_labels(
    layout: Layout, positions: Ints, n_items: int, cells: ClassCells
) -> Labels:
    """Read the answers, given each row's item; -1 is no item of the table's."""
    counts = layout.counts & (positions >= 0)
    if not counts.any():
        raise InputError(f"{layout.sheet.source.name} holds no answer that counts.")
    votes, item = layout.sheet.take(np.flatnonzero(counts)), positions[counts]
    certain = (
        np.zeros(len(item), bool) if layout.certain is None else layout.certain[counts]
    )
    if layout.columns.kind == "label":
        [column] = layout.columns.names
        with votes.locating(column):
            said = cells.tidy(votes.coded(column), optional=True, ticks=layout.ticks)
            ratings = _ratings(layout, votes, item, n_items, said, cells.notation)
            if not certain.any():
                return ratings
            answers = FuzzyLabels.parse(said, **cells.notation)
        return _settled(ratings, answers, item, certain, votes)
    labels = read_labels(votes, layout.columns, cells)
    if isinstance(labels, FuzzyLabels):
        # Numbered names are safe in the notation, whatever the classes are called.
        names = [f"c{column}" for column in range(len(labels.classes))]
        texts = FuzzyLabels(labels.degrees, names).to_text()
        notation = {"classes": names, "ordered": labels.ordered}
        ratings = _ratings(layout, votes, item, n_items, texts, notation)
        ratings = ratings._replace(classes=labels.classes)
        return _settled(ratings, labels, item, certain, votes)
    rows = np.flatnonzero(
        labels.is_labelled & (certain | ~np.isin(item, item[certain]))
    )
    if isinstance(labels, Intervals):
        cells.note("An item's interval runs from its lowest answer to its highest.")
        return _hulls(labels[rows], item[rows], n_items)
    assert isinstance(labels, Rankings)
    cells.note("An item's ranking orders the labels by the pairs won in its answers.")
    return _consensus(labels[rows], item[rows], n_items)


def _ratings(
    layout: Layout, votes: Sheet, item: Ints, n_items: int, said: object, notation: dict
) -> Ratings:
    options, confidence = layout.options, None
    if options.confidence:
        column = find_column(options.confidence, votes.source)
        confidence = read_confidence(votes, column, options.confidence_scale)
    raters = (
        _rater_names(votes, layout.rater) if layout.rater else ["annotator"] * len(item)
    )
    items = np.arange(n_items)
    return Ratings.from_long(item, raters, said, confidence, items, **notation)


def _rater_names(votes: Sheet, column: str) -> pd.Categorical:
    """Make Anna and anna one rater, and put rater 2 before rater 10."""
    cells = id_keys(votes.text(column))
    for row in np.flatnonzero(~is_filled(cells))[:1]:
        raise votes.error(row, "the rater is blank; fill it in.", column)
    distinct, codes = coded(cells)
    names = distinct.to_pylist()
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        name = names[code]
        if usual.setdefault(name.casefold(), name) != name:
            votes.source.note(f"Read the rater {name!r} as {usual[name.casefold()]!r}.")
    padded = {n: re.sub(r"\d+", lambda m: m[0].zfill(20), n) for n in usual.values()}
    raters = pd.Index(sorted(padded, key=padded.__getitem__), dtype=object)
    recode = raters.get_indexer([usual[name.casefold()] for name in names])
    return pd.Categorical.from_codes(recode[codes], raters)


def _settled(
    ratings: Ratings, answers: FuzzyLabels, item: Ints, certain: Bools, votes: Sheet
) -> Ratings:
    """Settle the items for which an answer of one class is marked as the truth."""
    rows = np.flatnonzero(certain & answers.is_precise)
    if not len(rows):
        return ratings
    chosen = answers.degrees[rows].argmax(axis=1)
    ratings = ratings.settle(item[rows], ratings.classes[chosen])
    for row in rows[ratings.settled[item[rows]] != chosen][:1]:
        raise votes.error(row, "the task has two different ground truths; keep one.")
    count = counted(len(np.unique(item[rows])), "item")
    votes.source.note(f"Took the ground truth of {count} as certain.")
    return ratings


def _hulls(answers: Intervals, item: Ints, n_items: int) -> Intervals:
    least, most = answers.alpha_cut(0)
    lows = pd.DataFrame({"least": least, "lower": answers.lower}).groupby(item).min()
    highs = pd.DataFrame({"upper": answers.upper, "most": most}).groupby(item).max()
    return Intervals._from_corners(*lows.join(highs).reindex(range(n_items)).T.values)


def _consensus(answers: Rankings, item: Ints, n_items: int) -> Rankings:
    ranks = pd.DataFrame(answers.positions).rank(axis=1)
    n_ranked = ranks.count(axis=1)
    lost, met = ranks - 1, ranks.notna().mul(n_ranked - 1, axis=0)
    share_lost = lost.groupby(item).sum() / met.groupby(item).sum()
    return Rankings(1 + share_lost.reindex(range(n_items)).round(9), answers.labels)
