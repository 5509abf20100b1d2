"""Turns a call's responses into events, and ends the open tracks when the server cannot."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from linetrail.continuity.open_tracks import Checkpoint, OpenTracks
from linetrail.continuity.splice import Splicer
from linetrail.events import (
    EVENT_NAMES,
    Discard,
    Event,
    Gap,
    Summary,
    Track,
    TrackStart,
)
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb

log = logging.getLogger("linetrail_client")


class Receiver:
    """Whatever its user wants, it asks for the events that tell which tracks are open."""

    def __init__(self, wanted: Iterable[type[Event]], *always: type[Event]) -> None:
        self._wanted = {*(list(wanted) or EVENT_NAMES), *always}
        needed = self._wanted | {TrackStart, Track, Discard}
        # No type means all, also to an older server, which would refuse the name of a newer one.
        self.event_types = sorted(convert.to_event_types(needed if needed < {*EVENT_NAMES} else ()))
        self._tracks = OpenTracks()

    @property
    def has_begun(self) -> bool:
        return self._tracks.has_begun

    def farewell(self) -> list[Event]:
        """The last events, if there will be no more responses."""
        return self._passed(self._tracks.farewell())

    def _passed(self, events: list[Event]) -> list[Event]:
        for event in events:
            self._tracks.see(event)
        return [event for event in events if type(event) in self._wanted]


class UploadReceiver(Receiver):
    def __init__(self, wanted: Iterable[type[Event]]) -> None:
        super().__init__(wanted, Summary)

    def receive(self, response: pb.TrackResponse) -> list[Event]:
        if response.HasField("checkpoint"):
            self._tracks.see(convert.from_message(response.checkpoint, Checkpoint))
        event = convert.from_event(response.event)
        return self._passed([event]) if event else []


class CameraReceiver(Receiver):
    """Makes one run of events out of any number of calls, to any number of servers."""

    def __init__(self, name: str, wanted: Iterable[type[Event]]) -> None:
        super().__init__(wanted, Gap, Summary)
        self._name = name
        self._splicer = Splicer()
        self._bookmark = pb.Bookmark()
        self._held: list[pb.WatchCameraResponse] = []  # until a bookmark covers them

    def next_request(self) -> pb.WatchCameraRequest:
        self._held.clear()
        return pb.WatchCameraRequest(
            name=self._name,
            event_types=self.event_types,
            resume_after=self._bookmark,
            checkpoints=True,
        )

    def receive(self, response: pb.WatchCameraResponse) -> list[Event]:
        self._held.append(response)
        if not response.HasField("bookmark"):
            return []
        held, self._held = self._held, []
        is_new_stream = self._bookmark.stream_id not in ("", response.bookmark.stream_id)
        self._bookmark = response.bookmark
        events: list[Event] = []
        for message in held:
            match convert.from_event(message.event):
                case None:
                    self._note(message)
                case Gap(end=time) if is_new_stream:  # how a server greets a foreign bookmark
                    is_new_stream = False
                    events += self._passed(self._tracks.endings())
                    events += self._passed([self._splicer.bridge(self._tracks.time, time)])
                case Summary():
                    pass  # that stream has ended, but the camera has not
                case event:
                    events += self._passed([self._splicer.add(event)])
        shift = self._splicer.sighting_shift
        still_open = {number + shift for number in self._bookmark.open_sighting_ids}
        return events + self._passed(self._tracks.missed_endings(still_open))

    def _note(self, message: pb.WatchCameraResponse) -> None:
        if message.HasField("checkpoint"):
            checkpoint = convert.from_message(message.checkpoint, Checkpoint)
            self._tracks.see(self._splicer.add_checkpoint(checkpoint))
        elif message.camera.state == pb.CAMERA_STATE_DOWN:
            log.warning("camera %s is down: %s", self._name, message.camera.problem)
