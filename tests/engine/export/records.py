"""Events for tests of what consumes them."""

from linetrail.events import FrameResult, Kind, Origin, Summary, Track, TrackedLine, TrackStart

RATE = 25
WIDTH, HEIGHT = 1280, 720


def box(x, y, width, height):
    """A level outline around a middle."""
    left, top, right, bottom = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return (left, top), (right, top), (right, bottom), (left, bottom)


def track(text, start=1.0, end=3.0, x=640, y=660, height=36, kind=Kind.FIXED, id=1, **fields):
    first, last = round(start * RATE), round(end * RATE) - 1
    polygon = box(x, y, len(text or "unread") * height / 2, height)
    return Track(
        id, first, last, start, end, first, polygon, 0.9, kind, text, text and 0.99, **fields
    )


def events_of(tracks, seconds):
    """What a tracker that found these tracks would send."""
    count = round(seconds * RATE)
    for index in range(count):
        showing = [t for t in tracks if t.first_frame <= index <= t.last_frame]
        yield from (
            TrackStart(t.track_id, index, t.start) for t in showing if t.first_frame == index
        )
        lines = tuple(TrackedLine(t.track_id, t.polygon, 0.9, Origin.CARRIED) for t in showing)
        yield FrameResult(index, index / RATE, WIDTH, HEIGHT, lines)
        yield from (t for t in showing if t.last_frame == index)
    yield Summary(True, count)
