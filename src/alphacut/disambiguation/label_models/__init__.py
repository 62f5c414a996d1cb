"""Line 1: a label model gives P(label as given | true class)."""

from alphacut.disambiguation.label_models._answers import AnswerModel
from alphacut.disambiguation.label_models._degrees import DegreeModel
from alphacut.disambiguation.label_models._protocol import (
    FIRST_NOISE,
    LabelModel,
    Rows,
    spread,
)

__all__ = ["FIRST_NOISE", "AnswerModel", "DegreeModel", "LabelModel", "Rows", "spread"]
