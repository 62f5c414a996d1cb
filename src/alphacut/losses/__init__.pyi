from ._credal import credal_loss as credal_loss
from ._credal import credal_projection as credal_projection
from ._fuzzy import fuzzy_loss as fuzzy_loss
from ._fuzzy import fuzzy_loss_gradient as fuzzy_loss_gradient
from ._fuzzy import precise_losses as precise_losses
from ._interval import interval_loss as interval_loss
from ._kendall import kendall_loss as kendall_loss
from ._kendall import nearest_completion as nearest_completion
from ._margin import fuzzy_margin_loss as fuzzy_margin_loss
from ._margin import hat_loss as hat_loss

# isort: split
# For the other folders, and not in the manual.
from ._cut_weights import Aggregate as Aggregate
from ._cut_weights import candidate_columns as candidate_columns
from ._cut_weights import cut_weights as cut_weights
from ._cut_weights import host_cut_weights as host_cut_weights
from ._cut_weights import optimism as optimism
from ._interval import LOSSES as LOSSES
from ._interval import beyond_core as beyond_core
from ._interval import check_bounded as check_bounded
from ._interval import loss_and_gradient as loss_and_gradient
from ._kendall import complete as complete
from ._kendall import matched as matched
from ._precise import PRECISE_LOSSES as PRECISE_LOSSES
from ._precise import hinge_loss as hinge_loss
from ._precise import ordinal_loss as ordinal_loss
from ._projection import count_levels as count_levels
from ._projection import divergence as divergence
from ._projection import project as project
