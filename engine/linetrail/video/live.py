"""Live video: one timeline across reconnections, and a bound on how far analysis may lag."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from linetrail.events import Gap, GapReason
from linetrail.options import Limits
from linetrail.sources.camera import Camera, Connection, Outage
from linetrail.sources.recording import Recording
from linetrail.video.decoder import Decoder
from linetrail.video.frame import Frame
from linetrail.video.frame_rate import RateCap

T = TypeVar("T")

# A backlog this small rides out one full detection. Past it, analysis skips to the newest frame.
MAX_BACKLOG_SECONDS = 0.5
MAX_BACKLOG_FRAMES = 60
MAX_BACKLOG_PIXELS = 64_000_000  # half a second of 1080p at 60 fps
LONGEST_PAUSE = 5.0  # seconds: a wild timestamp in a recording must not stall its playing
LEAST_STEP = 0.001  # seconds between frames that arrive in one burst


@dataclass
class DamageCount:
    """The packets that could not be decoded, over all of a camera's connections."""

    packets: int = 0


def camera_frames(
    camera: Camera,
    limits: Limits | None = None,
    damage: DamageCount | None = None,
    stop: threading.Event | None = None,
    report: Callable[[Outage], None] | None = None,
) -> Iterator[Frame | Gap]:
    """A camera's frames, until `stop`. Unless there is a way to `report` its outages, a failure
    to connect at all raises `InputError`."""
    read = partial(_decode_connection, limits=limits or Limits(), damage=damage or DamageCount())
    return on_one_timeline(camera.follow(read, report is not None, stop), report)


def _decode_connection(
    connection: Connection, limits: Limits, damage: DamageCount
) -> Iterator[Frame]:
    """One connection's frames, each stamped with when its packet arrived."""
    recording = Recording(connection.container, limits.frame_pixels)
    decoder = Decoder()

    def counted(packets: Iterable[T]) -> Iterator[T]:
        earlier = damage.packets
        for packet in packets:
            yield packet
            damage.packets = earlier + decoder.damaged_packets

    for frame in decoder.decode(recording, counted(connection.packets(recording.stream))):
        yield replace(
            frame,
            time=connection.arrived if connection.untimed else frame.time,
            wall_time=time.time() - (time.monotonic() - connection.arrived),
        )


def on_one_timeline(
    items: Iterable[Frame | Outage], report: Callable[[Outage], None] | None = None
) -> Iterator[Frame | Gap]:
    """Number and time the frames of all connections as one video, with gaps for the outages."""
    index = 0
    last_time = -LEAST_STEP
    accounted_until = 0.0  # every moment before this is in a frame or a gap
    accounted_at: float | None = None  # on the monotonic clock
    offset: float | None = None  # from this connection's times to ours

    def outage_until_now() -> Gap:
        nonlocal accounted_until, accounted_at
        now = time.monotonic()
        start = accounted_until
        accounted_until = round(start + now - (accounted_at or now), 6)
        accounted_at = now
        return Gap(start, accounted_until, 0, GapReason.DISCONNECTED)

    for item in items:
        if isinstance(item, Outage):
            if report:
                report(item)
            offset = None
            yield outage_until_now()
            continue
        if accounted_at is None and item.index:  # a recording that begins part-way
            index, offset = item.index, 0.0
        if offset is None:
            if accounted_at is not None:
                yield outage_until_now()
            offset = accounted_until - item.time
        last_time = round(max(item.time + offset, last_time + LEAST_STEP), 6)
        accounted_until, accounted_at = round(last_time + item.duration, 6), time.monotonic()
        yield replace(item, index=index, time=last_time)
        index += 1


def paced(items: Iterable[T]) -> Iterator[T]:
    """Play a recording at its own speed, as if it were a camera."""
    origin = None
    for item in items:
        if isinstance(item, Frame):
            origin = origin or time.monotonic() - item.time
            origin = min(origin, time.monotonic() + LONGEST_PAUSE - item.time)
            time.sleep(max(origin + item.time - time.monotonic(), 0))
        yield item


class NewestFirst:
    """Decodes on its own thread, and turns the frames that analysis has no time for into gaps."""

    def __init__(self, items: Iterable[Frame | Gap], fps: float | None = None) -> None:
        self._items = items
        self._cap = RateCap(fps)  # frames that nobody wants are no backlog, and leave no gap
        self._waiting: deque[Frame | Gap] = deque()
        self._changed = threading.Condition()
        self._ended = False
        self._error: BaseException | None = None
        self._decoder = threading.Thread(target=self._decode, name="decode", daemon=True)

    def __iter__(self) -> Iterator[Frame | Gap]:
        self._decoder.start()
        try:
            while item := self._take():
                yield item
        finally:
            self.stop()
        if self._error:
            raise self._error

    def stop(self) -> None:
        """End the iteration after what is already decoded. Any thread may call this."""
        with self._changed:
            self._ended = True
            self._changed.notify()

    def join(self) -> None:
        """Wait, after `stop`, until the source is no longer in use and may be closed."""
        if self._decoder.is_alive():
            self._decoder.join()

    def _take(self) -> Frame | Gap | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended)
            return self._waiting.popleft() if self._waiting else None

    def _decode(self) -> None:
        items = iter(self._items)
        try:
            for item in items:
                with self._changed:
                    if self._ended:
                        break
                    if isinstance(item, Gap) or self._cap.keeps(item):
                        self._add(item)
                        self._changed.notify()
        except BaseException as error:
            self._error = None if self._ended else error
        finally:
            self.stop()
            if isinstance(items, Generator):
                items.close()

    def _add(self, item: Frame | Gap) -> None:
        if isinstance(item, Gap):
            self._add_gap(item)
            return
        now = time.time()
        backlog = [frame for frame in self._waiting if isinstance(frame, Frame)]
        if backlog and (
            now - (backlog[0].wall_time or now) > MAX_BACKLOG_SECONDS
            or len(backlog) >= MAX_BACKLOG_FRAMES
            or sum(frame.width * frame.height for frame in backlog) > MAX_BACKLOG_PIXELS
        ):
            self._drop_backlog(until=item.time)
        self._waiting.append(item if item.wall_time else replace(item, wall_time=now))

    def _drop_backlog(self, until: float) -> None:
        stale = list(self._waiting)
        self._waiting.clear()
        ends = [item.time if isinstance(item, Frame) else item.start for item in stale[1:]]
        for item, end in zip(stale, [*ends, until], strict=True):
            gap = item if isinstance(item, Gap) else Gap(item.time, end, 1, GapReason.DROPPED)
            self._add_gap(gap)

    def _add_gap(self, gap: Gap) -> None:
        last = self._waiting[-1] if self._waiting else None
        if isinstance(last, Gap) and last.reason is gap.reason:
            self._waiting[-1] = replace(last, end=gap.end, frames=last.frames + gap.frames)
        else:
            self._waiting.append(gap)
