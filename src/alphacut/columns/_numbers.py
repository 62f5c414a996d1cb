"""Numbers as people write them: decimal commas, thousands marks, signs and units."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._errors import RowError
from alphacut._typing import Bools, Floats
from alphacut.columns._cells import Text, matches

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_PLAIN = rf"(?i)^[+-]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|inf|infinity)$"
TWO_WAYS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_SWAPS = {",": bytes.maketrans(b",.", b".,"), "": bytes.maketrans(b".", b",")}
_UNIT = (
    r"^(?P<sign>[+-]?)(?P<before>\p{Sc}?) ?(?P<number>[+(-]?[\d.,' ]*\d\)?)"
    r"(?P<after> ?[%\p{Sc}]| ?°[CF]?|[kmcμ]?[gm]|m[lLs]| [A-Za-zμ][A-Za-zμ/%\d]{0,7}|)$"
)


def _written_with(mark: str) -> str:
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d\d)*(?:[{group} ']\d{{3}})+"
    return rf"^[+-]?(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+){_EXPONENT}$"


def plain_numbers(cells: Text, mark: str = ".") -> Floats | None:
    """Read cells that hold nothing but digits and `mark`, if any, else give None."""
    if mark != "." and len(cells):
        # Arrow reads points alone. Swapping bytes is far quicker than replacing text.
        valid, ends, text = cells.buffers()
        swapped = bytes(text or b"").translate(_SWAPS[mark])
        buffers = [valid, ends, pa.py_buffer(swapped)]
        cells = pa.Array.from_buffers(
            cells.type, len(cells), buffers, offset=cells.offset
        )
    try:
        # A cast is slow to fail on many cells, so a few go first.
        cells[:16].cast(pa.float64())
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    numbers = numbers.fill_null(np.nan) if numbers.null_count else numbers
    # Unlike Arrow's own view of the new numbers, this one may be written to.
    return np.frombuffer(
        numbers.buffers()[1] or b"", np.float64, len(numbers), 8 * numbers.offset
    )


def _standard_signs(cells: Text) -> Text:
    if not matches(cells, r"[^ -~]|^\(|-$").any():
        return cells
    cells = pc.utf8_normalize(cells, "NFKC")
    for pattern, standard in [
        ("^[−–]", "-"),
        ("’", "'"),
        (r"^\(([\d.,' ]+)\)$", r"-\1"),
        (r"^([\d.,' ]+)-$", r"-\1"),
    ]:
        cells = pc.replace_substring_regex(cells, pattern, standard)
    return cells


def split_units(cells: Text) -> tuple[Text, Text]:
    """Split `$5`, `5 kg` and `5%` into number and unit; other cells have unit ""."""
    cells = _standard_signs(cells)
    parts = pc.extract_regex(cells, _UNIT)
    sign, before, number, after = parts.flatten()
    nothing = pa.scalar("", cells.type)
    numbers = pc.binary_join_element_wise(sign, number, nothing)
    singular = pc.replace_substring_regex(after, r"^ ?(\w{3,}?)s$|^ ", r"\1")
    units = pc.binary_join_element_wise(before, singular, nothing)
    return _standard_signs(pc.coalesce(numbers, cells)), units.fill_null("")


def is_number(cells: Text) -> Bools:
    """Tell which cells are numbers under either decimal mark."""
    return matches(cells, f"{_written_with('.')}|{_written_with(',')}|{_PLAIN}")


def marks_shown(columns: Iterable[Text]) -> set[str]:
    """Give the decimal marks that some cell proves, as `1,5` does and `1,500` not."""
    shown = set()
    for cells in columns:
        point, comma = (matches(cells, _written_with(mark)) for mark in ".,")
        shown |= {"."} if (point & ~comma).any() else set()
        shown |= {","} if (comma & ~point).any() else set()
    return shown


def two_readings(cell: str) -> str:
    """Describe a number whose mark may be a decimal or a thousands one."""
    fraction, whole = cell.replace(",", "."), cell.replace(",", "").replace(".", "")
    return (
        f"{cell!r} may be {fraction} or {whole}. Name the decimal mark, with "
        "--decimal , or --decimal ."
    )


def read_numbers(
    cells: Text, mark: str | None, column: object, doubt_points: bool
) -> Floats:
    """Read cells as numbers, with NaN for those that are none.

    `mark` settles the cells that can be read two ways. Without it `1,500` is an error,
    and `1.500` is one and a half, as in any program's output, unless `doubt_points`.
    """
    if mark is None and (unsettled := matches(cells, TWO_WAYS)).any():
        if not doubt_points and len(marks_shown([cells])) < 2:
            unsettled = unsettled & matches(cells, ",")
        for row in np.flatnonzero(unsettled)[:1]:
            raise RowError(row, two_readings(cells[row].as_py()), column)
    values = plain_numbers(cells, mark or ".")
    if values is not None:
        return values
    comma = matches(cells, _written_with(","))
    if mark != ",":
        comma = comma & ~matches(cells, _written_with("."))
    with_point = pc.if_else(
        comma,
        pc.replace_substring(pc.replace_substring_regex(cells, "[. ']", ""), ",", "."),
        pc.replace_substring_regex(cells, "[, ']", ""),
    )
    readable = pc.if_else(is_number(cells), with_point, None)
    return readable.cast(pa.float64()).to_numpy(zero_copy_only=False)
