from ._encoder import TableEncoder as TableEncoder
from ._rough_set import RoughSetSelector as RoughSetSelector
from ._standardizer import Standardizer as Standardizer
