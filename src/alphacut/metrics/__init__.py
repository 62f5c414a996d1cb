"""Scores that need no true labels, and those that do."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
