"""Loading a table and its file of labels, and lining their rows up."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from alphacut._errors import InputError, listed
from alphacut._typing import Ints
from alphacut.io import _long
from alphacut.io._ids import distinct_ids, filled_ids, join, positions_in
from alphacut.io._open import open_source
from alphacut.io._options import ReadOptions, flag
from alphacut.io._roles import (
    LabelColumns,
    find_column,
    label_columns,
    label_kind,
    label_patterns,
    match_columns,
)
from alphacut.io._sheet import Sheet, load_sheet
from alphacut.io._source import Source


@dataclass
class Parts:
    """A table's rows, where its labels are, and the use of its named columns."""

    options: ReadOptions
    id: str | None
    truth: str | None
    group: str | None
    keep: list[str]
    categorical: list[str]
    proba: list[str]
    left_out: dict[str, str]
    sheet: Sheet = field(init=False)
    label_sheet: Sheet = field(init=False)
    # For labels that stand row for row with the features.
    columns: LabelColumns = field(default_factory=lambda: LabelColumns("label", []))
    # For an answer a row: the layout, and each answer's row among the features.
    long: tuple[_long.Layout, Ints] | None = None
    own_labels: list[str] = field(default_factory=list)

    @property
    def used(self) -> set[str]:
        """The columns that are no features."""
        return {*self.left_out, *self.own_labels}


def gather(given: Any, options: ReadOptions, stack: ExitStack) -> Parts:
    """Load the table, with its labels wherever they are."""
    if given is None and options.ratings is None:
        raise InputError("Name a table to read.")
    kind = label_kind(options)
    alone = given is None or _is_same_file(given, options.ratings)
    named = [name for name in (options.id, options.truth, options.group) if name]
    labelled = label_patterns(options) or _long.HEADER_NAMES
    apart = options.ratings is not None and not alone
    wanted = named if apart else [*named, *labelled]
    main = options.ratings if alone else given
    source = stack.enter_context(open_source(main, options, wanted))
    if apart:
        # The sheet's name and the delimiter describe the main table.
        plain = replace(options, sheet=None, delimiter=None)
        wanted = [*labelled, *named[:1]]
        other = stack.enter_context(open_source(options.ratings, plain, wanted))
        return _two_tables(source, other, options, kind)
    if source.implied and (kind is None or options.label == source.implied["label"]):
        stated = {name for name in source.implied if getattr(options, name)}
        stated |= {"classes"} if options.order else set()
        stated |= {"truth"} if "truth" in options.drop else set()
        implied = {k: v for k, v in source.implied.items() if k not in stated}
        options, kind = replace(options, **implied), "label"
    is_export = _long.export_tool(source) is not None
    if _long.is_long(source) and (
        kind is None or (kind == "label" and (alone or is_export))
    ):
        return _long_table(source, options)
    if kind is None:
        raise InputError(
            f"Say where the labels of {source.name} are, with --label, --raters, "
            "--degrees, --counts, --ratings, --test, --interval, --lower and --upper, "
            f"--ranking or --positions. Its columns are {listed(source.columns, 12)}."
        )
    return _one_table(source, options, kind)


def _is_same_file(first: Any, second: Any) -> bool:
    if not all(isinstance(file, str | os.PathLike) for file in (first, second)):
        return first is second
    return Path(first).resolve() == Path(second).resolve()


def _named_parts(source: Source, options: ReadOptions, id_column: str | None) -> Parts:
    truth, group = (
        find_column(name, source) if name else None
        for name in (options.truth, options.group)
    )
    drop, keep, categorical, proba = (
        match_columns(getattr(options, option), source, option)
        for option in ("drop", "keep", "categorical", "proba")
    )
    left_out = dict.fromkeys(proba, "a probability") | dict.fromkeys(drop, "dropped")
    uses = [(group, "the group"), (id_column, "the id"), (truth, "the truth")]
    left_out |= {name: use for name, use in uses if name}
    proba = [name for name in proba if left_out[name] == "a probability"]
    return Parts(options, id_column, truth, group, keep, categorical, proba, left_out)


def _load_main(source: Source, parts: Parts, text: list[str]) -> Sheet:
    for name in parts.used.intersection(parts.options.keep):
        raise InputError(
            f"{name!r} has another use, so --keep cannot make it a feature."
        )
    as_is = {*parts.left_out, *parts.categorical, *text}
    # With labels alone, a row of blanks is an item that nobody labelled.
    keep_blank = set(source.columns) <= set(parts.own_labels)
    sheet = load_sheet(source, parts.options, as_is, keep_blank)
    if parts.id:
        distinct_ids(sheet, parts.id)
    return sheet


def _one_table(source: Source, options: ReadOptions, kind: str) -> Parts:
    parts = _named_parts(
        source, options, options.id and find_column(options.id, source)
    )
    parts.columns = label_columns(source, options, kind, parts.left_out)
    for name in parts.columns.names:
        if parts.left_out.get(name) in (
            "the id",
            "the group",
            "dropped",
            "a probability",
        ):
            raise InputError(
                f"{name!r} is {parts.left_out[name]}, and {flag(kind)} too."
            )
    parts.own_labels = parts.columns.names
    parts.left_out |= dict.fromkeys(parts.columns.all_confidences, "a confidence")
    rater = _long.named(source, _long.RATER_NAMES)
    if rater and rater not in {*parts.used, *parts.keep}:
        parts.left_out[rater] = "a rater's name; use --ratings to combine answers"
    parts.sheet = parts.label_sheet = _load_main(source, parts, parts.columns.text)
    return parts


def _long_table(source: Source, options: ReadOptions) -> Parts:
    """Read an answer a row. What all of an item's rows agree on is a feature."""
    answers = load_sheet(source, options)
    layout = _long.find_layout(answers, options, [])
    parts = _named_parts(source, options, layout.item)
    first = _long.first_rows(filled_ids(answers, layout.item))
    rows, positions = np.unique(first, return_inverse=True)
    parts.own_labels = [layout.rater, layout.label, *filter(None, [layout.confidence])]
    for name in answers.columns:
        if name in (parts.truth, parts.group, *parts.proba):
            _refuse_varying(answers, name, first)
        elif name not in parts.used:
            if name in layout.bookkeeping:
                parts.left_out[name] = f"{layout.tool}'s bookkeeping"
            elif _long.varies(answers.text(name), first):
                parts.left_out[name] = "different among one item's answers"
    parts.sheet, parts.label_sheet = answers.take(rows), answers
    parts.long = layout, positions
    return parts


def _refuse_varying(sheet: Sheet, column: str, first: Ints) -> None:
    values = _long.first_rows(sheet.text(column))
    for row in np.flatnonzero(values != values[first])[:1]:
        raise sheet.error(
            row,
            f"this differs from the same item's on {sheet.source.unit} "
            f"{sheet.lines[first[row]]}; give all of an item's rows one value.",
            column,
        )


def _two_tables(
    source: Source, other: Source, options: ReadOptions, kind: str | None
) -> Parts:
    answers, layout = load_sheet(other, options), None
    if kind in (None, "label") and _long.is_long(other):
        layout = _long.find_layout(answers, options, source.columns)
        key = layout.item
    else:
        key = options.id or _long.shared_id(other.columns, source.columns, other)
        key = find_column(key, other)
    parts = _named_parts(source, options, find_column(options.id or key, source))
    if layout:
        label_names = [layout.label]
    else:
        options = options if kind else replace(options, label="label")
        parts.columns = label_columns(other, options, kind or "label", [key])
        label_names = parts.columns.names
    for name in set(label_names).intersection(source.columns) - {
        *parts.used,
        *parts.keep,
    }:
        parts.left_out[name] = "named like the labels"
    parts.sheet = _load_main(source, parts, [])
    ids = filled_ids(parts.sheet, parts.id or key)
    positions = join(answers, key, ids, source.name)
    if layout:
        parts.label_sheet, parts.long = answers, (layout, positions)
    else:
        parts.label_sheet = answers.take(positions_in(ids, distinct_ids(answers, key)))
    return parts
