"""Class labels as files hold them: variant spellings, NA, lists, and 1.0 for 1."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._limits import MAX_CLASSES
from alphacut._typing import Array, Ints
from alphacut.io._options import ReadOptions
from alphacut.labels._names import first_row
from alphacut.preprocessing._cells import (
    NA_WORDS,
    Text,
    cell_text,
    coded,
    fold,
    is_slip,
    matches,
    variant_spellings,
    whole_number,
)

# These may be a class: not applicable, the null allele, a negative result.
_MAYBE_MISSING = {"na", "n/a", "n.a.", "n.a", "null", "nat", "-", "--", "–", "—", "."}
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!)")
_MANGLED_RANGE = (
    r"^\d{4}-\d\d-\d\d( 00:00:00)?$|^\d\d?[-.] ?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|"
    r"Oct|Nov|Dec)$"
)
_DEGREE = re.compile(r"\s*[\d.,]+(?:[eE]-\d+)?\s*%?")
_JOINTS = re.compile(
    r"(?i)(^not\s+|,?\s+or\s+|\s*(?:\.\.|[<>]=?|[≤≥,;/–-]|\sto\s)\s*|\+$|\?$)"
)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]\d+)?")
_OTHER_COLUMN = "Choose another column, read numbers with --interval"
Cell = str | tuple[str, ...] | None


@dataclass
class ClassCells:
    """Tidies the cells of class labels for the notation, one distinct cell at a time."""

    options: ReadOptions
    note: Callable[[str], None]
    # Whether the file's columns of numbers use a word for a missing value.
    uses_as_blank: Callable[[str], bool]
    classes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.classes = self.classes or list(self.options.classes or self.options.order)
        self._groups = self.options.pairs("class_group")
        members = [name for names in self._groups.values() for name in names]
        self._counts: Counter[str] = Counter()
        self._declared = {*self.classes, *self._groups, *members}

    @property
    def notation(self) -> dict[str, Any]:
        """The arguments with which `FuzzyLabels.parse` reads the tidied cells."""
        return {
            "classes": self.classes or None,
            "groups": self._groups,
            "ordered": bool(self.options.order),
            "literal": self.options.literal,
            "separator": self.options.separator,
        }

    def tidy(self, cells: Text, optional: bool = False, ticks: bool = False) -> Array:
        """Give a cell or None for each row.

        In `optional` cells, such as a rater's, NA is no answer. `ticks` are choices
        made in a tool, whose names are never notation.
        """
        distinct, codes = coded(cells)
        _check_name_count(distinct)
        if not self.classes:
            _refuse_non_classes(distinct, codes, self.options.literal)
        texts = distinct.to_pylist()
        signed = any(text.startswith("+") for text in texts)
        values: list[Cell] = []
        for text in texts:
            try:
                blank = self._is_blank(text, optional, signed)
                values.append(None if blank else self._unpack(text, ticks))
            except InputError as error:
                raise RowError(first_row(codes, len(values)), str(error)) from None
        values = self._respell(values, codes)
        return np.fromiter([*values, None], object, len(values) + 1)[codes]

    def explain(self, classes: Iterable[Any]) -> None:
        """Note the names that were read as sets, and classes that may be typing slips."""
        classes, counts = set(classes), self._counts
        sets = sorted(n for n in counts.keys() - classes - self._declared if " " in n)
        if sets:
            self.note(f"Read {listed(sets)} as sets; --literal takes them as names.")
        common = [name for name in classes if counts[name] >= 10]
        rare = sorted(n for n in classes - self._declared if 0 < counts[n] <= 2)
        for name in rare[:20]:
            if not any(map(str.isdigit, name)) and (near := suggest(name, common)):
                self.note(f"The class {name!r} occurs only once or twice.{near}")

    def _is_blank(self, text: str, optional: bool, signed: bool) -> bool:
        word = fold(text) if len(text) < 100 else text
        if any(word == fold(missing) for missing in self.options.missing):
            return True
        word = text.lower()
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise InputError(
                f"{text!r} is a spreadsheet's error. Correct it, or use --missing {text!r}."
            )
        if word not in NA_WORDS and word not in _MAYBE_MISSING:
            return False
        names = {name.lower() for name in (*self._declared, *self.options.not_missing)}
        if word in names or self.options.literal or (signed and text[0] in "-–"):
            return False
        # Nat and Nan are names, unlike NaT and NaN.
        if text in ("Nat", "nat", "Nan"):
            return False
        if word in _MAYBE_MISSING and text != "NaT":
            if not (optional or self.classes or self.uses_as_blank(word)):
                raise InputError(
                    f"{text!r} may mean no label, or be a class. For the first use "
                    f"--missing {text}, and for the second --not-missing {text}."
                )
            self.note(f"Read the label {text!r} as missing; see --not-missing.")
        return True

    def _unpack(self, text: str, ticks: bool) -> Cell:
        """Read the lists and mappings that JSON and Python write into a cell."""
        if text in self._declared or self.options.literal:
            return text
        value = (
            literal_value(text) if text[0] + text[-1] in ("[]", "{}", "()") else None
        )
        if text == "set()":
            return None
        if isinstance(value, dict) and "choices" not in value:
            return (
                "|".join(f"{name}:{degree}" for name, degree in value.items()) or None
            )
        value = value["choices"] if isinstance(value, dict) else value
        if isinstance(value, list | tuple | set):
            if any(isinstance(name, list | tuple | dict) for name in value):
                raise InputError(
                    f"{text[:60]!r} is nested; give a flat list of classes."
                )
            names = ((cell_text(name) or "").strip() for name in value)
            return tuple(sorted(filter(None, names))) or None
        if "\n" in text:
            raise InputError(
                f"{text[:60]!r} holds a line break; put the label on one line."
            )
        return (text,) if ticks else text

    def _respell(self, values: list[Cell], codes: Ints) -> list[Cell]:
        rows = np.bincount(codes + 1, minlength=len(values) + 1)[1:].tolist()
        counts: Counter[str] = Counter()
        first: dict[str, int] = {}
        for code, value in enumerate(values):
            for name in self._split(value)[1::2]:
                counts[name] += rows[code]
                first.setdefault(name, code)
        usual = self._usual_spellings(
            counts, lambda name: first_row(codes, first[name])
        )
        known = {fold(name): name for name in {*usual.values(), *self._declared}}
        if not self.options.literal and self.options.case != "keep":
            exact = set(usual.values())
            for name in counts.keys() - self._declared:
                usual[name] = _respell_parts(usual[name], known, exact)
        for name, count in counts.items():
            self._counts[usual[name]] += count
        changed = {name: new for name, new in usual.items() if name != new}
        if not changed:
            return values
        if shown := {n: new for n, new in changed.items() if whole_number(n) != new}:
            pairs = [f"{name!r} as {new!r}" for name, new in shown.items()]
            self.note(f"Read {', '.join(pairs[:8])}{' and more' * (len(pairs) > 8)}.")
        return [self._joined(value, changed) for value in values]

    def _usual_spellings(
        self, counts: Counter[str], row_of: Callable[[str], int]
    ) -> dict[str, str]:
        usual = {name: name for name in counts}
        keep = self.options.case == "keep"
        declared = Counter(map(fold, self._declared))
        wanted = {fold(n): n for n in self._declared if declared[fold(n)] == 1}
        for commonest, *others in variant_spellings(counts):
            for name in [] if fold(commonest) in declared else others:
                if whole_number(name) == whole_number(commonest):
                    usual[name] = usual[commonest] = whole_number(name)
                elif keep:
                    continue
                elif self.options.case or is_slip(name, commonest, counts):
                    usual[name] = commonest
                else:
                    raise RowError(
                        row_of(name),
                        f"{listed([commonest, *others])} differ only in case or form, and "
                        "none is rare. Use --case merge to make them one class, or "
                        "--case keep to keep them apart.",
                    )
        for name in counts.keys() - self._declared:
            new = wanted.get(fold(name), usual[name])
            usual[name] = new if not keep or whole_number(name) == new else usual[name]
        return usual

    def _split(self, value: Cell) -> list[str]:
        """Split a cell so that the odd parts are its names."""
        if value is None or isinstance(value, tuple):
            return [part for name in value or () for part in ("", name)]
        if self.options.literal or value in self._declared:
            return ["", value]
        if self.options.separator:
            value = value.replace(self.options.separator, "|")
        parts = [""]
        for term in value.split("|"):
            before, name, after = _split_term(term)
            parts[-1] += before
            parts += [name, after + "|"]
        parts[-1] = parts[-1][:-1]
        return parts

    def _joined(self, value: Cell, changed: dict[str, str]) -> Cell:
        parts = self._split(value)
        parts[1::2] = [changed.get(name, name) for name in parts[1::2]]
        if isinstance(value, tuple):
            return tuple(parts[1::2])
        return value and "".join(parts)


def _split_term(term: str) -> tuple[str, str, str]:
    """Give what stands before a term's name, the name, and what follows it."""
    name = term.strip().removeprefix("!").strip()
    stem, colon, number = name.rpartition(":")
    if colon and _DEGREE.fullmatch(number):
        name = stem.strip()
    before, _, after = term.partition(name) if name else (term, "", "")
    return before, name, after


def _respell_parts(name: str, known: dict[str, str], exact: set[str]) -> str:
    """Make `Cat or Dog` and `>=Mild` spell their classes as the column does."""
    parts = _JOINTS.split(name) if len(name) < 200 else [name]
    if len(parts) == 1 or not all(fold(part) in known for part in parts[::2] if part):
        return name
    parts[::2] = [
        part if part in exact else known.get(fold(part), part) for part in parts[::2]
    ]
    return "".join(parts)


def literal_value(text: str) -> Any:
    """Read a list or mapping as JSON or Python writes it; other text gives None."""
    # NumPy prints its arrays without commas, which Python would read as one string.
    for parse in (json.loads, lambda t: ast.literal_eval(re.sub(r"'\s+'", "', '", t))):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _check_name_count(distinct: Text) -> None:
    if len(distinct) > MAX_CLASSES or distinct.nbytes > MAX_CLASSES:
        terms = pc.list_flatten(pc.split_pattern_regex(distinct, r"[|;]|, "))
        names = pc.replace_substring_regex(terms, r":\s*(1|[01]?[.,]\d\S*)$", "")
        if pc.count_distinct(names).as_py() > 4 * MAX_CLASSES:
            raise InputError(
                f"The labels have {len(distinct):,} different values, like ids or "
                f"measurements; the limit is {MAX_CLASSES:,} classes. {_OTHER_COLUMN}."
            )


def _refuse_non_classes(distinct: Text, codes: Ints, literal: bool) -> None:
    """Refuse ids, measurements and dates, before anything of their size is built."""
    bare = ~matches(distinct, r"[|!\[{]|:\s*[01]?[.,]\d")
    n_names, n_rows = int(bare.sum()), int((codes >= 0).sum())
    numeric = matches(distinct, f"^{_NUMBER.pattern}$")
    mostly_numbers = numeric.sum() > 0.8 * len(distinct)
    if (n_names >= 20 and n_names > 0.9 * n_rows) or (
        mostly_numbers and n_names > 200 and n_names > 0.1 * n_rows
    ):
        raise InputError(
            f"The labels have {n_names:,} different values in {n_rows:,} rows, like ids "
            f"or measurements. {_OTHER_COLUMN}, or list the classes with --classes."
        )
    if literal:
        return
    fraction = numeric & matches(distinct, r"[.,]\d*[1-9]|[eE]-")
    if mostly_numbers and fraction.any():
        code = int(fraction.argmax())
        raise RowError(
            first_row(codes, code),
            f"{distinct[code].as_py()} looks like a measurement or a probability, not a "
            "class. Read a measurement with --interval, the probability of the second "
            "of two classes with --degrees, and such class names with --literal.",
        )
    dates = matches(distinct, _MANGLED_RANGE)
    if dates.any() and numeric.any():
        code = int(dates.argmax())
        raise RowError(
            first_row(codes, code),
            f"{distinct[code].as_py()!r} is a date among grades. Spreadsheets turn 2-3 "
            "into one; type 2..3 instead.",
        )
