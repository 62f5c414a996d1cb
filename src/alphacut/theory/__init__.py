"""The parameters and bounds of learning from fuzzy labels."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
