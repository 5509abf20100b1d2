"""Frames in, events out: gives each line of text one identity for as long as it is visible."""

from linetrail.tracking.tracker import LineTracker

__all__ = ["LineTracker"]
