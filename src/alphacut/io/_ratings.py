"""Raters' answers, from a column each or from a row each."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from alphacut._errors import InputError, RowError, listed
from alphacut._typing import Ints
from alphacut.io._class_cells import ClassCells
from alphacut.io._confidence import read_confidence
from alphacut.io._ids import id_keys
from alphacut.io._long import RATER_NAMES, Layout, named, vote_rows
from alphacut.io._open import open_source
from alphacut.io._options import ReadOptions
from alphacut.io._roles import LabelColumns, find_column
from alphacut.io._sheet import Sheet, load_sheet
from alphacut.labels._ratings import Ratings
from alphacut.preprocessing._cells import Coded, Text, coded, is_filled


def wide_ratings(sheet: Sheet, columns: LabelColumns, cells: ClassCells) -> Ratings:
    """Read a column of answers per rater."""
    coded_columns = {name: sheet.coded(name) for name in columns.names}
    names = [name for name, column in coded_columns.items() if len(column.distinct)]
    distinct, recode = coded(
        pa.chunked_array([c.distinct for c in coded_columns.values()])
    )
    answers, start = np.empty((len(sheet), len(names)), np.int32), 0
    for index, name in enumerate(names):
        own, codes = coded_columns[name]
        answers[:, index] = np.append(recode[start : start + len(own)], -1)[codes]
        start += len(own)
    given = answers >= 0
    item = np.repeat(np.arange(len(sheet), dtype=np.int32), given.sum(axis=1))
    rater = np.broadcast_to(np.arange(len(names), dtype=np.int32), given.shape)[given]
    sure = np.ones(len(item)) if columns.confidences else None
    for index, name in enumerate(names):
        if sure is not None and name in columns.confidences:
            scale = cells.options.confidence_scale
            stated = read_confidence(sheet, columns.confidences[name], scale)
            sure[rater == index] = stated[given[:, index]]
    try:
        ratings = Ratings._of_positions(
            (item, np.arange(len(sheet))),
            (rater, np.array(names, object)),
            cells.tidy(Coded(distinct, answers[given]), optional=True),
            sure,
            cells.notation,
        )
    except RowError as error:
        raise sheet.error(
            item[error.row], error.problem, names[rater[error.row]]
        ) from None
    if not cells.classes:
        _check_raters(ratings)
    return ratings


def _check_raters(ratings: Ratings) -> None:
    """Refuse a column with names of its own, as when a glob caught it by accident."""
    n_raters, n_answers = len(ratings.raters), len(ratings.answers)
    given = sparse.coo_array(
        (np.ones(len(ratings.rater)), (ratings.rater, ratings.answer)),
        (n_raters, n_answers),
    )
    uses = given @ ratings.answers
    used = uses > 0
    shares = (used & (used.sum(axis=0) > 1)).any(axis=1)
    apart = ~shares & (used.sum(axis=1) > 1) & (uses.sum(axis=1) >= 10) & (n_raters > 1)
    for rater in np.flatnonzero(apart)[-1:]:
        own = listed(ratings.classes[used[rater]])
        raise InputError(
            f"Column {ratings.raters[rater]!r} holds {own}, "
            "which no other rater says. If it is no rater, narrow --raters; if these "
            "are all classes, list them with --classes."
        )


def long_ratings(
    sheet: Sheet, layout: Layout, positions: Ints, n_items: int, cells: ClassCells
) -> Ratings:
    """Read an answer a row, given each row's item; -1 is no item of the table's."""
    rows = vote_rows(sheet, layout)
    rows = rows[positions[rows] >= 0]
    votes, confidence = sheet.take(rows), None
    if layout.confidence:
        scale = cells.options.confidence_scale
        confidence = read_confidence(votes, layout.confidence, scale)
    raters = id_keys(votes.text(layout.rater))
    for row in np.flatnonzero(~is_filled(raters))[:1]:
        raise votes.error(row, "the rater is blank; fill it in.", layout.rater)
    with votes.locating(layout.label):
        ticks = layout.tool == "Label Studio"
        return Ratings.from_long(
            positions[rows],
            _rater_names(raters, sheet),
            cells.tidy(votes.coded(layout.label), optional=True, ticks=ticks),
            confidence,
            np.arange(n_items),
            **cells.notation,
        )


def _rater_names(cells: Text, sheet: Sheet) -> pd.Categorical:
    """Make Anna and anna one rater, and put rater 2 before rater 10."""
    distinct, codes = coded(cells)
    names = distinct.to_pylist()
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        name = names[code]
        if usual.setdefault(name.casefold(), name) != name:
            sheet.source.note(f"Read the rater {name!r} as {usual[name.casefold()]!r}.")
    padded = {n: re.sub(r"\d+", lambda m: m[0].zfill(20), n) for n in usual.values()}
    raters = pd.Index(sorted(padded, key=padded.__getitem__), dtype=object)
    recode = raters.get_indexer([usual[name.casefold()] for name in names])
    return pd.Categorical.from_codes(recode[codes], raters)


def accuracy_files(options: ReadOptions) -> list[str]:
    """Give the values of the accuracy option that name a file."""
    return [
        text for text in options.accuracy if "=" not in text or Path(text).is_file()
    ]


def known_accuracies(options: ReadOptions) -> dict[str, float]:
    """Read RATER=SHARE pairs, and files with the columns rater and accuracy."""
    known: dict[str, float] = {}
    files = accuracy_files(options)
    for text in options.accuracy:
        if text in files:
            plain = ReadOptions(encoding=options.encoding)
            with open_source(text, plain, ["rater", "accuracy"]) as source:
                rater = named(source, RATER_NAMES) or find_column("rater", source)
                sheet = load_sheet(source, plain)
            shares = sheet.numbers(find_column("accuracy", source))
            names = id_keys(sheet.text(rater)).to_pylist()
            known |= {n: s for n, s in zip(names, shares, strict=True) if s == s}
        else:
            for pair in re.split(r",(?=[^,]*=)", text):
                name, _, share = pair.rpartition("=")
                known[name.strip()] = share_of(share, "--accuracy")
    return known


def share_of(text: str, option: str) -> float:
    """Read 0.9 or 90% from an option's value."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(
            f"{option} has {text!r}; write a share, such as 0.9."
        ) from None
