"""Fields: places that show one value each, which are read whenever their pixels change."""

from linetrail.fields.watch import FieldWatch

__all__ = ["FieldWatch"]
