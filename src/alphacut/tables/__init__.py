"""The stages by which a file becomes a sheet of features and label cells."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
