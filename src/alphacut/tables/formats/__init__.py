"""From bytes to cells: a reader for each format."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
