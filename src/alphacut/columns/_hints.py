"""What is known about a frame's columns, carried by the frame itself."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from alphacut._errors import InputError, suggest
from alphacut._frames import as_pandas


@dataclass(frozen=True)
class Hints:
    """How to read a frame's columns.

    Estimators take no reading options, so these ride in `DataFrame.attrs`, which
    follows a frame into folds. They are one string there, since pandas copies the
    attributes at every step and writes them into Parquet files.
    """

    id: str | None = None
    keep: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    not_missing: list[str] = field(default_factory=list)
    decimal: str | None = None
    dates: str | None = None
    # The mark that the table's other columns prove, which settles only doubtful cells.
    usual_decimal: str | None = None
    spellings: dict[str, dict[str, Any]] = field(default_factory=dict)
    delimiter: str = ""
    # For a part of a table: the marks and date orders that its other rows prove, by
    # column, and under "" for no one column.
    proven: dict[str, list[str]] = field(default_factory=dict)
    is_part: bool = False
    text: list[str] = field(default_factory=list)
    image: list[str] = field(default_factory=list)
    # What annotators were shown. Free text among these is a feature, unasked.
    task_data: list[str] = field(default_factory=list)
    encoders: list[str] = field(default_factory=list)
    # Where the paths of images start.
    folder: str = ""
    cache: bool = True

    @property
    def shown(self) -> list[str]:
        """The columns that a person can look at: images, then text."""
        return [*self.image, *self.text]

    def missing_in(self, column: str) -> list[str]:
        """Give the words that mean no value in a column; `age=99` is for one alone."""
        return [word.removeprefix(f"{column}=") for word in self.missing]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Hints":
        """Return the hints that a frame carries."""
        return cls(**json.loads(frame.attrs.get("alphacut", "{}")))

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a shallow copy of the frame that carries these hints."""
        frame = frame.copy(deep=False)
        frame.attrs = {**frame.attrs, "alphacut": json.dumps(vars(self))}
        return frame


def keep_columns(frame: pd.DataFrame, names: str | Iterable[str]) -> pd.DataFrame:
    """Mark columns as features although they look like counters, ids or free text.

    Parameters
    ----------
    frame : DataFrame
        The features.
    names : str or iterable of str
        Columns to keep.

    Returns
    -------
    DataFrame
        The same data, marked. The mark survives row selection, and so cross-validation.

    Examples
    --------
    >>> import pandas as pd
    >>> from alphacut.preprocessing import TableEncoder
    >>> frame = pd.DataFrame({"index": [3, 1, 2], "size": [0.5, 0.1, 0.3]})
    >>> TableEncoder().fit(frame).columns_
    ['size']
    >>> TableEncoder().fit(keep_columns(frame, "index")).columns_
    ['index', 'size']
    """
    frame = as_pandas(frame)
    hints = Hints.of(frame)
    return replace(hints, keep=hints.keep + _columns_of(frame, names)).attach(frame)


def mark_items(
    frame: pd.DataFrame,
    *,
    text: str | Iterable[str] = (),
    image: str | Iterable[str] = (),
    encoder: str | Iterable[str] = (),
    folder: str | os.PathLike[str] = "",
    cache: bool = True,
) -> pd.DataFrame:
    """Mark columns as text or as the paths of images, for any of alphacut's learners.

    Parameters
    ----------
    frame : DataFrame
        The features.
    text, image : str or iterable of str, optional
        Names of columns.
    encoder : str or iterable of str, optional
        A Hugging Face name or a folder; at most one for text and one for images.
    folder : path, optional
        Where the paths start; by default the working folder.
    cache : bool, default=True
        Whether to keep embeddings in the user's cache folder.

    Returns
    -------
    DataFrame
        The same data, marked. The mark survives row selection, and so cross-validation.

    Examples
    --------
    >>> from alphacut.preprocessing import TableEncoder
    >>> frame = pd.DataFrame({"review": ["good food", "bad food"], "price": [9, 7]})
    >>> TableEncoder().fit(mark_items(frame, text="review")).spellings_["review"].kind
    'text'
    """
    frame = as_pandas(frame)
    return replace(
        Hints.of(frame),
        text=_columns_of(frame, text),
        image=_columns_of(frame, image),
        encoders=list(map(str, _listed(encoder))),
        folder=os.fspath(folder),
        cache=cache,
    ).attach(frame)


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | os.PathLike) else list(names)


def _columns_of(frame: pd.DataFrame, names: str | Iterable[str]) -> list[str]:
    names = _listed(names)
    for name in names:
        if name not in frame.columns:
            raise InputError(
                f"There is no column {name!r} to keep.{suggest(name, frame.columns)}"
            )
    return list(map(str, names))
