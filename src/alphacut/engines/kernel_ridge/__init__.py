"""Kernel ridge regression that predicts each row without its own target."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
