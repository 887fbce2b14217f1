import numpy as np
import pytest
from scipy import stats

from evalstudio.metrics.student import critical_value, two_sided_p

FREEDOM = np.array([1, 1.01, 1.3, 2, 2.7, 9, 25.5, 170, 1e4, 1e6])


def test_critical_values_are_scipys():
    assert critical_value(0.05, FREEDOM) == pytest.approx(stats.t.isf(0.025, FREEDOM), rel=1e-6)


@pytest.mark.parametrize("t", [0, 0.3, -2, 5, 20])
def test_p_values_are_scipys(t):
    assert two_sided_p(np.full(10, t), FREEDOM) == pytest.approx(
        2 * stats.t.sf(abs(t), FREEDOM), rel=1e-5, abs=1e-15
    )
