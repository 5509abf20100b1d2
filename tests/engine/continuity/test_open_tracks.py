from linetrail.continuity.open_tracks import Checkpoint, OpenTracks
from linetrail.events import (
    Discard,
    FrameResult,
    Kind,
    Origin,
    Summary,
    Track,
    TrackedLine,
    TrackStart,
)

BOX = ((0, 0), (90, 0), (90, 20), (0, 20))


def frame(index, *ids):
    lines = tuple(TrackedLine(track_id, BOX, 0.9, Origin.CARRIED) for track_id in ids)
    return FrameResult(index, index / 10, 100, 100, lines)


def after(*events):
    tracks = OpenTracks()
    for event in events:
        tracks.see(event)
    return tracks


def test_a_broken_stream_ends_its_tracks_as_its_checkpoint_says_and_where_they_were_last_seen():
    starts = [TrackStart(track_id, 0, 0.0) for track_id in (1, 2, 3)]
    kept = Track(1, 0, 0, 0.0, 0.1, 0, BOX, 0.9, Kind.FIXED, "Gate")
    tracks = after(*starts, frame(0, 1, 2, 3), Checkpoint(0, (kept,), (2,)), frame(1, 1), frame(2))
    track, *rest = tracks.farewell()
    assert (track.last_frame, track.end, track.text, track.kind) == (1, 0.2, "Gate", Kind.FIXED)
    assert rest == [Discard(2, 0.2), Discard(3, 0.2), Summary(False, 3)]


def test_a_stream_that_sent_its_summary_needs_no_farewell():
    assert after(frame(0), Summary(True, 1), Checkpoint()).farewell() == []


def test_a_track_is_open_until_its_ending_however_long_it_is_hidden():
    starts = TrackStart(1, 0, 0.0), TrackStart(2, 0, 0.0)
    tracks = after(*starts, frame(0, 1, 2), Discard(2, 0.1), frame(1000))
    assert tracks.introductions() == [starts[0]]
