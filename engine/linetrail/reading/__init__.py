"""Lines of a frame in, their words out."""

from linetrail.reading.reader import Reader, reader_of
from linetrail.reading.recogniser import Recogniser

__all__ = ["Reader", "Recogniser", "reader_of"]
