"""Settings for the tests and for the docstrings' examples."""

import os
import signal
from contextlib import contextmanager
from importlib.util import find_spec
from unittest import mock

import pytest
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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with _refusing_unseeded_draws():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with _refusing_unseeded_draws():
        return (yield)


@contextmanager
def _refusing_unseeded_draws():
    """Fail a test, fixture or example that draws numbers which no seed fixes."""
    import numpy as np  # Only once its threads are limited, above.

    def state():
        _, keys, position, *_ = np.random.get_state()  # noqa: NPY002
        return keys.tobytes(), position

    def seeded_rng(seed=None):
        if seed is None:
            pytest.fail("default_rng was given no seed.")
        return make_rng(seed)

    before, make_rng = state(), np.random.default_rng
    with mock.patch.object(np.random, "default_rng", seeded_rng):
        yield
    if state() != before:
        pytest.fail("This draws from NumPy's global generator; pass random_state.")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ALPHACUT_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def seeded_numpy():
    """Give a block in which the global generator has a seed, for others' code."""
    import numpy as np

    @contextmanager
    def seeded():
        before = np.random.get_state()  # noqa: NPY002
        np.random.seed(0)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(before)  # noqa: NPY002

    return seeded
