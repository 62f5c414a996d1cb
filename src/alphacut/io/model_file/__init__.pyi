from ._document import load as load
from ._document import save as save
