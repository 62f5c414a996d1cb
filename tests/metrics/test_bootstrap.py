import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from alphacut.metrics import Bootstrap


@pytest.mark.parametrize(
    ("right", "rows"), [(160, 200), (200, 200), (0, 200), (4500, 5000)]
)
def test_independent_rows_give_wilsons_interval(right, rows):
    wilson = stats.binomtest(right, rows).proportion_ci(method="wilson")
    found = Bootstrap(rows).share(np.arange(rows) < right)
    assert_allclose(
        found, [right / rows, *wilson], atol=0.1 * (wilson.high - wilson.low)
    )


def test_copies_within_a_group_do_not_narrow_the_interval():
    values, copies = np.arange(60) < 40, np.arange(60).repeat(10)
    grouped = Bootstrap(600, copies).share(values[copies])
    assert_allclose(grouped, Bootstrap(60).share(values), atol=0.01)


def test_too_few_groups_are_unknown_and_blanks_are_groups_of_their_own():
    values = np.arange(40) % 2
    assert np.isnan(Bootstrap(40, np.arange(40) // 10).share(values)).all()
    assert Bootstrap(40, [None] * 40).share(values) == Bootstrap(40).share(values)
