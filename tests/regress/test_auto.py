import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from alphacut import AutoRegressor, Intervals


def bracketed(values, edges):
    place = np.searchsorted(edges, values)
    ends = np.concatenate([[-np.inf], edges, [np.inf]])
    return Intervals(ends[place], ends[place + 1])


@pytest.fixture(scope="module")
def line():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    return X, 40 + 10 * X[:, 0] + rng.normal(0, 2, 400)


def test_a_top_bracket_is_no_ceiling_and_no_floor(line):
    X, truth = line
    y = bracketed(truth, [30, 40, 50])
    X = np.vstack([X, [0.8, 0, 0]])
    y = Intervals(np.append(y.lower, 50), np.append(y.upper, np.inf))
    model = AutoRegressor(random_state=0).fit(X, y)
    assert model.predict([[0.8, 0, 0], [2.5, 0, 0]]) == pytest.approx(
        [48, 65], rel=0.04
    )
    assert 50 < model.recovered_[-1] < 53
    assert y.possibility(model.recovered_).all()
    assert np.std(model.recovered_[:-1] - truth) < np.std(model.held_out_[:-1] - truth)


def test_wide_centred_intervals_still_give_the_value(line):
    X, truth = line
    model = AutoRegressor(random_state=0).fit(X, Intervals(truth - 50, truth + 50))
    assert np.std(model.predict(X) - truth) < 2.2


def test_times_known_only_to_precede_a_visit_are_not_taken_for_centred():
    rng = np.random.default_rng(0)
    onset, visit = rng.normal(700, 100, 300), rng.uniform(500, 900, 300)
    y = Intervals(
        np.where(onset < visit, 0, visit), np.where(onset < visit, visit, np.inf)
    )
    model = AutoRegressor(random_state=0).fit(np.zeros((300, 1)), y)
    assert model.predict([[0]]) == pytest.approx(700, abs=30)


def test_skewed_curved_brackets_beat_a_forest_on_midpoints():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (700, 3))
    truth = np.exp(np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.2, 700))
    y = bracketed(truth[:350], [0.5, 1, 1.5, 2.5])
    middles = (y.lower.clip(0) + y.upper.clip(max=3.5)) / 2
    usual = RandomForestRegressor(30, random_state=0).fit(X[:350], middles)
    ours = AutoRegressor(random_state=0).fit(X[:350], y)
    assert ours.score(X[350:], truth[350:]) > usual.score(X[350:], truth[350:])


def test_doubt_finds_wrong_labels_and_confidence_follows_width(line):
    X, truth = line[0][:200], line[1][:200]
    width = np.resize([0, 1, 20, np.inf], 200)
    offset = np.where(np.isin(np.arange(200), [0, 1, 4]), 30, 0)
    model = AutoRegressor(random_state=0)
    model.fit(X, Intervals(truth + offset - width, truth + offset + width))
    assert set(np.argsort(-model.doubt_)[:3]) == {0, 1, 4}
    exact, narrow, _, unlabelled = model.confidence_.reshape(-1, 4).mean(axis=0)
    assert 1 == exact > narrow > unlabelled > 0
    assert model.recovered_[3::4] == pytest.approx(model.predict(X[3::4]))


def test_a_group_does_not_predict_itself():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 3)
    X, y = rng.normal(size=(60, 5))[groups], rng.normal(size=60)[groups]
    model = AutoRegressor(random_state=0)
    apart = model.fit(X, y, groups=np.arange(180))
    assert np.corrcoef(apart.held_out_, y)[0, 1] > 0.8
    assert np.corrcoef(model.fit(X, y).held_out_, y)[0, 1] < 0.4
    assert np.corrcoef(model.fit(X, y, groups=groups).held_out_, y)[0, 1] < 0.4


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=120)
    X = signal[:, None] + rng.normal(0, 3, (120, 400))
    model = AutoRegressor(random_state=0).fit(
        X[:60], Intervals(np.floor(signal[:60]), np.ceil(signal[:60]))
    )
    assert model.score(X[60:], signal[60:]) > 0.8
