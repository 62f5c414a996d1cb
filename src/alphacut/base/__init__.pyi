from ._classifier import FuzzyClassifier as FuzzyClassifier
from ._learner import Learner as Learner
from ._learner import check_lengths as check_lengths
from ._weights import class_weights as class_weights
