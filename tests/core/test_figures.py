import pytest

from evalstudio.core.figures import padded


@pytest.mark.parametrize(
    ("values", "expected"),
    [([40, 60], (39, 61)), ([100, 100], (-5, 105)), ([-20], (-21, 1)), ([0], (-0.05, 1.05))],
)
def test_an_axis_spans_its_values_or_reaches_from_zero_to_a_lone_one(values, expected):
    assert padded(values) == pytest.approx(expected)
