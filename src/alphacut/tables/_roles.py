"""Which columns hold labels, ids and confidences, as the options name them."""

import fnmatch
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from alphacut._errors import InputError, listed, suggest
from alphacut.columns import find_columns, fold_header, names_id_or_index
from alphacut.tables._options import LABEL_OPTIONS, ReadOptions, flag
from alphacut.tables.formats import Source

_SINGLE, _SEVERAL = (
    [name for name, option in LABEL_OPTIONS.items() if option["metavar"] == metavar]
    for metavar in ("COLUMN", "GLOB")
)
CONFIDENCE = re.compile(
    r"(?i)(confidence|certainty|(?<![a-z])conf(?![a-z])|conf$)"
    r"(\W*\([^)]*\)|\W*%|[ _]?(pct|percent|score|level))?"
)


@dataclass
class LabelColumns:
    """The option that names the labels, and the columns that it matches."""

    kind: str
    names: list[str]
    # By label column.
    confidences: dict[str, str] = field(default_factory=dict)
    unused_confidences: list[str] = field(default_factory=list)
    # The column that holds the < or > of a number.
    qualifier: str | None = None

    @property
    def all_confidences(self) -> list[str]:
        """The columns of confidences, used or not."""
        return [*self.confidences.values(), *self.unused_confidences]

    @property
    def text(self) -> list[str]:
        """The columns whose cells must stay as they are written."""
        return self.names if LABEL_OPTIONS[self.kind]["cells"] is str else []


def label_kind(options: ReadOptions) -> str | None:
    """Give the one option that says what the labels are, if any does."""
    if (options.lower is None) != (options.upper is None):
        raise InputError("--lower and --upper go together; for one column, --interval.")
    kinds = [kind for kind in LABEL_OPTIONS if getattr(options, kind)]
    if len(kinds) > 1:
        raise InputError(
            f"{' and '.join(map(flag, kinds))} each name the labels; give one of them."
        )
    return kinds[0] if kinds else None


def label_patterns(options: ReadOptions) -> list[str]:
    """Give the names and globs of the label columns."""
    names = [getattr(options, kind) for kind in (*_SINGLE, "upper")]
    globs = [glob for kind in _SEVERAL for glob in getattr(options, kind)]
    parts = [part for glob in globs for part in glob.split(",")]
    return [*filter(None, names), *parts, *options.pairs("test")]


def find_column(name: str, source: Source) -> str:
    """Give a column's name as the file spells it."""
    return source.columns[find_columns([str(name)], source.columns, source.name)[0]]


def group_column(options: ReadOptions, source: Source) -> str | None:
    """Give the column of groups, unless there is none or --group is "none"."""
    if not options.group or options.group.lower() == "none":
        return named(source, ["none"]) if options.group else None
    return find_column(options.group, source)


def named(source: Source, names: list[str]) -> str | None:
    """Give the first of these folded names that the table has, as it spells it."""
    columns = {fold_header(name): name for name in source.columns}
    return next((columns[name] for name in names if name in columns), None)


def match_columns(patterns: Iterable[str], source: Source, option: str) -> list[str]:
    """Give the columns that names, globs or comma-separated lists of them match."""
    matched: list[str] = []
    for pattern in patterns:
        found = _matching(pattern, source.columns)
        if not found and "," in pattern:
            found = match_columns(map(str.strip, pattern.split(",")), source, option)
        if not found:
            hint = suggest(pattern, source.columns)
            raise InputError(
                f"{source.name} has no column that matches {flag(option)} {pattern!r}."
                + (hint or f" Its columns are {listed(source.columns, 12)}.")
            )
        matched += found
    return list(dict.fromkeys(matched))


def _matching(pattern: str, columns: list[str]) -> list[str]:
    if pattern in columns:
        return [pattern]
    # Only as a last resort may r_* lose its underscore, and so match "result".
    for spell in (str, _spaced, fold_header):
        glob = spell(pattern)
        if found := [n for n in columns if fnmatch.fnmatchcase(spell(n), glob)]:
            return found
    return []


def _spaced(name: object) -> str:
    return re.sub(r"[\s_]+", " ", str(name).casefold())


def label_columns(
    source: Source, options: ReadOptions, kind: str, taken: Container[str]
) -> LabelColumns:
    """Find the label columns. A glob passes over ids, and those `taken` otherwise."""
    if kind not in _SEVERAL:
        names = [find_column(name, source) for name in label_patterns(options)]
        columns = LabelColumns(kind, names)
    else:
        matched = match_columns(getattr(options, kind), source, kind)
        stated = label_patterns(options)
        spare = [
            name
            for name in matched
            if name not in taken and (name in stated or not names_id_or_index(name))
        ]
        columns = LabelColumns(kind, spare)
    if kind in ("label", "raters"):
        _pair_confidences(columns, source, options)
    if not columns.names:
        raise InputError(f"{flag(kind)} matches only columns that have another use.")
    return columns


def _pair_confidences(
    columns: LabelColumns, source: Source, options: ReadOptions
) -> None:
    stated = []
    if options.confidence:
        stated = match_columns([options.confidence], source, "confidence")
    by_key = {fold_header(name): name for name in source.columns}
    stems = {
        name: fold_header(CONFIDENCE.sub("", name).strip(" _-.:()"))
        for name in source.columns
        if CONFIDENCE.search(name) and columns.names != [name]
    }
    matched = set(columns.names)
    columns.names = [n for n in columns.names if n not in stems and n not in stated]
    for name, stem in stems.items():
        # Beside rater_1, the confidence may be confidence_1.
        numbered = [
            rater
            for rater in columns.names
            if stem.isdigit() and re.search(rf"(?<!\d){stem}$", rater)
        ]
        owner = by_key.get(stem, numbered[0] if len(numbered) == 1 else None)
        if owner in columns.names and owner not in columns.confidences:
            columns.confidences[owner] = name
        elif name in matched or (columns.kind == "raters" and (owner or not stem)):
            columns.unused_confidences.append(name)
    if stated and set(stated) != set(columns.confidences.values()):
        if len(stated) != len(columns.names):
            raise InputError(
                f"--confidence matches {listed(stated)}; it needs one column for each "
                f"of {listed(columns.names)}."
            )
        columns.confidences = dict(zip(columns.names, stated, strict=True))
