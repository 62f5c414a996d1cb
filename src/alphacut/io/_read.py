"""The one reader that every command uses."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError, listed
from alphacut.io._answers import gathered_labels
from alphacut.io._class_cells import ClassCells
from alphacut.io._features import feature_frame, type_features
from alphacut.io._groups import table_groups
from alphacut.io._joining import Parts, gather
from alphacut.io._label_kinds import Labels, read_labels, read_truth
from alphacut.io._missing import feature_words, used_words
from alphacut.io._options import ReadOptions, flag
from alphacut.io._ratings import accuracy_files, known_accuracies
from alphacut.io._settled import apply_settled
from alphacut.io._sheet import Sheet
from alphacut.io._table import Table
from alphacut.labels._fuzzy import FuzzyLabels
from alphacut.labels._rankings import Rankings
from alphacut.labels._ratings import Ratings
from alphacut.preprocessing._cells import fold, without
from alphacut.preprocessing._typed import Typed


def read_table(source: Any = None, **options: Any) -> Table:
    """Read features and labels from a file, as the command line does.

    Parameters
    ----------
    source : path, file object, DataFrame or "-"
        CSV or TSV (also compressed), Excel, Parquet, JSON, a partial-label `.mat`
        file, or an export of Label Studio, Mechanical Turk, Prodigy or Qualtrics. It
        may be left out if `ratings` is given. A frame is pandas', Polars' or Arrow's.
    **options
        The command line's reading options, with `_` for `-`. One of `label`, `raters`,
        `degrees`, `counts`, `ratings`, `test`, `interval`, `lower` with `upper`,
        `ranking` and `positions` names the labels. An option that may be repeated
        takes a list, and one of the form NAME=VALUES a dict.

    Returns
    -------
    Table
        With `features`, `labels`, `ids`, `truth`, `groups`, `proba`, `left_out` and
        `notes`.

    Examples
    --------
    >>> import io
    >>> file = io.StringIO("id;kg;animal\\n007;4,5;cat\\n008;9,0;cat|dog\\n009;31;fox")
    >>> table = read_table(file, label="animal")
    >>> table.labels
    FuzzyLabels(3 rows, 3 classes: cat, cat|dog, fox)
    >>> table.ids.tolist(), table.features["kg"].tolist()
    (['007', '008', '009'], [4.5, 9.0, 31.0])
    """
    asked = ReadOptions.of(**options)
    with ExitStack() as stack:
        parts = gather(source, asked, stack)
    sheet, settings = parts.sheet, parts.options
    names = [name for name in sheet.columns if name not in parts.used]
    notes: dict[str, None] = {}
    of_labels = used_words(parts.label_sheet, parts.columns.names)
    hints = replace(
        sheet.hints,
        keep=parts.keep,
        categorical=parts.categorical,
        missing=feature_words(sheet, names, of_labels),
        not_missing=[w for w in sheet.hints.not_missing if w not in of_labels],
    )
    with ThreadPoolExecutor(1) as beside:
        typing = beside.submit(type_features, sheet, names, hints)
        cells = ClassCells(
            settings,
            notes.setdefault,
            lambda word: _is_blank_word(word, sheet, typing.result()),
        )
        labels = _adjusted(_labels(parts, cells), settings)
    typed = typing.result()
    cells.explain(getattr(labels, "classes", getattr(labels, "labels", ())))
    id_column = parts.id or typed.id
    ids = None if id_column is None else sheet.text(id_column).to_pandas()
    if ids is not None:
        ids.name = id_column
    if settings.settled is not None:
        labels = apply_settled(labels, ids, sheet, cells)
    truth = read_truth(sheet, parts.truth, labels, cells) if parts.truth else None
    features = feature_frame(typed, len(sheet), replace(hints, id=id_column))
    groups, group_columns = table_groups(parts, features, typed.left_out)
    notes |= dict.fromkeys(_unordered_grades(labels, settings))
    files = [source, settings.ratings, settings.settled, *accuracy_files(settings)]
    said = [*sheet.source.notes, *parts.label_sheet.source.notes, *typed.notes, *notes]
    return Table(
        features,
        labels,
        ids,
        truth,
        groups,
        pd.DataFrame({name: sheet.numbers(name) for name in parts.proba})
        if settings.proba
        else None,
        parts.left_out | typed.left_out,
        list(dict.fromkeys([*said, *_leaks(typed, labels)])),
        [str(file) for file in files if isinstance(file, str | os.PathLike)],
        replace(sheet, columns={}).error,
        group_columns,
    )


def _labels(parts: Parts, cells: ClassCells) -> Labels:
    if parts.long is None:
        return read_labels(parts.label_sheet, parts.columns, cells)
    return gathered_labels(*parts.long, len(parts.sheet), cells)


def _adjusted(labels: Labels, options: ReadOptions) -> Labels:
    """Apply the options that act on whole labels, and refuse those that cannot."""
    applies = {
        "accuracy": isinstance(labels, Ratings) and not options.rule,
        "rule": isinstance(labels, Ratings) or options.test,
        "noise": isinstance(labels, FuzzyLabels),
        "qualifier": options.interval,
        "top_k": isinstance(labels, Rankings),
        "order": isinstance(labels, FuzzyLabels | Ratings),
        "confidence": isinstance(labels, Ratings) or options.label,
    }
    for option, fits in applies.items():
        if getattr(options, option) and not fits:
            raise InputError(f"{flag(option)} does not apply to these labels.")
    if isinstance(labels, Ratings):
        if options.rule:
            return labels.to_fuzzy(options.rule)
        return labels.with_known_accuracy(known_accuracies(options))
    if isinstance(labels, FuzzyLabels) and options.noise:
        degrees = np.maximum(labels.degrees, options.noise)
        return FuzzyLabels(degrees, labels.classes, labels.ordered)
    return labels


def _is_blank_word(word: str, sheet: Sheet, typed: Typed) -> bool:
    """Tell whether a column of numbers or dates uses a word for a missing value."""
    texts = (
        sheet.coded(name).distinct
        for name, spelling in typed.spellings.items()
        if spelling.kind != "category" and sheet.holds_text(name)
    )
    return word in sheet.blank_words or any(
        without(cells, [word]).null_count for cells in texts
    )


def _unordered_grades(labels: Labels, options: ReadOptions) -> list[str]:
    """Point out classes that look like a scale, and were not declared as one."""
    names = [str(name) for name in getattr(labels, "classes", ())]
    is_scale = 2 < len(names) <= 11 and all(n.lstrip("-").isdigit() for n in names)
    if not is_scale or options.order or options.classes:
        return []
    return [
        f"Read the classes {names[0]} to {names[-1]} as unordered. If they are grades, "
        f"use --order {','.join(names)}."
    ]


def _leaks(typed: Typed, labels: Labels) -> list[str]:
    """Point out features that hold class names, as a forgotten rater's column does."""
    classes = {fold(str(name)) for name in getattr(labels, "classes", ())}
    names = [
        name
        for name, values in typed.values.items()
        if isinstance(values, pd.Categorical)
        and len(values.categories) > 1
        and all(fold(str(level)) in classes for level in values.categories)
    ]
    warning = f"Class names fill the features {listed(names)}; if those are labels, "
    return [warning + "use --drop or --truth."] * bool(names)
