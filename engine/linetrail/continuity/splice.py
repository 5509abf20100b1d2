"""Joins the streams that one camera goes through into a single run of events."""

from __future__ import annotations

import time
from typing import cast

from linetrail.continuity.open_tracks import Checkpoint
from linetrail.events import (
    Event,
    FrameResult,
    Gap,
    GapReason,
    Sighting,
    Track,
    TrackStart,
    renumbered,
)


class Splicer:
    """A camera starts a new stream when its worker or its replica is replaced, with ids, frames
    and times from 0. This moves them past those already seen, and puts a gap in between."""

    def __init__(self) -> None:
        self.frame_shift = self._id_shift = 0
        self._time_shift = self._earliest = 0.0
        self._last_sighting = self.sighting_shift = 0
        self._last_id, self._last_frame = 0, -1
        self._heard_at = time.monotonic()

    def bridge(self, old_time: float, new_time: float = 0.0) -> Gap:
        """Go on from `old_time` with another stream, whose own clock now shows `new_time`."""
        away = time.monotonic() - self._heard_at
        self._heard_at += away
        self._earliest = round(old_time + away, 6)
        self._time_shift = self._earliest - new_time
        self._id_shift, self.frame_shift = self._last_id, self._last_frame + 1
        self.sighting_shift = self._last_sighting
        return Gap(old_time, self._earliest, 0, GapReason.DISCONNECTED, time.time() - away)

    def add(self, event: Event) -> Event:
        """The current stream's next event, as it is numbered in the whole run."""
        self._heard_at = time.monotonic()
        event = self._shifted(event) if self._earliest else event
        match event:
            case FrameResult():
                self._last_frame = event.frame
            case TrackStart():
                self._last_id = max(self._last_id, event.track_id)
                self._last_frame = max(self._last_frame, event.first_frame)
            case Track():
                self._last_frame = max(self._last_frame, event.last_frame)
            case Sighting():
                self._last_sighting = max(self._last_sighting, event.id)
        return event

    def add_checkpoint(self, checkpoint: Checkpoint) -> Checkpoint:
        self._heard_at = time.monotonic()
        return Checkpoint(
            self._when(checkpoint.time),
            tuple(cast(Track, self.add(track)) for track in checkpoint.tracks),
            tuple(track_id + self._id_shift for track_id in checkpoint.rejected),
        )

    def _when(self, seconds: float) -> float:
        return round(max(seconds + self._time_shift, self._earliest), 6)

    def _shifted(self, event: Event) -> Event:
        return renumbered(event, self._when, self.frame_shift, self._id_shift, self.sighting_shift)
