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
from alphacut.preprocessing._cells import Text, coded, is_filled


def wide_ratings(sheet: Sheet, columns: LabelColumns, cells: ClassCells) -> Ratings:
    """Read a column of answers per rater."""
    texts = [sheet.text(name) for name in columns.names]
    answered = [np.flatnonzero(is_filled(text)) for text in texts]
    item = np.concatenate(answered)
    rater = np.repeat(np.arange(len(texts)), list(map(len, answered)))
    confidence = None
    if columns.confidences:
        confidence, scale = np.ones(len(item)), cells.options.confidence_scale
        for name, column in columns.confidences.items():
            index = columns.names.index(name)
            sure = read_confidence(sheet, column, scale)
            confidence[rater == index] = sure[answered[index]]
    try:
        ratings = Ratings.from_long(
            item,
            pd.Categorical.from_codes(rater, columns.names),
            cells.tidy(pa.concat_arrays([t.drop_null() for t in texts]), optional=True),
            confidence,
            np.arange(len(sheet)),
            **cells.notation,
        )
    except RowError as error:
        column = columns.names[rater[error.row]]
        raise sheet.error(item[error.row], error.problem, column) from None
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
            cells.tidy(votes.text(layout.label), optional=True, ticks=ticks),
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
