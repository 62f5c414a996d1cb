"""What the workbook parser does not tell: a sheet's extent, and how numbers look."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from alphacut._errors import InputError

MAX_WORKBOOK_BYTES = 2**29
MAX_SHEET_CELLS = 20_000_000
_ADDRESS = rb"""\sr=["']([A-Z]{1,9})(\d{1,12})["']"""
_FILLED_CELL = re.compile(_ADDRESS + rb"[^>/]*>")
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
# In a display format: a digit, quoted or escaped text, or a colour or padding.
_TOKEN = re.compile(r'(0)|"([^"]*)"|\\(.)|\[[^]<>=]*\]|_.|([-/ ()])')


def check_size(archive: zipfile.ZipFile, name: str) -> int:
    """Refuse a workbook past the limits, and count its formula errors on the way."""
    if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{name} unpacks to more than {MAX_WORKBOOK_BYTES >> 20:,} MiB. Save the "
            "table as CSV or Parquet."
        )
    sheets = [n for n in archive.namelist() if re.search(r"worksheets/.*\.xml$", n)]
    return sum(_check_extent(_whole_tags(archive, sheet), name) for sheet in sheets)


def _check_extent(runs: Iterator[bytes], name: str) -> int:
    """Refuse a far-off cell, for which the parser would allocate the whole grid."""
    width = height = n_errors = 0
    for text in runs:
        n_errors += text.count(b' t="e"')
        if cells := _FILLED_CELL.findall(text):
            letters, numbers = map(set, zip(*cells, strict=True))
            width = max(width, *map(_column_number, letters))
            height = max(height, *map(int, numbers))
        if width * height > MAX_SHEET_CELLS:
            raise InputError(
                f"A sheet of {name} spans {height:,} rows by {width:,} columns; the "
                f"limit is {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save the "
                "table as CSV."
            )
    return n_errors


def write_as_shown(archive: zipfile.ZipFile, title: str, rows: list[list[Any]]) -> None:
    """Turn numbers into the text that a sheet shows, where that says something else.

    A code shown as 007 must match 007 in another file. Among text such as 3%-7%, a
    cell shown as 5% must not be 0.05.
    """
    formats = _telling_formats(archive)
    if not formats:
        return
    styles = b"|".join(formats)
    styled = re.compile(
        rb"""[<:]c(?=[^>]*?\ss=["'](%b)["'])[^>]*?%b""" % (styles, _ADDRESS)
    )
    has_signs = [
        any(
            isinstance(cell, str) and re.search(r"\d ?%.?$|\d%[-–.]", cell)
            for cell in column
        )
        for column in zip(*rows, strict=True)
    ]
    for text in _whole_tags(archive, _sheet_part(archive, title)):
        for style, letters, number in styled.findall(text):
            row, column = int(number) - 1, _column_number(letters) - 1
            if row >= len(rows) or column >= len(has_signs):
                continue
            value, pieces = rows[row][column], formats[style]
            if type(value) not in (int, float):
                continue
            if pieces and value >= 0 and value % 1 == 0:
                rows[row][column] = _padded(int(value), pieces)
            elif not pieces and has_signs[column]:
                rows[row][column] = f"{value * 100:.15g}%"


def unsaved_formulas(archive: zipfile.ZipFile, title: str) -> list[tuple[int, int]]:
    """Give the row and column of each formula whose value was never worked out."""
    part = _sheet_part(archive, title)
    if not any(re.search(rb"[<:]f[ >]", text) for text in _whole_tags(archive, part)):
        return []
    values = {}
    with archive.open(part) as stream:
        for _, cell in ElementTree.iterparse(stream):
            if cell.tag.endswith("}c") and cell.find("{*}f") is not None:
                # A formula that gives empty text has been worked out.
                is_text = cell.get("t") == "str"
                values[cell.get("r", "")] = cell.findtext("{*}v") or "text" * is_text
            elif cell.tag.endswith("}row"):
                cell.clear()
    # XlsxWriter stores 0, and asks the spreadsheet to calculate on opening.
    is_pending = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    are_zeros = is_pending and set(values.values()) == {"0"}
    return [
        (int(match[2]) - 1, _column_number(match[1].encode()) - 1)
        for address, value in values.items()
        if (are_zeros or not value) and (match := re.match(r"(\D+)(\d+)", address))
    ]


def _telling_formats(archive: zipfile.ZipFile) -> dict[bytes, list[str | None]]:
    """By style: a code's pieces, with None for a digit, or none for a percentage."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN_FORMATS | {
        entry.get("numFmtId", ""): entry.get("formatCode", "")
        for entry in styles.iterfind("{*}numFmts/*")
    }
    formats: dict[bytes, list[str | None]] = {}
    for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = codes.get(style.get("numFmtId", ""), "").partition(";")[0]
        pieces = [None if digit else "".join(t) for digit, *t in _TOKEN.findall(code)]
        if "%" in (rest := _TOKEN.sub("", code)):
            formats[b"%d" % index] = []
        elif not rest and pieces.count(None) > 1:
            formats[b"%d" % index] = pieces
    return formats


def _padded(value: int, pieces: list[str | None]) -> str:
    digits = str(value).zfill(pieces.count(None))
    # The first place takes the digits for which there is no other.
    first = len(digits) - pieces.count(None) + 1
    places = iter([digits[:first], *digits[first:]])
    return "".join(next(places) if piece is None else piece for piece in pieces)


def _sheet_part(archive: zipfile.ZipFile, title: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(part))
        for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    sheet = {s.get("name"): s for s in book.iterfind("{*}sheets/*")}[title]
    link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
    target = {entry.get("Id"): entry.get("Target", "") for entry in links}[link]
    return str(PurePosixPath("/xl", target))[1:]


def _whole_tags(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as part:
        tail = b""
        while chunk := part.read(2**22):
            text, _, tail = (b"<" + tail[-1000:] + chunk).rpartition(b"<")
            yield text


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**i for i, code in enumerate(reversed(letters)))
