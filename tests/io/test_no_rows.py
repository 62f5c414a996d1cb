"""What a stranger can read out of a default model file."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import alphacut
from alphacut import AutoClassifier, AutoRegressor
from alphacut.io.model_file._archive import read_archive
from alphacut.io.model_file._document import FORMAT_VERSION

N_ROWS = 311
X = np.random.default_rng(0).normal(size=(N_ROWS, 7))
TARGET = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 3 * (X[:, 3] > 0) - 1.5


def arrays(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays(part)


def nearest_landmarks(model):
    """Yield each kernel's least distance to a row, over that between two rows."""
    if isinstance(model, AutoClassifier):
        features = model.ensemble_.view.transform(X)
        kernels = [m.ridge for m in model.ensemble_.models if hasattr(m, "ridge")]
    else:
        features = model._views.transform(X)["tempered"]
        kernels = [m.model for m in model._members if m.kind == "kernel"]
    for kernel in kernels:
        points = kernel.geometry.points(features)
        between = np.median(np.sort(cdist(points, points), axis=1)[:, 1])
        yield cdist(points, kernel.landmarks).min() / between


@pytest.fixture(params=[AutoClassifier, AutoRegressor])
def saved(request, tmp_path):
    def save(**parameters):
        y = TARGET > 0 if request.param is AutoClassifier else TARGET
        model = request.param(random_state=0, **parameters).fit(X, y)
        alphacut.save(model, tmp_path / "model")
        stored = list(arrays(read_archive(tmp_path / "model", FORMAT_VERSION)))
        return alphacut.load(tmp_path / "model"), stored

    return save


def test_a_default_file_holds_no_row_and_no_list_of_values(saved):
    model, stored = saved()
    assert not model._holds_rows
    assert not any(N_ROWS in array.shape for array in stored)
    assert min(nearest_landmarks(model)) > 0.02
    numbers = np.concatenate([a.ravel() for a in stored if a.dtype.kind == "f"])
    assert not np.isin(X, numbers).any()
    ordered = np.sort(X, axis=0)
    gaps = ordered[1:] / 2 + ordered[:-1] / 2
    assert np.isin(gaps, numbers).mean(axis=0).max() <= 0.1


def test_keep_rows_opts_in_and_says_so(saved):
    model, stored = saved(keep_rows=True)
    assert model._holds_rows
    assert any(N_ROWS in array.shape for array in stored)
    assert min(nearest_landmarks(model)) < 1e-4
