"""The annotation tools whose exports are known. Each has a file, and a line here."""

from types import ModuleType

from alphacut._errors import listed
from alphacut.tables._options import ReadOptions
from alphacut.tables._sheet import Sheet
from alphacut.tables.exports import _label_studio, _mechanical_turk, _prodigy
from alphacut.tables.exports._layout import Layout, plain_layout
from alphacut.tables.formats import Source

_TOOLS = [_label_studio, _mechanical_turk, _prodigy]
HEADER_NAMES = ["rater", "label", "annotator", "HITId", "_input_hash"]


def is_export(source: Source) -> bool:
    """Tell whether an annotation tool wrote a table."""
    return _tool_of(source) is not None


def find_layout(sheet: Sheet, options: ReadOptions, shared: list[str]) -> Layout:
    """Find the answers. `shared` are the columns of any table of features."""
    tool = _tool_of(sheet.source)
    if tool is None:
        return plain_layout(sheet, options, shared)
    layout: Layout = tool.layout(sheet, options, shared)
    sheet.source.note(
        f"Read {sheet.source.name} as {layout.tool}'s export, with answers in "
        f"{listed(layout.columns.names)}."
    )
    return layout


def _tool_of(source: Source) -> ModuleType | None:
    return next((tool for tool in _TOOLS if tool.MARKS.issubset(source.columns)), None)
