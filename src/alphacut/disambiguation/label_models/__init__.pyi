from ._answers import AnswerModel as AnswerModel
from ._degrees import DegreeModel as DegreeModel
from ._protocol import FIRST_NOISE as FIRST_NOISE
from ._protocol import LabelModel as LabelModel
from ._protocol import Rows as Rows
from ._protocol import spread as spread
