"""Tables with one answer a row: ratings files and annotation tools' exports."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from alphacut._errors import InputError, listed
from alphacut._typing import Ints
from alphacut.io._ids import id_keys, positions_in
from alphacut.io._label_studio import TASK_ID
from alphacut.io._options import ReadOptions
from alphacut.io._roles import find_column
from alphacut.io._sheet import Sheet
from alphacut.io._source import Source, counted
from alphacut.preprocessing._cells import Text, fold_header, is_filled, matches
from alphacut.preprocessing._dates import read_dates
from alphacut.preprocessing._screening import may_name_id, names_id

RATER_NAMES = [
    stem + end
    for stem in ("rater", "annotator", "worker", "labeler", "labeller", "coder")
    for end in ("", "id", "name")
]
_LABEL_NAMES = ["label", "answer", "rating", "grade", "class"]
HEADER_NAMES = ["rater", "label", "annotator", "HITId"]
_LABEL_STUDIO = {
    *("id", TASK_ID, "annotator", "annotation_id"),
    *("created_at", "updated_at", "lead_time", "agreement"),
}


@dataclass
class Layout:
    """Where a long table keeps its items, raters and answers."""

    tool: str | None
    item: str
    rater: str
    label: str
    confidence: str | None = None
    bookkeeping: list[str] = field(default_factory=list)


def export_tool(source: Source) -> str | None:
    """Name the annotation tool that wrote a table, if one did."""
    names = set(source.columns)
    if {"HITId", "WorkerId"} <= names:
        return "Mechanical Turk"
    return "Label Studio" if {"annotator", "annotation_id"} <= names else None


def named(source: Source, names: list[str]) -> str | None:
    """Give the first of these folded names that the table has, as it spells it."""
    columns = {fold_header(name): name for name in source.columns}
    return next((columns[name] for name in names if name in columns), None)


def is_long(source: Source) -> bool:
    """Tell whether a table says who gave each of its labels."""
    return bool(export_tool(source) or named(source, RATER_NAMES))


def find_layout(sheet: Sheet, options: ReadOptions, shared: list[str]) -> Layout:
    """Find the columns. `shared` are those of a feature table, if there is one."""
    source, tool = sheet.source, export_tool(sheet.source)
    columns = source.columns
    if tool == "Mechanical Turk":
        answers = [name for name in columns if name.startswith("Answer.")]
        inputs = [name for name in columns if name.startswith("Input.")]
        item = _item(source, options, shared, "HITId")
        label = options.label and _decorated(options.label, "Answer.{}", source)
        label = label or _only(answers, source)
        bookkeeping = [name for name in columns if name not in inputs]
        layout = Layout(tool, item, "WorkerId", label, None, bookkeeping)
    elif tool:
        item = _item(source, options, shared, "id")
        if options.label:
            label = _decorated(options.label, "{}_answer", source)
            questions = [label, *source.questions]
        else:
            questions = source.questions or _questions(sheet, item)
            label = _only(questions, source)
        bookkeeping = [n for n in columns if n in _LABEL_STUDIO or n in questions]
        layout = Layout(tool, item, "annotator", label, None, bookkeeping)
    else:
        rater = named(source, RATER_NAMES) or find_column("rater", source)
        label = find_column(
            options.label or named(source, _LABEL_NAMES) or "label", source
        )
        spare = [name for name in columns if name not in (rater, label)]
        item = find_column(options.id or shared_id(spare, shared, source), source)
        layout = Layout(None, item, rater, label, named(source, ["confidence", "conf"]))
    if tool:
        source.note(
            f"Read {source.name} as {tool}'s export, with answers in {label!r}."
        )
    if options.confidence:
        layout.confidence = _decorated(options.confidence, "Answer.{}", source)
    return layout


def shared_id(columns: list[str], others: list[str], source: Source) -> str:
    """Give the one column named like an id, in both tables if there are two."""
    keys = set(map(fold_header, others or columns))
    ids = [n for n in columns if fold_header(n) in keys and not n.startswith("Unnamed")]
    for is_id in (lambda name: name.lower() == "id", names_id, may_name_id):
        if len(found := list(filter(is_id, ids))) == 1:
            return found[0]
    raise InputError(
        f"Name the column that identifies the items of {source.name}, with --id. Its "
        f"columns are {listed(source.columns, 12)}."
    )


def _item(source: Source, options: ReadOptions, shared: list[str], own: str) -> str:
    if options.id or not shared or fold_header(own) in map(fold_header, shared):
        return find_column(options.id or own, source)
    return shared_id(source.columns, shared, source)


def _decorated(name: str, form: str, source: Source) -> str:
    return named(source, [fold_header(form.format(name))]) or find_column(name, source)


def _only(questions: list[str], source: Source) -> str:
    if len(questions) != 1:
        among = f" It has {listed(questions)}." if questions else ""
        raise InputError(
            f"Name the question of {source.name} that holds the labels, with --label."
            + (among or f" Its columns are {listed(source.columns, 12)}.")
        )
    return questions[0]


def _questions(sheet: Sheet, item: str) -> list[str]:
    """Tell a flat Label Studio export's answers from its tasks' data."""
    first = first_rows(sheet.text(item))
    unanswered = ~is_filled(sheet.text("annotator"))
    fields = {
        n: sheet.text(n) for n in sheet.columns if n not in {*_LABEL_STUDIO, item}
    }
    proven = [
        name
        for name, cells in fields.items()
        if varies(cells, first)
        or matches(cells, r'^\{"choices"').any()
        or (unanswered.any() and np.array_equal(is_filled(cells), ~unanswered))
    ]
    # With one annotator a task, only its few values mark a question.
    return proven or [
        name
        for name, cells in fields.items()
        if 2 * pc.count_distinct(cells).as_py() <= len(cells)
        and not matches(cells, r"^-?\d*\.\d").any()
    ]


def first_rows(items: Text) -> Ints:
    """Give, for each row, the first row of the same item."""
    keys = id_keys(items).fill_null("")
    return positions_in(keys, keys)


def varies(cells: Text, first: Ints) -> bool:
    """Tell whether some item has two different values."""
    cells = cells.fill_null("")
    return not pc.all(pc.equal(cells, cells.take(first))).as_py()


def vote_rows(sheet: Sheet, layout: Layout) -> Ints:
    """Give the rows that count: filled in, not rejected and not replaced."""
    answered = is_filled(sheet.text(layout.label))
    if layout.tool == "Mechanical Turk" and "AssignmentStatus" in sheet.columns:
        rejected = matches(sheet.text("AssignmentStatus"), "(?i)^rejected$")
        if rejected.any():
            count = counted(int(rejected.sum()), "rejected assignment")
            sheet.source.note(f"Left out {count}.")
        return np.flatnonzero(answered & ~rejected)
    if layout.tool != "Label Studio":
        return np.flatnonzero(answered)
    annotations = pd.DataFrame(
        {
            "item": first_rows(sheet.text(layout.item)),
            "rater": first_rows(sheet.text(layout.rater)),
            "time": np.nan,
            "number": sheet.numbers("annotation_id"),
        }
    )
    for name in ("created_at", "updated_at"):
        if name in sheet.columns:
            with sheet.locating():
                times = read_dates(sheet.text(name), sheet.hints.dates, name)
            annotations["time"] = np.where(np.isnan(times), annotations["time"], times)
    by_age = annotations[answered].sort_values(["time", "number"], ascending=False)
    newest = by_age.drop_duplicates(["item", "rater"]).index.to_numpy()
    if len(newest) < len(by_age):
        count = counted(len(by_age) - len(newest), "annotation")
        sheet.source.note(f"Left out {count} that the same annotator later replaced.")
    return np.sort(newest)
