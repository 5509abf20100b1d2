"""The fewest events from which `Rows` learns what some ended tracks did."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from linetrail.events import (
    Event,
    FrameResult,
    Origin,
    Polygon,
    Summary,
    Track,
    TrackedLine,
    TrackStart,
)


def replayed(
    tracks: Sequence[Track],
    size: tuple[int, int],
    times: Sequence[float],
    outline: Callable[[Track, float], Polygon] = lambda track, _: track.polygon,
) -> Iterator[Event]:
    """There is a frame at each of `times`, and at each track's start."""
    coming = sorted(tracks, key=lambda track: track.start, reverse=True)
    showing: list[Track] = []
    for frame, time in enumerate(sorted({*times, *(track.start for track in tracks)})):
        yield from (track for track in showing if track.end <= time)
        showing = [track for track in showing if track.end > time]
        while coming and coming[-1].start <= time:
            showing.append(coming.pop())
            yield TrackStart(showing[-1].track_id, frame, time)
        lines = (TrackedLine(t.track_id, outline(t, time), 1, Origin.CARRIED) for t in showing)
        yield FrameResult(frame, time, *size, tuple(lines))
    yield from showing
    yield Summary(True, 0)
