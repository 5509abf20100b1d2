"""The one translation between the engine's records and their messages.

A record's fields and its message's fields have the same names, so one walk over the record's type
does every conversion. Only points, which are plain pairs in the records, differ in shape.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from google.protobuf.message import Message

from linetrail.errors import OptionError
from linetrail.events import EVENT_NAMES, Event, Point
from linetrail_api.v1 import text_tracking_pb2 as pb

M = TypeVar("M", bound=Message)
R = TypeVar("R")

EVENT_TYPES = {name: record for record, name in EVENT_NAMES.items()}


def to_message(record: Any, message_type: type[M]) -> M:
    """For example, `to_message(options, pb.Options)`."""
    return message_type(**_to_fields(record, message_type.DESCRIPTOR.fields_by_name))


def from_message(message: Message, record_type: type[R]) -> R:
    """For example, `from_message(message, Options)`. Invalid values raise `OptionError`."""
    values = {}
    for name, hint in _hints(cast(Any, record_type)).items():
        field = message.DESCRIPTOR.fields_by_name[name]
        value = getattr(message, name)
        if get_origin(hint) is UnionType:
            values[name] = (
                _from_value(value, get_args(hint)[0], field) if message.HasField(name) else None
            )
        elif value or not field.enum_type:  # an unspecified enum leaves the record's default
            values[name] = _from_value(value, hint, field)
    return record_type(**values)


def to_event(event: Event, stream_id: str, sequence: int) -> pb.Event:
    name = EVENT_NAMES[type(event)]
    body: dict[str, Any] = {name: _to_value(event, pb.Event.DESCRIPTOR.fields_by_name[name])}
    return pb.Event(stream_id=stream_id, sequence=sequence, **body)


def from_event(message: pb.Event) -> Event | None:
    """None for a sort of event that only a newer server knows."""
    name = message.WhichOneof("body")
    return from_message(getattr(message, name), EVENT_TYPES[name]) if name else None


def to_event_types(records: Iterable[type[Event]]) -> list[pb.EventType.ValueType]:
    return [pb.EventType.Value(f"EVENT_TYPE_{EVENT_NAMES[record].upper()}") for record in records]


def wanted_events(event_types: Iterable[int], always: Iterable[str]) -> set[str]:
    """The names of the events that a request asks for."""
    names = {_enum_name(number, pb.EventType.DESCRIPTOR) for number in event_types}
    return names | set(always) if names else set(EVENT_TYPES)


def _to_fields(record: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    values = ((name, getattr(record, name)) for name in _hints(record.__class__))
    return {name: _to_value(value, fields[name]) for name, value in values if value is not None}


def _to_value(value: Any, field: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if field.is_repeated:
        return [_to_item(item, field) for item in value]
    return _to_item(value, field)


def _to_item(value: Any, field: Any) -> Any:
    if field.enum_type:
        return f"{_prefix(field.enum_type)}{value.upper()}"
    if field.message_type is pb.Point.DESCRIPTOR:
        return {"x": value[0], "y": value[1]}
    if field.message_type:
        return _to_fields(value, field.message_type.fields_by_name)
    return value


def _from_value(value: Any, hint: Any, field: Any) -> Any:
    if hint == Point:
        return value.x, value.y
    if get_origin(hint) is tuple:
        return tuple(_from_value(item, get_args(hint)[0], field) for item in value)
    if get_origin(hint) is Mapping:
        return dict(sorted(value.items()))  # a map has no order on the wire
    if field.enum_type:
        return hint(_enum_name(value, field.enum_type))
    return from_message(value, hint) if field.message_type else value


def _enum_name(number: int, enum: Any) -> str:
    if not number or number not in enum.values_by_number:
        raise OptionError(f"{number} is not a valid {enum.name}")
    return str(enum.values_by_number[number].name).removeprefix(_prefix(enum)).lower()


def _prefix(enum: Any) -> str:
    return str(enum.values_by_number[0].name).removesuffix("UNSPECIFIED")


@cache
def _hints(record_type: Any) -> dict[str, Any]:
    hints = get_type_hints(record_type)
    return {field.name: hints[field.name] for field in dataclasses.fields(record_type)}
