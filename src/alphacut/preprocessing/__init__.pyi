from ._encoder import TableEncoder as TableEncoder
from ._hints import keep_columns as keep_columns
from ._rough_set import RoughSetSelector as RoughSetSelector
from ._standardizer import Standardizer as Standardizer
