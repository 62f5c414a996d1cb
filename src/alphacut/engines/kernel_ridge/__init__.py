"""Kernel ridge regression that predicts each row without its own target."""

from alphacut.engines.kernel_ridge._basis import (
    Basis,
    Landmarks,
    default_rank,
    make_basis,
)
from alphacut.engines.kernel_ridge._geometry import Geometry
from alphacut.engines.kernel_ridge._model import KernelRidge
from alphacut.engines.kernel_ridge._smoother import Smoother

__all__ = [
    "Basis",
    "Geometry",
    "KernelRidge",
    "Landmarks",
    "Smoother",
    "default_rank",
    "make_basis",
]
