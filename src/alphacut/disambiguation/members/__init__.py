"""Line 2: members predict each row's class from its features, without its label."""

from alphacut.disambiguation.members._defaults import default_members, read_model
from alphacut.disambiguation.members._estimator import (
    EstimatorMember,
    check_estimators,
    reads_as_given,
)
from alphacut.disambiguation.members._inputs import DenseView, Inputs
from alphacut.disambiguation.members._kernels import KernelMember, KernelModel
from alphacut.disambiguation.members._protocol import Member, Model, Sample

__all__ = [
    "DenseView",
    "EstimatorMember",
    "Inputs",
    "KernelMember",
    "KernelModel",
    "Member",
    "Model",
    "Sample",
    "check_estimators",
    "default_members",
    "read_model",
    "reads_as_given",
]
