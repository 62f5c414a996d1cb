"""A table's columns as numbers, dates and categories, and as a matrix."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
