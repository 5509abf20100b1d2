"""Reads the values that the page sends, and refuses those that are wrong."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from typing import TypeVar

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import Message

from linetrail.export.formats import MUXERS, Format
from linetrail.redaction.request import Style
from linetrail_server.messages import RedactTask
from linetrail_server.refusal import Code, Refusal

M = TypeVar("M", bound=Message)

REDACTED_EXTENSIONS = *MUXERS, ".png", ".jpg"


def parse(text: str, message: M) -> M:
    try:
        return json_format.Parse(text, message)
    except json_format.ParseError:
        raise Refusal(
            Code.INVALID_ARGUMENT, f"that is no valid {message.DESCRIPTOR.name}"
        ) from None


def seconds(request: web.Request, name: str) -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(request.query.get(name, ""))) < 1e9:
            return seconds
    raise Refusal(Code.INVALID_ARGUMENT, f"{name} must be a number of seconds")


def whole_number(request: web.Request, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text := request.query.get(name, "")):
        raise Refusal(Code.INVALID_ARGUMENT, f"{name} must be a whole number")
    return int(text)


def chosen_format(request: web.Request, formats: Collection[Format]) -> Format:
    if (chosen := request.query.get("format", "")) not in formats:
        raise Refusal(Code.INVALID_ARGUMENT, f"the format must be one of {', '.join(formats)}")
    return Format(chosen)


def redact_task(request: web.Request) -> RedactTask:
    """`?tracks=3,7&rows=BYTES&extension=mp4&style=fill`"""
    query = request.query
    if (extension := f".{query.get('extension', 'mp4')}") not in REDACTED_EXTENSIONS:
        raise Refusal(Code.INVALID_ARGUMENT, f"a copy can be {', '.join(REDACTED_EXTENSIONS)}")
    try:
        track_ids = frozenset(map(int, query["tracks"].split(",")))
        return RedactTask(
            track_ids, Style(query.get("style", "fill")), extension, int(query["rows"])
        )
    except (KeyError, ValueError):
        problem = "give the tracks to hide, the size of the rows, and fill or erase as the style"
        raise Refusal(Code.INVALID_ARGUMENT, problem) from None
