"""Mechanical Turk's batch results: a row for each worker on each item."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from alphacut._errors import counted
from alphacut.columns import is_filled, matches
from alphacut.tables._class_cells import literal_value
from alphacut.tables._options import ReadOptions
from alphacut.tables._roles import label_kind
from alphacut.tables._sheet import Sheet
from alphacut.tables.exports._layout import (
    Layout,
    item_column,
    only_question,
    unassigned,
    undecorated,
)

MARKS = {"HITId", "WorkerId"}
_FORM = "Answer.taskAnswers"


def layout(sheet: Sheet, options: ReadOptions, shared: list[str]) -> Layout:
    """Find the answers: in a field, in a column for each option, or packed as JSON."""
    if _FORM in sheet.columns:
        sheet = _unpacked(sheet)
    boxes = _boxes(sheet)
    sheet = sheet.with_columns({name: _ticked(sheet, boxes[name]) for name in boxes})
    source = sheet.source
    options = undecorated(options, source, "Answer.{}", "Answer.{}.label")
    if label_kind(options) is None:
        parts = {_FORM, *(name for names in boxes.values() for name in names)}
        questions = [
            name
            for name in source.columns
            if name.startswith("Answer.")
            and name not in parts
            and is_filled(sheet.text(name)).any()
        ]
        label = only_question(unassigned(questions, options, source), source)
        options = replace(options, label=label)
    if options.label in boxes and not (options.classes or options.order):
        names = (name.rpartition(".")[2] for name in boxes[options.label])
        options = replace(options, classes=tuple(sorted(names)))
    found = Layout(
        sheet,
        options,
        item_column(source, options, shared, "HITId"),
        "WorkerId",
        [name for name in source.columns if not name.startswith("Input.")],
        "Mechanical Turk",
    )
    if "AssignmentStatus" in sheet.columns:
        rejected = matches(sheet.text("AssignmentStatus"), "(?i)^rejected$")
        found.counts &= ~rejected
        if rejected.any():
            source.note(f"Left out {counted(rejected.sum(), 'rejected assignment')}.")
    return found


def _unpacked(sheet: Sheet) -> Sheet:
    """Give each field of a form the column that it has in other batches."""
    forms = []
    for row, text in enumerate(sheet.text(_FORM).to_pylist()):
        form = literal_value(text or "[{}]")
        if not (isinstance(form, list) and len(form) == 1 and type(form[0]) is dict):
            problem = (
                f"{text[:60]!r} is not one form's answers; export the batch again."
            )
            raise sheet.error(row, problem, _FORM)
        forms += form
    fields = pd.json_normalize(forms).add_prefix("Answer.").astype(object)
    return sheet.with_columns(fields.where(fields.notna(), None).to_dict("list"))


def _boxes(sheet: Sheet) -> dict[str, list[str]]:
    """Give the questions whose options each have a column of true and false."""
    boxes = defaultdict(list)
    for name in sheet.columns:
        if name.startswith("Answer.") and name.count(".") > 1:
            cells = sheet.text(name)
            if (matches(cells, "(?i)^(true|false)$") == is_filled(cells)).all():
                boxes[name.rpartition(".")[0]].append(name)
    return {
        question: names
        for question, names in boxes.items()
        if len(names) > 1 and question not in sheet.columns
    }


def _ticked(sheet: Sheet, columns: list[str]) -> list[list[str] | None]:
    names = np.array([name.rpartition(".")[2] for name in columns], object)
    ticks = np.column_stack([matches(sheet.text(n), "(?i)^true$") for n in columns])
    return [names[row].tolist() or None for row in ticks]
