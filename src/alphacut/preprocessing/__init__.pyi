from ._encoder import TableEncoder as TableEncoder
from ._entropy import optimistic_entropy as optimistic_entropy
from ._entropy import pignistic_entropy as pignistic_entropy
from ._hints import keep_columns as keep_columns
from ._imprecisiation import imprecisiate_labels as imprecisiate_labels
from ._imprecisiation import imprecisiate_values as imprecisiate_values
from ._rough_set import RoughSetSelector as RoughSetSelector
from ._standardizer import Standardizer as Standardizer
