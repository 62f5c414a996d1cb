"""One BLAS thread for loops of small matrix products.

NumPy and SciPy (whose BLAS Numba and L-BFGS use) each keep a pool of threads that spin
after a call. A loop that alternates between the two runs several times slower on both
pools than on one thread.
"""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  Loads SciPy's BLAS before the pools are listed.
from threadpoolctl import ThreadpoolController

# Multiplications in one step, from which threads gain more than the pools lose.
_LARGE = 5e8

_pools = functools.cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_n_users = 0


@contextmanager
def threads_for(work: float) -> Iterator[None]:
    """Limit BLAS to one thread unless each step of the block is this much work."""
    global _n_users
    if work >= _LARGE:
        yield
        return
    # The limit is the whole process's, so the last of concurrent fits lifts it.
    with _lock:
        if not _n_users:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _n_users += 1
    try:
        yield
    finally:
        with _lock:
            _n_users -= 1
            if not _n_users:
                _limit.close()
