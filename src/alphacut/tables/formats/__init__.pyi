from ._label_studio_tasks import GROUND_TRUTH as GROUND_TRUTH
from ._label_studio_tasks import TASK_ID as TASK_ID
from ._open import open_source as open_source
from ._qualtrics import bookkeeping as bookkeeping
from ._source import Batch as Batch
from ._source import Source as Source
from ._source import column_of as column_of
from ._source import is_text as is_text
