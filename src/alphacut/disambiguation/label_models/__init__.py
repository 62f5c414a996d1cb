"""Line 1: a label model gives P(label as given | true class)."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
