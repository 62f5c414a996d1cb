from ._kind import Kind as Kind
from ._kind import Recovery as Recovery
from ._ratings import n_opinions as n_opinions
from ._ratings import plain_votes as plain_votes
from ._table import KINDS as KINDS
from ._table import kind_learned_by as kind_learned_by
from ._table import kind_named_by as kind_named_by
from ._table import kind_of as kind_of
