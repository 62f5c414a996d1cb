"""The table of kinds. A new one is a file, and a line here."""

from typing import Any

from alphacut._errors import InputError
from alphacut.kinds._classes import Classes
from alphacut.kinds._intervals import Ranges
from alphacut.kinds._kind import Kind
from alphacut.kinds._rankings import Orders
from alphacut.kinds._ratings import Votes

KINDS: list[Kind] = [Classes(), Votes(), Ranges(), Orders()]


def kind_of(labels: object) -> Kind:
    """Give the kind of some labels."""
    for kind in KINDS:
        if isinstance(labels, kind.label_type):
            return kind
    known = ", ".join(kind.label_type.__name__ for kind in KINDS)
    raise InputError(f"labels is a {type(labels).__name__}; pass one of {known}.")


def kind_named_by(option: str) -> Kind:
    """Give the kind whose columns an option names."""
    return next(kind for kind in KINDS if option in kind.readers)


def kind_learned_by(model: Any) -> Kind:
    """Give the first kind that a learner serves."""
    modules = [base.__module__ for base in type(model).__mro__]
    return next(
        kind
        for kind in KINDS
        if any(name.startswith(f"alphacut.{kind.learners}.") for name in modules)
    )
