"""The compiled forest: bin the features, sample the rows, grow the trees, predict."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
