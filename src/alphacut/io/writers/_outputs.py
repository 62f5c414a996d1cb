"""Which files may be written over."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from alphacut._atomic import check_writable
from alphacut._errors import InputError
from alphacut.columns import fold_header, is_filled
from alphacut.tables import ReadOptions, load_sheet
from alphacut.tables.formats import open_source

PathLike = str | os.PathLike[str]
REVIEW_HEADER = ["settled", "recovered", "doubt"]
_NAMES_SETTLED = re.compile(rb'(?i)(^|[,;\t])"? ?settled ?"?([,;\t]|$)')


def check_output(
    path: PathLike | None,
    inputs: Iterable[object] = (),
    columns: Iterable[object] | None = None,
) -> None:
    """Refuse an output that is an input, holds a user's review, or has no folder.

    Given the new sheet's `columns`, any other column of a review counts as the user's.
    """
    if path is None or str(path) == "-":
        return
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    check_writable(target)
    if not target.is_file():
        return
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            # Standard input may be redirected from the very file.
            read = Path("/dev/stdin" if given == "-" else given)
            if read.exists() and read.samefile(target):
                raise InputError(
                    f"{path} is also an input, and would be overwritten. Name another "
                    "file to write."
                )
    if holds_review(target, columns):
        raise InputError(
            f"{path} may hold your settled labels or notes, and would be overwritten. "
            f"Name another file to write; --settled {path} carries the labels over."
        )


def holds_review(path: Path, ours: Iterable[object] | None = None) -> bool:
    """Tell whether a file has a `settled` column, and anything that a user added."""
    with path.open("rb") as file:
        start = file.read(2**16)
    try:
        with open_source(path, ReadOptions(), REVIEW_HEADER) as source:
            names = list(map(fold_header, source.columns))
            if "settled" not in names:
                return False
            sheet = load_sheet(source, ReadOptions())
    except InputError:
        # A sheet that no longer reads, for one slip, is still someone's work.
        if path.suffix.lower() == ".xlsx":
            return start.startswith(b"PK")
        header = next(iter(start.replace(b"\0", b"").splitlines()), b"")
        return bool(_NAMES_SETTLED.search(header))
    users = source.columns[names.index("settled") :]
    if ours is not None and set(names) - {fold_header(str(name)) for name in ours}:
        return True
    return source.n_sheets > 1 or any(is_filled(sheet.text(n)).any() for n in users)
