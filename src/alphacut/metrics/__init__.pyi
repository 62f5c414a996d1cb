from ._bootstrap import Bootstrap as Bootstrap
from ._bootstrap import Estimate as Estimate
from ._classes import mean_possibility as mean_possibility
from ._diagnostics import calibration as calibration
from ._diagnostics import diagnostics as diagnostics
from ._diagnostics import threshold_for_sensitivity as threshold_for_sensitivity
