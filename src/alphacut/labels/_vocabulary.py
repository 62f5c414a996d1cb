"""What a term means, given the names in the rest of its column."""

import re
from collections import Counter

from alphacut._errors import InputError, listed
from alphacut.labels._terms import AS_NAMES, Term

_OR = re.compile(r",?\sor\s|,", re.IGNORECASE)
_NOT = re.compile(r"not\s+(.+)", re.IGNORECASE | re.DOTALL)
_SPAN = re.compile(r"\.\.+|…|[-–—]|\sto\s", re.IGNORECASE)
_BOUND = re.compile(r"(>=|<=|≥|≤|>|<)\s*(.+)|(.+)\+", re.DOTALL)
_GRADE = re.compile(r"-?\d{1,9}(\.\d+)?")


class Vocabulary:
    """The names that a column uses on their own, or the classes declared for it."""

    def __init__(
        self,
        cell_terms: list[list[Term]],
        declared: list[str] | None,
        groups: dict[str, list[str]],
        ordered: bool,
    ) -> None:
        terms = [term for cell in cell_terms for term in cell if not term.negated]
        self._declared = declared is not None
        self._groups = groups
        self._ordered = ordered
        self._meanings: dict[tuple[str, bool, bool], tuple[bool, tuple[str, ...]]] = {}
        self._has_fractions = any(t.number is not None and not t.as_name for t in terms)
        self._whole_numbers = Counter(term.name for term in set(terms) if term.as_name)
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

    def resolve(self, term: Term, n_terms: int) -> Term:
        """Return the term with the classes that it stands for."""
        if term.as_name:
            term = self._name_or_number(term, n_terms)
        key = term.name, term.literal, n_terms == 1 and not term.negated
        if key not in self._meanings:
            self._meanings[key] = self._meaning(*key)
        excludes, names = self._meanings[key]
        return Term(term.name, term.number, term.negated or excludes, names=names)

    def _meaning(
        self, name: str, literal: bool, stands_alone: bool
    ) -> tuple[bool, tuple[str, ...]]:
        """Return whether a name rules classes out, and the classes."""
        names, excluded = [name], None
        is_class = self._declared and name in self._known
        if not (literal or is_class or name in self._groups):
            if stands_alone and (excluded := self._excluded(name)):
                names = [excluded]
            else:
                names = self._alternatives(name) or self._range(name) or names
        return bool(excluded), tuple(self._expand(names, ()))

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

    def _name_or_number(self, term: Term, n_terms: int) -> Term:
        """Tell `12:30`, a name, from `cat:1`, a class with a number."""
        assert term.as_name
        assert term.number is not None
        if term.number > 1 and term.name not in self._known:
            return Term(term.as_name, negated=term.negated, literal=True)
        looks_like_code = term.name[-1].isdigit() or self._whole_numbers[term.name] > 1
        if term.number <= 1 and (
            term.name in self._known or self._has_fractions or not looks_like_code
        ):
            return term
        kind = "degree" if n_terms > 1 else "confidence"
        raise _two_readings(
            term.as_name,
            f"{term.name!r} with {kind} {term.number:g}",
            "write a number in [0, 1] with a decimal point",
        )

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
        for mark in "/,;":
            if parts := self._all_known(text.split(mark)):
                raise _two_readings(
                    text,
                    f"one of {listed(parts)}",
                    f"name the separator (separator={mark!r}, --separator {mark!r})",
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


def _two_readings(text: str, meaning: str, remedy: str) -> InputError:
    return InputError(
        f"{text!r} may mean {meaning}, or be a class name. For the first, {remedy}; "
        f"for the second, {AS_NAMES}."
    )
