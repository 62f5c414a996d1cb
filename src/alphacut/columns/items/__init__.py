"""Columns that hold a whole item in each cell: text, an image, or a vector."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
