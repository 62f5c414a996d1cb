"""The reweighting loop and its models of how labels were coarsened."""

from alphacut._interface import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
