import pytest

from linetrail.fields.values import value_in
from linetrail.options.patterns import compile_pattern
from linetrail.reading.characters import Character
from linetrail.reading.readings import Reading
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


@pytest.mark.parametrize(
    ("positions", "expected"),
    [((0.7, 1.45, 1.7), None), ((0.7, 1.05, 1.3), "8.1"), ((0.7, 1.45, 2.2), "8.1")],
    ids=["a hole", "segments", "wide cells"],
)
def test_a_number_with_room_for_a_digit_before_its_point_is_no_value(positions, expected):
    read = Reading(Character(s, 1.0, at) for s, at in zip("8.1", positions, strict=True))
    value = value_in(read, compile_pattern(r"\d+\.\d"), LATIN)
    assert (value and value.text) == expected


def test_a_digit_is_in_doubt_against_other_digits_but_not_against_letters():
    digits = compile_pattern(r"\d+")
    assert value_in(reading("50", {1: (0.6, {"O": 0.39})}), digits, LATIN).is_sure
    assert not value_in(reading("50", {1: (0.6, {"8": 0.39})}), digits, LATIN).is_sure
