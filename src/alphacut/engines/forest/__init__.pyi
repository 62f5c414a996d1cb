from ._binning import BinnedFeatures as BinnedFeatures
from ._binning import Bins as Bins
from ._binning import bin_features as bin_features
from ._forest import Forest as Forest
from ._settings import ForestSettings as ForestSettings
from ._training import grow_classifier as grow_classifier
from ._training import grow_regressor as grow_regressor
