"""Tables out: a writer for each format, and what may be written over."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
