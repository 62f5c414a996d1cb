"""Class labels from a column of cells, a column a class, or a column a test."""

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError, listed
from alphacut.columns import NA_WORDS, fold, without
from alphacut.labels import (
    FuzzyLabels,
    Ratings,
    discount,
    from_degrees_or_probabilities,
)
from alphacut.tables import (
    ClassCells,
    LabelColumns,
    Sheet,
    flag,
    listed_votes,
    read_confidence,
    share_of,
)


def read_label(
    sheet: Sheet, columns: LabelColumns, cells: ClassCells
) -> FuzzyLabels | Ratings:
    """Read a column in the notation, or of lists of votes."""
    if (votes := listed_votes(sheet, columns.names[0], cells)) is not None:
        return votes
    tidy = cells.tidy(sheet.coded(columns.names[0]))
    labels = FuzzyLabels.parse(tidy, **cells.notation)
    for column in columns.confidences.values():
        sure = read_confidence(sheet, column, cells.options.confidence_scale)
        degrees = discount(labels.degrees, np.nan_to_num(sure, nan=1)[:, None])
        labels = FuzzyLabels(degrees, labels.classes, labels.ordered)
    return labels


def read_matrix(sheet: Sheet, columns: LabelColumns, cells: ClassCells) -> FuzzyLabels:
    """Read a column of degrees, probabilities or counts for each class."""
    options, ordered = cells.options, bool(cells.options.order)
    frame = sheet.matrix(columns.names, getattr(options, columns.kind))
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
        problem = error.problem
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


def read_tests(sheet: Sheet, columns: LabelColumns, cells: ClassCells) -> FuzzyLabels:
    """Read a column of results for each diagnostic test."""
    pairs = cells.options.pairs("test").values()
    if any(len(rates) != 2 for rates in pairs):
        raise InputError("Give each --test as COLUMN=SENSITIVITY,SPECIFICITY.")
    rates = np.array([[share_of(rate, "--test") for rate in pair] for pair in pairs])
    blanks = [*NA_WORDS, *sheet.hints.missing]
    results = {
        name: without(sheet.text(name), blanks).to_pandas() for name in columns.names
    }
    return FuzzyLabels.from_tests(
        results,
        rates[:, 0],
        rates[:, 1],
        cells.options.rule or "likelihood",
        cells.classes or ["negative", "positive"],
    )
