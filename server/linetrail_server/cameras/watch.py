"""One watcher's way through a feed: it gets each event once, or a gap in its place."""

from __future__ import annotations

from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import nullcontext

import structlog

from linetrail.continuity.open_tracks import Checkpoint
from linetrail.events import Discard, Event, Gap, GapReason, Stage
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.feed import Entry, Feed, Position, Subject, subject_of
from linetrail_server.cameras.supervisor import Supervisor
from linetrail_server.messages import Preview
from linetrail_server.refusal import Refusal

Response = pb.WatchCameraResponse

PREVIEWS_KEPT = 8  # for a watcher that is behind; older frames reach it without their pictures


async def watch(
    camera: Supervisor, request: pb.WatchCameraRequest, send: Callable[[Response], Awaitable[None]]
) -> None:
    """It ends only by raising."""
    previews: deque[Preview] = deque(maxlen=PREVIEWS_KEPT)
    previewing = camera.audience.viewing(previews.append) if request.previews else nullcontext()
    with camera.watched() as feed, previewing:
        structlog.contextvars.bind_contextvars(camera=camera.name, stream_id=feed.stream_id)
        cursor, told = Cursor(feed, request), None
        while True:
            condition = camera.status.state, camera.status.problem
            news = camera.describe() if told != condition else None
            told = condition
            responses = cursor.read(news)
            for response in responses:
                if previews and response.event.HasField("frame"):
                    frame = response.event.frame.frame
                    response.preview = next((p.jpeg for p in previews if p.frame == frame), b"")
                await send(response)
            if not responses and feed.ending:
                raise Refusal(feed.ending.code, feed.ending.message)
            if not responses:
                await feed.wait()


class Cursor:
    """All that it must remember is in its bookmark, so another call can take over from there."""

    def __init__(self, feed: Feed, request: pb.WatchCameraRequest) -> None:
        self._feed = feed
        self._wanted = convert.wanted_events(request.event_types, always=["gap", "summary"])
        self._wants_checkpoints = request.checkpoints
        self._checkpoint: Checkpoint | None = None  # the last one sent
        self._frames_from = self._owed_frames_from = Position()
        self._greeting: list[Event] = []
        self._open: set[Subject] = set()
        bookmark = request.resume_after
        if bookmark.stream_id == feed.stream_id and bookmark.sequence <= feed.head.sequence:
            self._at = Position(bookmark.sequence, bookmark.time)
            self._open.update(("track", number) for number in bookmark.open_track_ids)
            self._open.update(("sighting", number) for number in bookmark.open_sighting_ids)
        elif request.replay and not bookmark.stream_id:
            self._at = Position()
            self._frames_from = self._owed_frames_from = feed.head
        else:
            self._at = feed.head
            if bookmark.stream_id:
                self._greeting.append(self._gap(0.0, feed.head.time, GapReason.DISCONNECTED))
            self._greeting += feed.tracks.introductions()
            self._open.update(subject for subject, _ in map(subject_of, self._greeting) if subject)

    def read(self, camera: pb.Camera | None = None) -> list[Response]:
        """The next messages, if any, after the camera's state. The last one has a bookmark."""
        responses = [Response(camera=camera)] if camera else []
        events = self._if_wanted([self._message(event) for event in self._greeting])
        self._greeting = []
        while not events and self._at.sequence < self._feed.head.sequence:
            events = self._if_wanted(self._step())
        responses += [Response(event=event) for event in events]
        if checkpoint := self._due_checkpoint():
            responses.append(Response(checkpoint=convert.to_message(checkpoint, pb.Checkpoint)))
        if responses:
            bookmark = responses[-1].bookmark
            bookmark.stream_id = self._feed.stream_id
            bookmark.sequence, bookmark.time = self._at.sequence, self._at.time
            for sort, number in self._open:
                ids = bookmark.open_track_ids if sort == "track" else bookmark.open_sighting_ids
                ids.append(number)
        return responses

    def _step(self) -> list[pb.Event]:
        feed, at = self._feed, self._at
        if at.sequence < feed.events.forgotten.sequence:
            return self._catch_up()
        event = feed.events.after(at)
        if event and event.before.sequence == at.sequence:
            return [self._take(event)]
        frames_end = event.before if event else feed.head
        if "frame" not in self._wanted:
            self._at = frames_end
            return []
        if self._frames_from.sequence <= at.sequence < feed.frames.forgotten.sequence:
            self._frames_from = feed.head  # or it would stay as far behind as frames are kept
        if at.sequence >= self._frames_from.sequence:
            frame = feed.frames.after(at)
            assert frame
            return [self._take(frame)]
        self._at = min(frames_end, self._frames_from, key=lambda position: position.sequence)
        if self._at.sequence <= self._owed_frames_from.sequence:
            return []
        gap = self._gap(at.time, self._at.time, GapReason.MISSED, self._at.sequence - at.sequence)
        return [self._message(gap, self._at.sequence)]

    def _take(self, entry: Entry) -> pb.Event:
        self._at = entry.position
        if entry.subject and entry.stage is Stage.END:
            self._open.discard(entry.subject)
        elif entry.subject:
            self._open.add(entry.subject)
        return pb.Event.FromString(entry.data)

    def _catch_up(self) -> list[pb.Event]:
        """A gap up to the oldest event that is kept, and what became of the tracks in it."""
        feed, at, edge = self._feed, self._at, self._feed.events.forgotten
        gap = self._gap(at.time, edge.time, GapReason.MISSED)
        lost = sorted(n for sort, n in self._open - feed.carried_over.keys() if sort == "track")
        discards: list[Event] = [Discard(track_id, gap.start, gap.wall_time) for track_id in lost]
        events = [self._message(event) for event in (gap, *discards)]
        for entries in feed.carried_over.values():
            for entry in entries.values():
                if entry.position.sequence > at.sequence:
                    events.append(pb.Event.FromString(entry.data))
                    events[-1].sequence = 0
        self._at, self._open = edge, set(feed.carried_over)
        return events

    def _due_checkpoint(self) -> Checkpoint | None:
        """It tells of the present, so it waits until the watcher is there."""
        latest = self._feed.checkpoint
        is_due = self._at.sequence == self._feed.head.sequence and latest is not self._checkpoint
        if not (self._wants_checkpoints and is_due):
            return None
        self._checkpoint = latest
        return latest

    def _gap(self, start: float, end: float, reason: GapReason, frames: int = 0) -> Gap:
        start = min(end, start)
        return Gap(start, end, frames, reason, self._feed.tracks.wall_time(start))

    def _message(self, event: Event, sequence: int = 0) -> pb.Event:
        return convert.to_event(event, self._feed.stream_id, sequence)

    def _if_wanted(self, events: list[pb.Event]) -> list[pb.Event]:
        return [event for event in events if event.WhichOneof("body") in self._wanted]
