"""Prodigy's JSON Lines: a record for each annotator on each task."""

from dataclasses import replace

from alphacut._errors import counted
from alphacut.columns import matches
from alphacut.tables._options import ReadOptions
from alphacut.tables._roles import label_kind, named
from alphacut.tables._sheet import Sheet
from alphacut.tables.exports._layout import (
    Layout,
    item_column,
    only_question,
    undecorated,
)

MARKS = {"_input_hash", "answer"}
_OWN = {"answer", "accept", "label", "options", "config", "spans", "tokens", "score"}


def layout(sheet: Sheet, options: ReadOptions, shared: list[str]) -> Layout:
    """Find the answers: the options that were chosen, or a verdict on one label."""
    options = undecorated(options, sheet.source, "{}")
    if label_kind(options) is None:
        question = named(sheet.source, ["accept", "label"])
        options = replace(options, label=question or only_question([], sheet.source))
    accepted, rejected = (
        matches(sheet.text("answer"), f"(?i)^{word}$") for word in ("accept", "reject")
    )
    is_vote, ticks = accepted, True
    if options.label in ("label", "answer"):
        is_vote = accepted | rejected
    if options.label == "label":
        names = sheet.text("label").to_pylist()
        # The opposite of a lone label is a class, and of one among several a set.
        ticks = len(set(names) - {None}) == 1
        denial = "not " if ticks else "!"
        said = [
            n and denial * no + n
            for n, no in zip(names, rejected.tolist(), strict=True)
        ]
        sheet = sheet.with_columns({"label": said})
    source = sheet.source
    found = Layout(
        sheet,
        options,
        item_column(source, options, shared, "_input_hash"),
        next((n for n in ("_annotator_id", "_session_id") if n in sheet.columns), None),
        [n for n in source.columns if n[0] == "_" or n.partition(".")[0] in _OWN],
        "Prodigy",
        ticks,
    )
    found.counts &= is_vote
    if not is_vote.all():
        count = counted((~is_vote).sum(), "task")
        source.note(f"Left out {count} that the annotator ignored or rejected.")
    return found
