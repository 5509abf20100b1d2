"""Frames in, tracks out. `tracker.py` reads like the flow chart."""

from linetrail.tracking.judge import Judge
from linetrail.tracking.tracker import LineTracker

__all__ = ["Judge", "LineTracker"]
