"""A camera's recent events, which any number of watchers read at their own pace."""

from __future__ import annotations

import asyncio
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from linetrail.continuity.open_tracks import Checkpoint, OpenTracks
from linetrail.events import (
    Discard,
    Event,
    FrameResult,
    Sighting,
    Stage,
    TextReading,
    Track,
    TrackStart,
)
from linetrail_api import convert
from linetrail_server.pool.job import new_stream_id
from linetrail_server.refusal import Refusal

ENTRY_OVERHEAD = 250  # bytes that Python spends on keeping one event

Subject = tuple[str, int]  # "track" or "sighting", and its id


@dataclass(frozen=True, slots=True)
class Position:
    """How far the stream had come with one event."""

    sequence: int = 0
    time: float = 0.0


@dataclass(frozen=True, slots=True)
class Entry:
    before: Position
    position: Position
    subject: Subject | None
    stage: Stage | None  # what it does to its subject
    data: bytes


class Buffer:
    """The newest entries that fit in a number of bytes."""

    def __init__(self, size: int) -> None:
        self.forgotten = Position()  # of the newest entry that has gone
        self._entries: deque[Entry] = deque()
        self._spare_bytes = size

    def add(self, entry: Entry) -> Iterator[Entry]:
        """Yields the entries that make way for it."""
        self._entries.append(entry)
        self._spare_bytes -= len(entry.data) + ENTRY_OVERHEAD
        while self._spare_bytes < 0 and len(self._entries) > 1:
            oldest = self._entries.popleft()
            self._spare_bytes += len(oldest.data) + ENTRY_OVERHEAD
            self.forgotten = oldest.position
            yield oldest

    def after(self, position: Position) -> Entry | None:
        index = bisect_right(self._entries, position.sequence, key=attrgetter("position.sequence"))
        return self._entries[index] if index < len(self._entries) else None


class Feed:
    """Publishing never waits for a watcher. Frames are kept apart from the other events, which
    are fewer and worth more."""

    def __init__(self, replay_bytes: int) -> None:
        self.stream_id = new_stream_id()
        self.tracks = OpenTracks()
        self.checkpoint = Checkpoint()
        self.head = Position()
        self.frames, self.events = Buffer(replay_bytes), Buffer(replay_bytes)
        # The first and the last word on each subject that was open at `events.forgotten`.
        self.carried_over: dict[Subject, dict[Stage | None, Entry]] = {}
        self.ending: Refusal | None = None
        self._news = asyncio.Event()

    def publish(self, event: Event | Checkpoint) -> None:
        self.tracks.see(event)
        if isinstance(event, Checkpoint):
            self.checkpoint = event
        else:
            self._keep(event)
        self.wake()

    def end(self, reason: Refusal) -> None:
        self.ending = self.ending or reason
        self.wake()

    def wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def wait(self) -> None:
        await self._news.wait()

    def _keep(self, event: Event) -> None:
        before, self.head = self.head, Position(self.head.sequence + 1, self.tracks.time)
        data = convert.to_event(event, self.stream_id, self.head.sequence).SerializeToString()
        buffer = self.frames if isinstance(event, FrameResult) else self.events
        subject, stage = subject_of(event)
        for old in buffer.add(Entry(before, self.head, subject, stage, data)):
            if old.subject and old.stage is Stage.END:
                self.carried_over.pop(old.subject, None)
            elif old.subject:
                self.carried_over.setdefault(old.subject, {})[old.stage] = old


def subject_of(event: Event) -> tuple[Subject, Stage] | tuple[None, None]:
    match event:
        case TrackStart():
            return ("track", event.track_id), Stage.NEW
        case TextReading():
            return ("track", event.track_id), Stage.UPDATE
        case Track() | Discard():
            return ("track", event.track_id), Stage.END
        case Sighting():
            return ("sighting", event.id), event.stage
        case _:
            return None, None
