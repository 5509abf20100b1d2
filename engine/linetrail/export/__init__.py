"""Events in, files out."""

from linetrail.export.formats import Format
from linetrail.export.output import Export, save

__all__ = ["Export", "Format", "save"]
