"""The parts of `columns` that users call."""

from alphacut.columns import TableEncoder, keep_columns, mark_items, related_rows

__all__ = ["TableEncoder", "keep_columns", "mark_items", "related_rows"]
