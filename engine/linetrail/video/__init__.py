"""Bytes, files and pictures in; upright frames with true times out."""

from linetrail.video.frame import Frame

__all__ = ["Frame"]
