from ._doubt import doubt as doubt
from ._ensemble import Ensemble as Ensemble
from ._loop import Disambiguation as Disambiguation
from ._loop import disambiguate as disambiguate
from ._sets import SetCalibration as SetCalibration
