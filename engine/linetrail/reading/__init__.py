"""Straightened strips in, text out."""

from linetrail.reading.recogniser import Recogniser
from linetrail.reading.results import StreamReader, read_line

__all__ = ["Recogniser", "StreamReader", "read_line"]
