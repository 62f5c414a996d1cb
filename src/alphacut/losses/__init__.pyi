from ._fuzzy import fuzzy_loss as fuzzy_loss
from ._interval import interval_loss as interval_loss
