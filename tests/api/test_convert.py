from dataclasses import fields, is_dataclass
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linetrail.errors import OptionError
from linetrail.events import EVENT_NAMES, Detection, Kind
from linetrail.options import Gesture, Options, Region, Selection
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def values_of(hint):
    """Every field is filled, so a field that the .proto lacks fails here."""
    arguments = get_args(hint)
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        return st.builds(hint, **{f.name: values_of(hints[f.name]) for f in fields(hint)})
    if get_origin(hint) is UnionType:
        return st.one_of(*map(values_of, arguments))
    if get_origin(hint) is tuple and arguments[-1] is ...:
        return st.lists(values_of(arguments[0]), max_size=3).map(tuple)
    if get_origin(hint) is tuple:
        return st.tuples(*map(values_of, arguments))
    if arguments:
        return st.dictionaries(*map(values_of, arguments), max_size=3)
    numbers = {int: st.integers(0, 2**32 - 1), float: st.floats(allow_nan=False)}
    return numbers[hint] if hint in numbers else st.from_type(hint)


def over_the_wire(message):
    return type(message).FromString(message.SerializeToString())


@pytest.mark.parametrize("record", EVENT_NAMES)
@seeded
@given(data=st.data())
def test_every_event_survives_the_wire(record, data):
    event = data.draw(values_of(record))
    assert vars(convert.from_event(over_the_wire(convert.to_event(event, "id", 1)))) == vars(event)


@seeded
@given(values_of(Detection))
def test_a_detection_survives_the_wire(detection):
    message = over_the_wire(convert.to_message(detection, pb.DetectResponse))
    assert convert.from_message(message, Detection) == detection


@pytest.mark.parametrize("gesture", [None, Gesture((0, 0)), Gesture((1, 2), (0, 0), 3.5)])
def test_options_survive_the_wire(gesture):
    regions = (Region(0, 0.5, 1, 1, relative=True),), (Region(1, 2, 3, 4),)
    selection = Selection(*regions, 1, 2, 0.5, 9, 0.25, (Kind.SCENE,), ("a+",), ("門",))
    options = Options("paths", "none", True, True, True, True, selection, {"n": r"\d"}, gesture)
    message = over_the_wire(convert.to_message(options, pb.Options))
    assert convert.from_message(message, Options) == options


def test_an_empty_message_means_the_defaults():
    assert convert.from_message(pb.Options(), Options) == Options()


def test_an_event_from_a_newer_server_is_passed_over():
    assert convert.from_event(pb.Event(sequence=1)) is None


def test_an_unknown_event_type_is_refused():
    with pytest.raises(OptionError, match="99 is not a valid EventType"):
        convert.wanted_events([99], always=[])
