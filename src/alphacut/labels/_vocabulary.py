"""What a term means, given the names in the rest of its column."""

import re
from collections import Counter
from typing import NamedTuple

from alphacut._errors import InputError, listed
from alphacut.labels._terms import AS_NAMES, Term

_OR = re.compile(r",?\sor\s|,", re.IGNORECASE)
_NOT = re.compile(r"not\s+(.+)", re.IGNORECASE | re.DOTALL)
_SPAN = re.compile(r"\.\.+|…|[-–—]|\sto\s", re.IGNORECASE)
_BOUND = re.compile(r"(>=|<=|≥|≤|>|<)\s*(.+)|(.+)\+", re.DOTALL)
_SHARE = r"(?:[01]?[.,]\d+|[01]|\d+(?:\.\d+)? ?%)"
_INNER_NUMBER = re.compile(rf": ?{_SHARE}( ?[,;/]| )")
_OTHER_NUMBER = re.compile(
    rf"(.*[^ <>=]) ?(?:= ?{_SHARE}|\((?![01]\)){_SHARE}\)|: ?(?i:nan))"
)
_GRADE = re.compile(r"-?\d{1,9}(\.\d+)?")


class Meaning(NamedTuple):
    """The classes that a term allows, or rules out, and whether it has a number."""

    names: list[str]
    excludes: bool
    numbered: bool


class Vocabulary:
    """The names that a column uses on their own, or the classes declared for it."""

    def __init__(
        self,
        terms: list[Term],
        declared: list[str] | None,
        groups: dict[str, list[str]],
        ordered: bool,
    ) -> None:
        terms = [term for term in terms if not term.negated]
        self._declared = declared is not None
        self._groups = groups
        self._ordered = ordered
        self._has_fractions = any(t.numbered and not t.as_name for t in terms)
        self._whole_numbers = Counter(
            {t.as_name: t.name for t in terms if t.as_name}.values()
        )
        seen = {term.name for term in terms if not term.as_name}
        seen.update(name for names in groups.values() for name in names)
        self._known = {*(seen if declared is None else declared), *groups}
        self._grades = declared or []
        if ordered and declared is None:
            ends = {
                end
                for name in seen
                for end in re.findall(r"(?<![\d.])\d+(?!\.?\d)", name)
            }
            numbers = {name for name in seen if _GRADE.fullmatch(name)}
            numbers |= {
                e for e in ends if f"-{e}" not in numbers and _GRADE.fullmatch(e)
            }
            self._grades = sorted(numbers, key=float)
            self._known |= numbers

    def resolve(self, term: Term) -> Meaning:
        """Return what a term stands for."""
        name, excluded = term.name, None
        if term.as_name and self._is_name(term, term.as_name):
            return Meaning(self._expand([term.as_name], ()), term.negated, False)
        names = [name]
        is_class = self._declared and name in self._known
        if not (term.literal or is_class or name in self._groups):
            self._refuse_stray_numbers(term)
            if term.alone and not term.negated and (excluded := self._excluded(name)):
                names = [excluded]
            else:
                names = self._alternatives(name) or self._range(name) or names
        excludes = term.negated or bool(excluded)
        return Meaning(self._expand(names, ()), excludes, term.numbered)

    def _expand(self, names: list[str], within: tuple[str, ...]) -> list[str]:
        classes = []
        for name in names:
            if name in within or self._groups.get(name) == []:
                raise InputError(f"the group {name!r} is empty or holds itself.")
            if name in self._groups:
                classes += self._expand(self._groups[name], (*within, name))
            else:
                classes.append(name)
        return list(dict.fromkeys(classes))

    def _is_name(self, term: Term, text: str) -> bool:
        """Tell `12:30`, a name, from `cat:1`, a class with a number."""
        number = float(text.rpartition(":")[2])
        if number > 1 and term.name not in self._known:
            return True
        looks_like_code = term.name[-1].isdigit() or self._whole_numbers[term.name] > 1
        if number <= 1 and (
            term.name in self._known or self._has_fractions or not looks_like_code
        ):
            return False
        kind = "confidence" if term.alone else "degree"
        raise _two_readings(
            text,
            f"{term.name!r} with {kind} {number:g}",
            "write a number in [0, 1] with a decimal point",
        )

    def _refuse_stray_numbers(self, term: Term) -> None:
        """Refuse `cat:0.7,dog:0.3` and `cat=0.7`, which would make a class a row."""
        if term.numbered and (inner := _INNER_NUMBER.search(term.name)):
            remedy = _name_separator(inner[1].strip() or " ")
            raise _two_readings(term.name, "several classes with numbers", remedy)
        match = _OTHER_NUMBER.fullmatch(term.name)
        if match and (match[1] in self._known or not term.alone):
            remedy = f"write it as in '{match[1]}:0.5'"
            raise _two_readings(term.name, f"{match[1]!r} with a number", remedy)

    def _excluded(self, text: str) -> str | None:
        """Return the class that `not fox` rules out; `not spam` is a class itself."""
        match = _NOT.fullmatch(text)
        if not match or match[1] not in self._known:
            return None
        name = match[1]
        if self._declared:
            return name
        others = [
            other
            for other in self._known - {name}
            if not _NOT.fullmatch(other) and not self._joined(other)
        ]
        # "very sure" beside "sure" and "not sure" shows a scale of answers.
        if not others or any(name in other.split() for other in others):
            return None
        if len(others) == 1:
            raise _two_readings(text, f"anything but {name!r}", f"write '!{name}'")
        return name

    def _joined(self, text: str) -> list[str] | None:
        if not re.search(r"\sor\s", text, re.IGNORECASE):
            return None
        return self._all_known(_OR.split(text))

    def _all_known(self, parts: list[str]) -> list[str] | None:
        parts = [part.strip() for part in parts]
        return parts if len(parts) > 1 and self._known.issuperset(parts) else None

    def _alternatives(self, text: str) -> list[str] | None:
        if parts := self._joined(text):
            return parts
        for mark in "/,;\uff5c\uff0c\uff1b\u3001":
            if parts := self._all_known(text.split(mark)):
                raise _two_readings(
                    text, f"one of {listed(parts)}", _name_separator(mark)
                )
        if text.endswith("?") and (name := text.rstrip("? ")) in self._known:
            raise _two_readings(text, f"an unsure {name!r}", f"write '{name}:0.5'")
        return None

    def _range(self, text: str) -> list[str] | None:
        """Return the adjacent grades of `mild..moderate`, `2-3` or `>=moderate`."""
        spans = (
            self._all_known([text[: mark.start()], text[mark.end() :]])
            for mark in _SPAN.finditer(text[:200])
        )
        ends = next(filter(None, spans), None)
        sign = ""
        bound = _BOUND.fullmatch(text)
        if (
            not ends
            and bound
            and (grade := (bound[2] or bound[3]).strip()) in self._known
        ):
            ends, sign = [grade], bound[1] or ">="
        if not ends:
            return None
        if not self._ordered:
            # Without an order, "hip-hop", "A+" and "<5" are ordinary names.
            if (
                ".." in text
                or sign in ("≥", "≤")
                or text[:2] in (">=", "<=")
                or (not sign and all(_GRADE.fullmatch(end) for end in ends))
            ):
                raise _two_readings(
                    text,
                    "a range of grades",
                    "give their order (ordered=True, --order)",
                )
            return None
        if not set(ends) <= set(self._grades):
            return None
        positions = [self._grades.index(end) for end in ends]
        low, high = min(positions), max(positions)
        grades = {
            "": self._grades[low : high + 1],
            ">": self._grades[low + 1 :],
            "<": self._grades[:low],
            ">=": self._grades[low:],
            "<=": self._grades[: low + 1],
        }[sign.replace("≥", ">=").replace("≤", "<=")]
        if not grades:
            raise InputError(f"{text!r} leaves no possible grade; correct the bound.")
        return grades


def _name_separator(mark: str) -> str:
    return f"name the separator (separator={mark!r}, --separator {mark!r})"


def _two_readings(text: str, meaning: str, remedy: str) -> InputError:
    return InputError(
        f"{text!r} may mean {meaning}, or be a class name. For the first, {remedy}; "
        f"for the second, {AS_NAMES}."
    )
