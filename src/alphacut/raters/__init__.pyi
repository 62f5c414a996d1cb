from ._agreement import agreement as agreement
from ._agreement import fleiss_kappa as fleiss_kappa
from ._agreement import krippendorff_alpha as krippendorff_alpha
from ._agreement import weighted_kappa as weighted_kappa
from ._dawid_skene import DawidSkene as DawidSkene
from ._model import RaterModel as RaterModel
from ._table import rater_table as rater_table
