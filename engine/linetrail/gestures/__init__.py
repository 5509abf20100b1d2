"""Tap and swipe: a point or a stroke in, the one line that it means out."""

from linetrail.gestures.finder import find_line
from linetrail.gestures.pointer import Pointer

__all__ = ["Pointer", "find_line"]
