"""Settings for the tests and for the docstrings' examples."""

import os
import signal
from importlib.util import find_spec

from hypothesis import settings

collect_ignore = [] if find_spec("torch") else ["src/alphacut/torch.py"]

# Test processes run side by side, so more threads would only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50
)
settings.load_profile("seeded")


def pytest_sessionstart():
    # A job in the background starts with Ctrl-C ignored, and some tests send it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
