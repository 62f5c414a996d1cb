"""Each kind of label, from its columns."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError, listed
from alphacut.io._class_cells import ClassCells, literal_value
from alphacut.io._confidence import read_confidence
from alphacut.io._options import flag
from alphacut.io._qualifiers import qualified
from alphacut.io._ratings import listed_votes, share_of, wide_ratings
from alphacut.io._roles import LabelColumns
from alphacut.io._sheet import Sheet
from alphacut.io._source import counted
from alphacut.labels._convert import from_degrees_or_probabilities
from alphacut.labels._fuzzy import FuzzyLabels
from alphacut.labels._intervals import Intervals
from alphacut.labels._ranking_notation import split_rankings
from alphacut.labels._rankings import Rankings
from alphacut.labels._ratings import Ratings
from alphacut.labels._transforms import discount
from alphacut.preprocessing._cells import (
    NA_WORDS,
    NO_NUMBER_WORDS,
    fold,
    matches,
    without,
)
from alphacut.preprocessing._numbers import two_readings

_GROUPED = r"\b[1-9]\d{0,2}\.\d{3}\b"
Labels = FuzzyLabels | Ratings | Intervals | Rankings


def read_labels(sheet: Sheet, columns: LabelColumns, cells: ClassCells) -> Labels:
    """Read the labels that stand in a table's own rows."""
    options, names = cells.options, columns.names
    is_one_column = columns.kind in ("label", "raters") and len(names) == 1
    if is_one_column and (votes := listed_votes(sheet, names[0], cells)) is not None:
        return votes
    if columns.kind == "raters":
        return wide_ratings(sheet, columns, cells)
    with sheet.locating(names[0] if len(names) == 1 else None):
        match columns.kind:
            case "label":
                return _class_labels(sheet, columns, cells)
            case "degrees" | "counts":
                return _class_matrix(sheet, columns, cells)
            case "test":
                return _tests(sheet, names, cells)
            case "interval":
                values = _intervals(sheet, names[0])
                return qualified(values, sheet, columns.qualifier)
            case "lower":
                return Intervals(*map(sheet.numbers, names))
            case "ranking":
                return _rankings(sheet, names[0], cells)
        ranks = _without_zeros(_matrix(sheet, names, options.positions), cells)
        return Rankings(ranks, ranks.columns.tolist(), top_k=options.top_k)


def read_truth(sheet: Sheet, column: str, like: Labels, cells: ClassCells) -> Labels:
    """Read true labels, over the classes of the others."""
    with sheet.locating(column):
        if isinstance(like, Intervals):
            return _intervals(sheet, column)
        if isinstance(like, Rankings):
            return _rankings(
                sheet, column, replace(cells, classes=like.labels.tolist())
            )
        cells = replace(cells, classes=like.classes.tolist())
        return FuzzyLabels.parse(cells.tidy(sheet.coded(column)), **cells.notation)


def _class_labels(
    sheet: Sheet, columns: LabelColumns, cells: ClassCells
) -> FuzzyLabels:
    tidy = cells.tidy(sheet.coded(columns.names[0]))
    labels = FuzzyLabels.parse(tidy, **cells.notation)
    for column in columns.confidences.values():
        sure = read_confidence(sheet, column, cells.options.confidence_scale)
        degrees = discount(labels.degrees, np.nan_to_num(sure, nan=1)[:, None])
        labels = FuzzyLabels(degrees, labels.classes, labels.ordered)
    return labels


def _matrix(sheet: Sheet, names: list[str], globs: tuple[str, ...]) -> pd.DataFrame:
    """Read columns of numbers, under their names without a glob's p_ or _votes."""
    start, star, end = globs[0].partition("*")
    # From cat and cow, the glob c* must not leave "at" and "ow".
    if len(globs) > 1 or not star or re.search(r"[?[]", globs[0]):
        start = end = ""
    start = start if re.search(r"[\W_]$", start) else ""
    end = end if re.match(r"[\W_][^*]*$", end) else ""
    short = [name[len(start) : len(name) - len(end)] or name for name in names]
    return pd.DataFrame(dict(zip(short, map(sheet.numbers, names), strict=True)))


def _without_zeros(ranks: pd.DataFrame, cells: ClassCells) -> pd.DataFrame:
    """Read 0 as not ranked, unless the ranks may count from it."""
    n_zeros = (ranks == 0).sum(axis=1)[ranks.notna().any(axis=1)]
    if not n_zeros.any():
        return ranks
    if n_zeros.all() and (n_zeros == 1).mean() >= 0.5:
        raise RowError(
            n_zeros.index[0],
            "every row has a position 0, which may mean not ranked, or the best. For "
            "the first use --missing 0, and for the second add 1 to the positions.",
        )
    cells.note("Read the position 0 as not ranked.")
    return ranks.mask(ranks == 0)


def _class_matrix(
    sheet: Sheet, columns: LabelColumns, cells: ClassCells
) -> FuzzyLabels:
    options, ordered = cells.options, bool(cells.options.order)
    frame = _matrix(sheet, columns.names, getattr(options, columns.kind))
    if columns.kind == "degrees" and frame.shape[1] == 1:
        classes = cells.classes or ["0", "1"]
        cells.note(f"Read {columns.names[0]!r} as the probability of {classes[-1]!r}.")
        return FuzzyLabels.from_probabilities(frame.iloc[:, 0], classes, ordered)
    column_of = dict(zip(frame.columns, columns.names, strict=True))
    if cells.classes:
        frame = _in_class_order(frame, cells.classes, columns.kind)
    try:
        if columns.kind == "counts":
            return FuzzyLabels.from_counts(frame.fillna(0), ordered=ordered)
        return from_degrees_or_probabilities(frame, ordered=ordered)
    except RowError as error:
        problem = re.sub(
            r"(FuzzyLabels\.\w+ or )?(FuzzyLabels\.)?from_counts",
            "--counts",
            error.problem,
        )
        if columns.kind == "degrees" and (frame.iloc[error.row] > 1).any():
            problem += " For votes or percentages, use --counts."
        raise RowError(error.row, problem, column_of.get(error.column)) from None


def _in_class_order(frame: pd.DataFrame, classes: list[str], kind: str) -> pd.DataFrame:
    for spell in (str, fold):
        columns = {spell(name): name for name in frame.columns}
        if sorted(map(spell, frame.columns)) == sorted(set(map(spell, classes))):
            in_order = frame[[columns[spell(name)] for name in classes]]
            return in_order.set_axis(classes, axis=1)
    raise InputError(
        f"The classes are {listed(classes)}, but the columns of {flag(kind)} are for "
        f"{listed(frame.columns)}. Give the same names."
    )


def _tests(sheet: Sheet, names: list[str], cells: ClassCells) -> FuzzyLabels:
    pairs = cells.options.pairs("test").values()
    if any(len(rates) != 2 for rates in pairs):
        raise InputError("Give each --test as COLUMN=SENSITIVITY,SPECIFICITY.")
    rates = np.array([[share_of(rate, "--test") for rate in pair] for pair in pairs])
    blanks = [*NA_WORDS, *sheet.hints.missing]
    results = {name: without(sheet.text(name), blanks).to_pandas() for name in names}
    return FuzzyLabels.from_tests(
        results,
        rates[:, 0],
        rates[:, 1],
        cells.options.rule or "likelihood",
        cells.classes or ["negative", "positive"],
    )


def _intervals(sheet: Sheet, column: str) -> Intervals:
    if sheet.series(column).dtype.kind in "iufm":
        return Intervals(*[sheet.numbers(column)] * 2)
    cells = without(sheet.text(column), [*NO_NUMBER_WORDS, *sheet.hints.missing])
    mark = sheet.hints.decimal or sheet.hints.usual_decimal
    # 1,5 may be two ends, but beside another sign its comma is a decimal mark.
    if matches(cells, r"^[^[(]*(\d,\d\d? ?(\.\.|[-–±+])|[.–±<>=] ?-?\d+,\d\d?$)").any():
        mark = sheet.hints.decimal or ","
    has_points = matches(cells, r"\d\.(\d\d?|\d{4,})(\D|$)|\b(0|\d{4,})\.\d").any()
    if not sheet.hints.decimal and has_points:
        mark = None
    elif mark is None and sheet.source.delimiter == ";":
        # As among the features, semicolons hint that 1.234 is a whole number.
        for row in np.flatnonzero(matches(cells, _GROUPED))[:1]:
            raise RowError(
                row, two_readings(re.findall(_GROUPED, cells[row].as_py())[0])
            )
    return Intervals.parse(cells.to_pandas(), missing=sheet.hints.missing, decimal=mark)


def _rankings(sheet: Sheet, column: str, names: ClassCells) -> Rankings:
    options = names.options
    cells = without(sheet.text(column), [*NA_WORDS, "-", *options.missing]).to_pandas()
    if (listed_best_first := cells.str.startswith("[", na=False)).any():
        cells = cells.astype(object)
        cells[listed_best_first] = cells[listed_best_first].map(_as_list)
    found = names.tidy_rankings(split_rankings(cells))
    rankings = Rankings._of_mentions(found, names.classes or None, options.top_k)
    if n_lone := int((~rankings.is_labelled & cells.notna() & (cells != "?")).sum()):
        sheet.source.note(
            f"{counted(n_lone, 'row')} of {column!r} put no label before another, and "
            "so are uninformative; see --top-k."
        )
    return rankings


def _as_list(text: str) -> Any:
    value = literal_value(text)
    return value if isinstance(value, list) else text
