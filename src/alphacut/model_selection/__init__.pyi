from ._compare import Comparison as Comparison
from ._compare import compare as compare
from ._folds import out_of_fold_predict as out_of_fold_predict
from ._ranks import MethodRanks as MethodRanks
from ._ranks import rank_methods as rank_methods
from ._split import FuzzyKFold as FuzzyKFold
