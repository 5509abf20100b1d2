"""The symbols that the readers can name."""

from __future__ import annotations

from functools import cache

import onnx

from linetrail.models import QUICK_FILE, SHIPPED

ADDED = "ªº„♫§²½¢؛"  # list a new symbol here, and it takes one of the network's spare classes


@cache
def alphabet() -> str:
    """In the order of the network's classes, which the shipped reader fixes."""
    metadata = onnx.load(SHIPPED / QUICK_FILE).metadata_props
    shipped = next(entry.value for entry in metadata if entry.key == "symbols")
    return "".join(dict.fromkeys(shipped + ADDED))
