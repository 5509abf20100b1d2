"""Remembers a stream's open tracks, for whoever joins it late or outlives it."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field, replace

from linetrail.events import (
    Discard,
    Event,
    FieldValue,
    FrameResult,
    Gap,
    GapReason,
    Kind,
    Sighting,
    Stage,
    Summary,
    TextReading,
    Track,
    TrackedLine,
    TrackStart,
)


@dataclass(frozen=True)
class Checkpoint:
    """How open tracks would end if their stream broke off now.

    Only their stream can say: a receiver knows neither their kinds nor the text that was
    filtered out, and may not have asked for frames.
    """

    time: float = 0.0
    tracks: tuple[Track, ...] = ()
    rejected: tuple[int, ...] = ()


@dataclass
class _Open:
    start: TrackStart
    shown: tuple[FrameResult, TrackedLine] | None = None  # most recently
    reading: TextReading | None = None
    matched: set[str] = field(default_factory=set)
    draft: Track | None = None  # from the last checkpoint, if that kept it


class OpenTracks:
    """Show it a stream's events and checkpoints, in order. Frames are optional."""

    def __init__(self) -> None:
        self.time = 0.0  # the latest moment that the events have reached
        self.frames = 0
        self.dropped_frames = 0
        self.damaged_packets = 0  # for its owner to count: no event reports them
        self.has_begun = False
        self._has_ended = False
        self._frame: FrameResult | None = None
        self._frame_duration = 0.0
        self._clock_offset: float | None = None
        self._tracks: dict[int, _Open] = {}
        self._sightings: dict[int, Sighting] = {}
        self._fields: dict[str, FieldValue] = {}

    def __len__(self) -> int:
        return len(self._tracks)

    def see(self, event: Event | Checkpoint) -> None:
        self.has_begun = True
        match event:
            case FrameResult():
                self._see_frame(event)
            case TrackStart():
                self._reach(event.start, event.wall_time)
                self._tracks[event.track_id] = _Open(event)
            case TextReading() if track := self._tracks.get(event.track_id):
                self._reach(event.time)
                track.reading = event
                track.matched.update(event.matches)
            case Track() | Discard():
                self._reach(event.end if isinstance(event, Track) else event.time)
                self._tracks.pop(event.track_id, None)
            case Sighting(stage=Stage.END):
                self._sightings.pop(event.id, None)
            case Sighting():
                self._sightings[event.id] = event
            case FieldValue():
                self._fields[event.name] = event
            case Gap():
                self._reach(event.end)
                self.dropped_frames += event.frames if event.reason is GapReason.DROPPED else 0
            case Summary():
                self._has_ended = True
            case Checkpoint():
                self._reach(event.time)
                drafts = {draft.track_id: draft for draft in event.tracks}
                for track_id in self._tracks.keys() & {*drafts, *event.rejected}:
                    self._tracks[track_id].draft = drafts.get(track_id)

    def wall_time(self, time: float) -> float | None:
        """A time of a live stream, in Unix seconds."""
        return None if self._clock_offset is None else time + self._clock_offset

    def started_at(self, track_id: int) -> float:
        return self._tracks[track_id].start.start

    def matches(self, track_id: int) -> set[str]:
        """The names of the patterns that any reading of an open track has matched."""
        return self._tracks[track_id].matched if track_id in self._tracks else set()

    def introductions(self) -> list[Event]:
        """What a newcomer has to know before the next event makes sense."""
        tracks = [e for track in self._tracks.values() for e in (track.start, track.reading) if e]
        sightings = (replace(s, stage=Stage.NEW) for s in self._sightings.values())
        return [*tracks, *sightings, *self._fields.values()]

    def as_last_seen(self) -> list[Track]:
        """The open tracks that any frame has shown, unjudged and of unknown kind."""
        return [self._from_frame(t, *t.shown) for t in self._tracks.values() if t.shown]

    def endings(self) -> list[Event]:
        """End all that was open in a stream that broke off, as its last checkpoint said."""
        endings = [self._ending(track) for track in self._tracks.values()]
        ends = {ending.track_id: ending.end for ending in endings if isinstance(ending, Track)}
        sightings = [
            replace(s, stage=Stage.END, end=max(ends.get(i, s.end) for i in s.track_ids))
            for s in self._sightings.values()
        ]
        known = (name for name, latest in self._fields.items() if latest.value is not None)
        lost = [FieldValue(name, None, 0.0, self.time, self.wall_time(self.time)) for name in known]
        return [*endings, *sightings, *lost]

    def missed_endings(self, open_sighting_ids: Container[int]) -> list[Event]:
        """End the sightings that their stream no longer has open."""
        over = (s for s in self._sightings.values() if s.id not in open_sighting_ids)
        return [replace(sighting, stage=Stage.END) for sighting in over]

    def farewell(self) -> list[Event]:
        """The endings and an incomplete summary, unless the stream sent its own."""
        if self._has_ended:
            return []
        counts = self.frames, self.dropped_frames, self.damaged_packets
        return [*self.endings(), Summary(False, *counts)]

    def _reach(self, time: float, wall_time: float | None = None) -> None:
        self.time = max(self.time, time)
        if wall_time is not None:
            self._clock_offset = wall_time - time

    def _see_frame(self, frame: FrameResult) -> None:
        if self._frame and frame.frame == self._frame.frame + 1:
            step = frame.time - self._frame.time
            self._frame_duration = min(step, self._frame_duration or step)
        self._frame = frame
        self._reach(frame.time, frame.wall_time)
        self.frames += 1
        for line in frame.lines:
            if track := self._tracks.get(line.track_id):
                track.shown = frame, line

    def _ending(self, track: _Open) -> Track | Discard:
        draft = track.draft
        if draft is None:
            return Discard(track.start.track_id, self.time, self.wall_time(self.time))
        if track.shown and (frame := track.shown[0]).frame > draft.last_frame:
            draft = replace(draft, last_frame=frame.frame, end=self._end_of(frame))
        return replace(draft, wall_time=track.start.wall_time)

    def _end_of(self, frame: FrameResult) -> float:
        return round(frame.time + self._frame_duration, 6)

    def _from_frame(self, track: _Open, frame: FrameResult, line: TrackedLine) -> Track:
        reading = track.reading
        return Track(
            track_id=line.track_id,
            first_frame=track.start.first_frame,
            last_frame=frame.frame,
            start=track.start.start,
            end=self._end_of(frame),
            best_frame=frame.frame,
            polygon=line.polygon,
            confidence=line.confidence,
            kind=Kind.UNKNOWN,
            text=reading.text if reading else None,
            text_confidence=reading.confidence if reading else None,
        )
