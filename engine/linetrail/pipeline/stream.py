"""One video's way from frames to final events: tracking, reading, selection and the summary."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import replace

from linetrail.continuity.open_tracks import Checkpoint
from linetrail.detection import Detector
from linetrail.detection.stages import ARRANGEMENTS, IN_VIDEO
from linetrail.errors import InputError
from linetrail.events import (
    Discard,
    Event,
    FrameResult,
    Gap,
    GapReason,
    GraphCounts,
    Summary,
    Track,
    TrackStart,
    time_of,
)
from linetrail.gestures import Pointer, find_line
from linetrail.models import Models
from linetrail.options import Gesture, Method, Options
from linetrail.pipeline.field_events import FieldEvents
from linetrail.pipeline.idle import IdleTracker
from linetrail.pipeline.photos import HeldFrames
from linetrail.pipeline.thread_pools import one_thread
from linetrail.reading import Recogniser, reader_of
from linetrail.reading.stills import still_detector
from linetrail.selection import EventFilter
from linetrail.text.sightings import Sighter
from linetrail.tracking import Judge, LineTracker
from linetrail.video import Frame
from linetrail.video.frame_rate import RateCap


def detector_for(options: Options, models: Models, in_video: bool = False) -> Detector:
    if not in_video:
        return still_detector(models, options.method, options.guides)
    is_thorough = options.every_frame or options.method is not Method.AUTO
    stages = ARRANGEMENTS[options.method] if is_thorough else IN_VIDEO
    return Detector(models, options.method, options.guides, stages)


def tracker_for(options: Options, models: Models, recogniser: Recogniser | None) -> LineTracker:
    detector = detector_for(options, models, in_video=True)
    return LineTracker(
        options, detector, reader_of(models.quick), Judge(models.tracker), recogniser
    )


class Stream:
    """Get one from `Engine.stream`. Either `run` it, or call `update` and then `finish`."""

    def __init__(self, models: Models, recogniser: Recogniser | None, options: Options) -> None:
        self._tracker: LineTracker | IdleTracker = IdleTracker()
        if not options.only_fields:
            self._tracker = tracker_for(options, models, recogniser if options.read else None)
        self._fields = None
        if options.fields and recogniser:
            self._fields = FieldEvents(options, Detector(models, stages=IN_VIDEO), recogniser)
        self._detector = detector_for(options, models)
        self._options = options
        self._selection = options.selection
        self._length = 0.0  # seconds of video so far
        self._pointer = Pointer(options.gesture)
        self._filter = EventFilter(options, defers_keep=True)
        self._held = HeldFrames() if options.read and (options.crops or options.scenes) else None
        photograph = self._held.photograph if self._held else None
        self._sighter = Sighter(options, photograph, models.subtitles) if options.read else None
        self._cap = RateCap(options.fps)
        self._frames = 0
        self._dropped_frames = 0
        self._clock_offset: float | None = None  # from a live video's time to Unix time
        self._offsets_at_start: dict[int, float] = {}  # by open track: arrival times jitter

    @property
    def graph(self) -> GraphCounts:
        return self._tracker.graph

    @property
    def seconds(self) -> Mapping[str, float]:
        """The CPU time of each stage so far."""
        return self._tracker.seconds | (self._fields.stopwatch.seconds if self._fields else {})

    def point(self, gesture: Gesture) -> None:
        """From now on, report only the line that this points at. Any thread may call this."""
        self._pointer.point(gesture)

    def run(
        self,
        frames: Iterable[Frame | Gap],
        damaged_packets: Callable[[], int] = lambda: 0,
        stop: threading.Event | None = None,
    ) -> Generator[Event, None, None]:
        """All events. If `frames` raises, its error follows the open tracks and the summary."""
        source = iter(frames)
        while not (stop and stop.is_set()):
            try:
                item = next(source, None)
                if item is None:
                    self._check_length()
            except BaseException:
                yield from self.finish(False, damaged_packets())
                raise
            if item is None or self._is_past_the_end(item):
                break
            yield from self.update(item)
        yield from self.finish(not (stop and stop.is_set()), damaged_packets())

    @one_thread
    def update(self, item: Frame | Gap) -> list[Event]:
        if isinstance(item, Gap):
            self._dropped_frames += item.frames if item.reason is GapReason.DROPPED else 0
            # Nobody knows what passes while a camera is away, so no track outlasts that.
            is_outage = item.reason is GapReason.DISCONNECTED
            events = self._tracker.finish() if is_outage else self._tracker.interrupt()
            if self._fields and is_outage:
                self._fields.finish(lost_at=item.start)
            return self._final([*events, item])
        self._length = round(item.time + item.duration, 5)
        if self._length <= self._options.begins or self._is_past_the_end(item):
            return []
        if not self._frames:
            self._options.check_within(*item.size)
        gesture = self._pointer.due(item)
        if not self._cap.keeps(item) and not gesture:
            return []
        self._frames += 1
        if item.wall_time is not None:
            self._clock_offset = item.wall_time - item.time
        if self._held:
            self._held.add(item)
        if self._fields:
            self._fields.update(item)
        if gesture and (line := find_line(self._detector, item.bgr(), gesture)):
            self._tracker.follow(line.ribbon)
        return self._final(self._tracker.update(item))

    def due_checkpoint(self) -> Checkpoint | None:
        """For a receiver that may outlive the stream. Ask after each frame's events."""
        return self._filter.due_checkpoint(self._tracker.kinds)

    @one_thread
    def finish(self, complete: bool = True, damaged_packets: int = 0) -> list[Event]:
        """The frames still held, the open tracks, and the summary."""
        events = self._tracker.finish()
        if self._fields:
            self._fields.finish()
        counts = self._frames, self._dropped_frames, damaged_packets
        return self._final([*events, Summary(complete, *counts, self.graph, self.seconds)])

    def _check_length(self) -> None:
        gesture = self._options.gesture
        wanted = max(self._selection.start, gesture.time if gesture else 0.0)
        if 0 < self._length <= wanted:
            raise InputError(f"it ends at {self._length:g} s, so it has no frame at {wanted:g} s")

    def _is_past_the_end(self, item: Frame | Gap) -> bool:
        time = item.start if isinstance(item, Gap) else item.time
        return self._selection.end is not None and time >= self._selection.end

    def _final(self, events: Iterable[Event]) -> list[Event]:
        events = self._filter.apply(events)
        if self._sighter:
            events = self._sighter.apply(events)
        if self._fields:
            events = self._fields.among(events)
        final = list(self._with_wall_times(events))
        if self._held:
            self._held.release(final)
        return final

    def _with_wall_times(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            offset, time = self._clock_offset, time_of(event)
            if offset is None or time is None or isinstance(event, FrameResult | Summary):
                yield event
                continue
            if isinstance(event, TrackStart):
                self._offsets_at_start[event.track_id] = offset
            elif isinstance(event, Track):
                offset = self._offsets_at_start.pop(event.track_id, offset)
            elif isinstance(event, Discard):
                self._offsets_at_start.pop(event.track_id, None)
            yield replace(event, wall_time=time + offset)
