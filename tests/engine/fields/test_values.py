import pytest

from linetrail.fields.values import value_in
from linetrail.options.patterns import compile_pattern
from linetrail.reading.scripts import LATIN
from tests.engine.reading.test_steering import reading


@pytest.mark.parametrize(
    ("read", "pattern", "expected"),
    [
        (reading("Temp = 36.8 C"), r"\d+\.\d", "36.8"),
        (reading("12kg"), r"\d+", "12"),
        (reading("0 4 1 7"), r"\d+", "0417"),
        (reading("1O5", {1: (0.8, {"0": 0.2})}), r"\d+", "105"),
        (reading("S6.8", {0: (0.7, {"5": 0.3})}), r"\d+\.\d", "56.8"),
        (reading("1O5"), r"\d+", None),
        (reading("36.85"), r"\d+\.\d", None),
        (reading("36.8"), r"\d+", None),
        (reading("-3.5"), r"\d+\.\d", None),
        (reading("3\ufffd8"), r"\d+", None),
        (reading("Gate"), r"\d*", None),
    ],
    ids=lambda argument: getattr(argument, "shown", argument),
)
def test_a_value_is_a_whole_number_or_none(read, pattern, expected):
    value = value_in(read, compile_pattern(pattern), LATIN)
    assert (value and value.text) == expected


def test_a_digit_is_in_doubt_against_other_digits_but_not_against_letters():
    digits = compile_pattern(r"\d+")
    assert value_in(reading("50", {1: (0.6, {"O": 0.39})}), digits, LATIN).is_sure
    assert not value_in(reading("50", {1: (0.6, {"8": 0.39})}), digits, LATIN).is_sure
