from ._contamination import neighbor_contamination as neighbor_contamination
from ._contamination import random_candidates as random_candidates
from ._contamination import random_contamination as random_contamination
from ._grading import make_grading_study as make_grading_study
from ._raters import make_confusions as make_confusions
from ._raters import simulate_raters as simulate_raters
