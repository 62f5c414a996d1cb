"""Line 2: members predict each row's class from its features, without its label."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
