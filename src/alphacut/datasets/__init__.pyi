from ._contamination import neighbor_contamination as neighbor_contamination
from ._contamination import random_candidates as random_candidates
from ._contamination import random_contamination as random_contamination
from ._grading import make_grading_study as make_grading_study
from ._imprecision import IMPRECISION_KINDS as IMPRECISION_KINDS
from ._imprecision import simulate_imprecision as simulate_imprecision
from ._raters import make_confusions as make_confusions
from ._raters import simulate_raters as simulate_raters
