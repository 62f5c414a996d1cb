from ._machines import MOST_KERNEL_ROWS as MOST_KERNEL_ROWS
from ._machines import Machines as Machines
from ._trainer import Trainer as Trainer
from ._weighted import Kernel as Kernel
