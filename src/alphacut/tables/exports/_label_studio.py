"""Label Studio's exports: a row for each annotation, with a field for each question."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from alphacut._errors import counted
from alphacut._typing import Bools
from alphacut.columns import Text, is_filled, matches, may_name_id, read_dates
from alphacut.tables._class_cells import literal_value
from alphacut.tables._ids import first_rows, varies
from alphacut.tables._options import ReadOptions
from alphacut.tables._roles import CONFIDENCE, find_column, label_kind, label_patterns
from alphacut.tables._sheet import Sheet
from alphacut.tables.exports._layout import (
    Layout,
    item_column,
    only_question,
    unassigned,
    undecorated,
)
from alphacut.tables.formats import GROUND_TRUTH, TASK_ID

MARKS = {"annotator", "annotation_id"}
_OWN = {
    *("id", TASK_ID, GROUND_TRUTH, *MARKS),
    *("created_at", "updated_at", "lead_time", "agreement", "history"),
}
# The key that holds each kind of question's answer.
_KEYS = ("choices", "taxonomy", "rating", "number", "text")
_REGION_KEYS = {"start", "x", "points", "rle", "ranges"}
_NO_CHOICE = re.compile(
    r"(?i)text|image|audio|video|html|url|(.*[ _])?(comment|note|remark)s?|.+\..+"
)
_USUAL_STARS = 5


def layout(sheet: Sheet, options: ReadOptions, shared: list[str]) -> Layout:
    """Find the question, and write out its answers."""
    source = sheet.source
    options = undecorated(options, source, "{}_answer")
    item = item_column(source, options, shared, "id")
    fields = [name for name in source.columns if name not in {*_OWN, item}]
    kinds = {name: kind for name in fields if (kind := _kind(sheet.text(name)))}
    sureness = [n for n in kinds if kinds[n] == "rating" and CONFIDENCE.search(n)]
    is_beside_classes = label_kind(options) in (None, "label") and (
        options.label not in sureness and source.questions != sureness
    )
    if len(sureness) == 1 and is_beside_classes and not options.confidence:
        options = replace(options, confidence=sureness[0])
    if label_kind(options) is None:
        spare = unassigned(source.questions or fields, options, source)
        label = only_question(_questions(sheet, spare, kinds, item), source)
        options = replace(options, label=label)
    for name in filter(None, [*label_patterns(options), options.confidence]):
        if not set(name) & set("*?"):
            sheet, options = _written_out(sheet, find_column(name, source), options)
    questions = [*kinds, *source.questions]
    found = Layout(
        sheet,
        options,
        item,
        "annotator",
        [name for name in source.columns if name in _OWN or name in questions],
        "Label Studio",
        ticks=True,
    )
    if GROUND_TRUTH in sheet.columns:
        found.certain = is_filled(sheet.text(GROUND_TRUTH))
    found.counts = _newest(found)
    return found


def _kind(cells: Text) -> str | None:
    """Give the kind of question whose answers a field holds as JSON, if it does."""
    for text in cells.filter(matches(cells, r"^\[?\{"))[:1].to_pylist():
        value = literal_value(text)
        first = value[0] if isinstance(value, list) else value
        keys = [key for key in _KEYS if isinstance(first, dict) and key in first]
        if isinstance(value, list) and _REGION_KEYS & set(first):
            return "choices" if "choices" in keys else "regions"
        # Alone, an object of another kind is the task's data.
        if keys and (isinstance(value, list) or keys[0] == "choices"):
            return keys[0]
    return None


def _questions(
    sheet: Sheet, fields: list[str], kinds: dict[str, str], item: str
) -> list[str]:
    """Give the fields that may hold the answers; a flat export does not mark them."""
    typed = [name for name in fields if kinds.get(name) in _KEYS[:-1]]
    if sheet.source.questions:
        return typed or fields
    first = first_rows(sheet.text(item))
    answered = is_filled(sheet.text("annotator"))
    possible = [
        name
        for name in fields
        if name not in kinds and _may_be_choices(name, sheet.text(name), answered)
    ]
    # A task's data is the same for all its annotators, and there without any.
    proven = [
        name
        for name in possible
        if varies(sheet.text(name), first) or not answered.all()
    ]
    is_main = (is_filled(sheet.text(n))[answered].mean() > 0.9 for n in typed + proven)
    return typed + (proven if any(is_main) else possible)


def _may_be_choices(name: str, cells: Text, answered: Bools) -> bool:
    filled = is_filled(cells)
    if _NO_CHOICE.fullmatch(name) or may_name_id(name):
        return False
    if not filled.any() or filled[~answered].any():
        return False
    is_data = matches(cells, r"^-?\d*[.,]\d+$|(\S+\s+){6}|/.*\.\w{2,4}$|^\{")
    is_counted = matches(cells, r"^-?\d+$")[filled].all()
    return not (
        is_data[filled].mean() > 0.5
        or (is_counted and pc.count_distinct(cells).as_py() > 11)
    )


def _written_out(
    sheet: Sheet, name: str, options: ReadOptions
) -> tuple[Sheet, ReadOptions]:
    """Put plain answers in place of a question's JSON, and say what they are."""
    kind = _kind(sheet.text(name))
    answers = [
        _answer(sheet, row, name, text, kind)
        for row, text in enumerate(sheet.text(name).to_pylist())
    ]
    is_label = options.label and find_column(options.label, sheet.source) == name
    has_classes = options.classes or options.order
    if kind == "taxonomy":
        answers = _leaves(answers, options)
    elif kind == "rating":
        # Clearing the stars leaves 0.
        answers = [stars or None for stars in answers]
        given = [int(stars) for stars in answers if stars] or [1]
        if is_label and not has_classes:
            grades = range(min(given), max(given) + 1)
            options = replace(options, order=tuple(map(str, grades)))
        elif not (is_label or options.confidence_scale) and max(given) <= _USUAL_STARS:
            options = replace(options, confidence_scale=f"1-{_USUAL_STARS}")
            sheet.source.note(
                f"Read {name!r} as confidence out of {_USUAL_STARS} stars; see "
                "--confidence-scale."
            )
    elif kind == "number" and is_label and not has_classes:
        options = replace(options, label=None, interval=name)
    return sheet.with_columns({name: answers}), options


def _answer(sheet: Sheet, row: int, name: str, text: str | None, kind: Any) -> Any:
    value = literal_value(text) if text and text[0] in "[{" else None
    if not isinstance(value, list | dict) or not value:
        return text
    first, *others = value if isinstance(value, list) else [value]
    is_typed = isinstance(first, dict)
    if others or (is_typed and _REGION_KEYS & set(first)):
        raise sheet.error(
            row,
            "these answers are per region, and a label is for a whole task. Name "
            "another question with --label, or give each region a row of its own.",
            name,
        )
    answer = first.get(kind, text) if is_typed else first
    return answer[0] if kind == "text" and isinstance(answer, list) else answer


def _leaves(answers: list[Any], options: ReadOptions) -> list[list[str] | None]:
    """Turn a taxonomy's paths into classes. One that stops early is all below it."""
    paths = {tuple(map(str, path)) for answer in answers for path in answer or ()}
    inner = {path[:end] for path in paths for end in range(1, len(path))}
    declared = {*options.classes, *options.order, *options.pairs("class_group")}
    ends = sorted(paths - inner)
    n_named = Counter(end[-1] for end in ends)
    names = {e: e[-1] if n_named[e[-1]] == 1 else " > ".join(e) for e in ends}
    below = {
        path: [path[-1]]
        if path[-1] in declared
        else [names[end] for end in ends if end[: len(path)] == path]
        for path in paths
    }
    leaves = []
    for answer in answers:
        said = {tuple(map(str, path)) for path in answer or ()}
        # A parent that is ticked beside its child adds nothing.
        said -= {path[:end] for path in said for end in range(1, len(path))}
        leaves.append(sorted({name for path in said for name in below[path]}) or None)
    return leaves


def _newest(found: Layout) -> Bools:
    """Mark each annotator's newest answer to each task, and the ground truth."""
    sheet = found.sheet
    annotations = pd.DataFrame(
        {
            "item": first_rows(sheet.text(found.item)),
            "rater": first_rows(sheet.text("annotator")),
            "certain": False if found.certain is None else found.certain,
            "time": np.nan,
            "number": sheet.numbers("annotation_id"),
        }
    )
    for name in ("created_at", "updated_at"):
        if name in sheet.columns:
            with sheet.locating():
                times = read_dates(sheet.text(name), sheet.hints.dates, name)
            annotations["time"] = np.where(np.isnan(times), annotations["time"], times)
    by_age = annotations[found.counts].sort_values(
        ["certain", "time", "number"], ascending=False
    )
    newest = by_age.drop_duplicates(["item", "rater"]).index
    if len(newest) < len(by_age):
        count = counted(len(by_age) - len(newest), "annotation")
        sheet.source.note(f"Left out {count} that the same annotator later replaced.")
    return np.isin(np.arange(len(sheet)), newest)
