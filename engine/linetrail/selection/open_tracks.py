"""This has moved to `linetrail.continuity`."""

from linetrail.continuity.open_tracks import Checkpoint, OpenTracks

__all__ = ["Checkpoint", "OpenTracks"]
