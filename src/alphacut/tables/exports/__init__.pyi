from ._layout import RATER_NAMES as RATER_NAMES
from ._layout import Layout as Layout
from ._layout import shared_id as shared_id
from ._tools import HEADER_NAMES as HEADER_NAMES
from ._tools import find_layout as find_layout
from ._tools import is_export as is_export
