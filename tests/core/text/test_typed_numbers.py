import pytest

from evalstudio.core.errors import InputError
from evalstudio.core.text.typed_numbers import number_spelling


@pytest.mark.parametrize(
    ("typed", "spelling"),
    [
        ("3,5", "3.5"),
        (" +03.50 ", "3.5"),
        ("100", "100"),
        ("4.", "4"),
        (",5", "0.5"),
        ("−2", "-2"),
        ("-0,0", "0"),
        ("0,125", "0.125"),
        ("1.250", "1.25"),
        ("٣٫٥", "3.5"),
        ("12345678901234567890.1", "12345678901234567890.1"),
    ],
)
def test_a_number_has_one_spelling(typed, spelling):
    assert number_spelling(typed) == spelling


@pytest.mark.parametrize("typed", ["", "-", ".", "nan", "inf", "1.2.3", "1,000.5", "1 2", "1_0", "3²"])
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(InputError, match="not a number"):
        number_spelling(typed)


def test_a_comma_that_may_part_thousands_is_asked_about():
    with pytest.raises(InputError, match=r"Type 1\.25 or 1250\."):
        number_spelling("1,250")
