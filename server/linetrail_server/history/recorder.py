"""Turns one stream of a camera into the store's entries."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from linetrail.events import Event, FieldValue, FrameResult, Gap, GapReason, Sighting, Stage
from linetrail.history.camera_writer import Gone, Opened, Seen, Watched
from linetrail.history.clocks import Clocks
from linetrail.history.records import CameraGap, CameraValue
from linetrail_server.history.keeper import Keeper

REPORT_SECONDS = 2.0  # after a kill, the stored gap begins at most this much too early
PICTURES_SHARE = 0.75  # of the buffer; the rest is for words alone


class Recorder:
    """Passes every event on to `publish`: a sighting only once it is stored, so that whatever a
    watcher has heard is safe. Its crop goes with it only if the camera has `crops`."""

    def __init__(
        self,
        keeper: Keeper,
        camera: str,
        stream_id: str,
        crops: bool,
        publish: Callable[[Event], None],
    ) -> None:
        self._keeper, self._camera, self._stream_id = keeper, camera, stream_id
        self._crops, self._publish = crops, publish
        self._size = 0, 0
        self._clocks = Clocks()
        self._watched: Watched | None = None  # and not yet reported
        self._is_reporting = False
        self._missed: CameraGap | None = None  # for want of room in the buffer
        self._in_view: set[int] = set()  # the sightings whose ends the store is owed
        self._stored = keeper.metrics.sightings.labels(camera)
        self._read_fields: set[str] = set()  # those whose last value was not None
        keeper.add(Opened(camera, stream_id))

    def see(self, event: Event) -> None:
        match event:
            case FrameResult():
                self._size = event.width, event.height
                self._watch(event.wall_time or time.time())
            case Sighting():
                self._store(event)
                return
            case FieldValue():
                self._note(
                    event.name, event.wall_time or time.time(), event.value, event.confidence
                )
            case Gap(reason=GapReason.DROPPED):
                since = event.wall_time or time.time()
                until = since + event.end - event.start
                self._add(CameraGap(self._camera, since, until, event.reason, event.frames), since)
            case Gap():
                self._pause()
        self._publish(event)

    def stop(self) -> None:
        """The job has ended, so its fields' values no longer hold."""
        for name in sorted(self._read_fields):
            self._note(name, time.time(), None, 0.0)
        self._pause()

    def _note(self, name: str, wall_time: float, value: str | None, confidence: float) -> None:
        (self._read_fields.discard if value is None else self._read_fields.add)(name)
        self._add(CameraValue(self._camera, name, wall_time, value, confidence), wall_time)

    def _add(self, entry: CameraGap | CameraValue, since: float) -> None:
        if self._keeper.fullness < 1:
            self._keeper.add(entry)
        else:
            self._miss(since)

    def _pause(self) -> None:
        """Nobody is watching, until the next frame."""
        self._report()
        self._watched = None

    def _watch(self, now: float) -> None:
        if not self._watched:
            self._watched = Watched(self._camera, self._stream_id, now, now, resumes=True)
            self._report()
        self._watched = replace(self._watched, until=now)
        if abs(now - self._watched.since) >= REPORT_SECONDS and not self._is_reporting:
            self._report()

    def _report(self) -> None:
        if self._missed:
            self._keeper.add(self._missed)
            self._missed = None
        if watched := self._watched:
            self._is_reporting = True
            self._keeper.add(watched, self._reported)
            self._watched = replace(watched, since=watched.until, resumes=False)

    def _reported(self, _: bool) -> None:
        self._is_reporting = False

    def _store(self, sighting: Sighting) -> None:
        since, fullness = sighting.wall_time or time.time(), self._keeper.fullness
        is_first, is_last = sighting.id not in self._in_view, sighting.stage is Stage.END
        if is_last:
            self._in_view.discard(sighting.id)
        is_tick = self._clocks.has_only_ticked(sighting.text, since + sighting.end - sighting.start)
        is_owed = is_last and not is_first
        if is_tick and not is_owed:
            return
        if fullness >= 1 and not is_owed:
            if is_first and is_last:
                self._keeper.metrics.lost.inc()
                self._miss(since)
            return
        if not is_last:
            self._in_view.add(sighting.id)
        kept = sighting if fullness < PICTURES_SHARE else replace(sighting, crop=None, scene=None)

        def stored(is_stored: bool) -> None:
            if is_stored:
                self._stored.inc(is_first)
            elif is_last:
                self._keeper.metrics.lost.inc()
                self._keeper.add(Gone(self._camera, self._stream_id, sighting.id))
                self._miss(since)
            self._publish(replace(kept, crop=kept.crop if self._crops else None, scene=None))

        self._keeper.add(Seen(self._camera, self._stream_id, since, kept, *self._size), stored)

    def _miss(self, since: float) -> None:
        since = min(since, self._missed.since) if self._missed else since
        self._missed = CameraGap(self._camera, since, time.time(), GapReason.MISSED)
