"""After Ctrl-C the process must be able to exit.

Python does not wait for a daemon thread, and one that is inside BLAS as the library
unloads hangs the process. It does wait for other threads, so they must stop soon.
"""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest

import alphacut
from alphacut.datasets import random_candidates
from alphacut.engines import _neighbors
from alphacut.engines.svm._trainer import Problem

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 5))
y = random_candidates(X[:, :3].argmax(axis=1), 0.3, random_state=0)


@pytest.mark.parametrize(
    "name",
    [
        "FuzzyKNeighborsClassifier",
        "FuzzyRadiusNeighborsClassifier",
        "DELINClassifier",
        "FuzzySVC",
    ],
)
def test_no_daemon_thread_does_the_work(name, monkeypatch):
    started, start = [], threading.Thread.start

    def record(thread):
        started.append(thread)
        start(thread)

    def work():
        monkeypatch.setattr(threading.Thread, "start", record)
        getattr(alphacut, name)(n_jobs=2).fit(X, y).predict(X)

    monkeypatch.setattr(_neighbors, "_PAIRS_AT_ONCE", 1)
    monkeypatch.setattr(_neighbors, "_LEAST_BLOCK", 16)
    # A new caller has no helpers left over from other tests.
    with ThreadPoolExecutor(1) as caller:
        caller.submit(work).result()
    assert started
    assert not any(thread.daemon for thread in started)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_an_interrupted_svm_stops_its_other_threads(kernel, monkeypatch):
    solve, caller = Problem.fit_guessed, threading.current_thread()
    began, cancelled = threading.Event(), threading.Event()

    def interrupted(problem, *arguments):
        if threading.current_thread() is caller:
            began.wait(60)
            raise KeyboardInterrupt
        began.set()
        problem.stop.wait(60)
        try:
            solve(problem, *arguments)
        except CancelledError:
            cancelled.set()
            raise

    monkeypatch.setattr(Problem, "fit_guessed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        alphacut.FuzzySVC(kernel=kernel, n_jobs=2).fit(X, y)
    assert cancelled.wait(60)
