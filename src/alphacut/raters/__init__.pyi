from ._agreement import agreement as agreement
from ._agreement import fleiss_kappa as fleiss_kappa
from ._agreement import krippendorff_alpha as krippendorff_alpha
from ._agreement import weighted_kappa as weighted_kappa
from ._dawid_skene import DawidSkene as DawidSkene
from ._model import RaterModel as RaterModel
from ._table import rater_table as rater_table

# isort: split
# For the other folders, and not in the manual.
from ._accuracy import Judged as Judged
from ._answers import class_shares as class_shares
from ._answers import split_answers as split_answers
