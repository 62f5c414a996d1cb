from ._classifier import FuzzyClassifier as FuzzyClassifier
from ._learner import Learner as Learner
from ._learner import check_lengths as check_lengths
from ._weights import class_factors as class_factors
from ._weights import class_weights as class_weights
from ._weights import read_factors as read_factors
from ._weights import with_factors as with_factors
