"""Tables with one answer a row: ratings files and annotation tools' exports."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
