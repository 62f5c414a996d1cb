from ._classifier import FuzzyClassifier as FuzzyClassifier
from ._learner import Learner as Learner
from ._weights import check_weights as check_weights
