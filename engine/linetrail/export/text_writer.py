"""What subtitles and transcripts have in common: they are made from a video's sightings."""

from __future__ import annotations

from typing import TextIO

from linetrail.events import FrameResult, Kind, Sighting, Stage, Summary, Track
from linetrail.export.rows import Result
from linetrail.export.writers import Writer
from linetrail.options import Options


class TextWriter(Writer):
    """Sightings come in the order of their ends, so they are gathered and written at the close."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._source = ""
        self._sightings: list[Sighting] = []
        self._unsighted: dict[int, Track] = {}  # those with words that are in no sighting yet
        self._unread: list[Track] = []  # those that are not scenery
        self._was_read = True  # until a track shows that reading was off
        self._is_complete = False
        self._frame: FrameResult | None = None  # the latest
        self._frame_seconds = 1.0  # how long a frame lasts, at the least

    def write(self, source: str, result: Result) -> None:
        self._source = source
        match result:
            case FrameResult():
                self._frame = result
            case Track():
                self._see_track(result)
            case Sighting(stage=Stage.END) if result.cells:
                self._see_sighting(result)
            case Summary():
                self._is_complete = result.complete

    def close(self) -> None:
        if self._unsighted and not (self._is_complete and self._sightings):
            self._sight_the_rest()
        self._write_rest()

    def _write_rest(self) -> None:
        raise NotImplementedError

    @property
    def _size(self) -> tuple[int, int]:
        """The picture's or, if no frame has come, what would have its text in the middle."""
        if self._frame:
            return self._frame.width, self._frame.height
        boxes = [thing.box for thing in (*self._sightings, *self._unsighted.values())]
        lefts, _, rights, bottoms = zip(*boxes or [(0, 0, 1280, 720)], strict=True)
        return max(round(min(lefts) + max(rights)), 1), max(round(1.05 * max(bottoms)), 1)

    def _see_track(self, track: Track) -> None:
        self._was_read = bool(track.text or track.unread)
        seconds = (track.end - track.start) / (track.last_frame - track.first_frame + 1)
        self._frame_seconds = min(self._frame_seconds, seconds or 1)
        if track.text:
            self._unsighted[track.track_id] = track
        elif track.unread and track.kind is not Kind.SCENE:
            self._unread.append(track)

    def _see_sighting(self, sighting: Sighting) -> None:
        # A live sighting that has joined another ends just after it, and has nothing new.
        if self._sightings and set(sighting.track_ids) & set(self._sightings[-1].track_ids):
            return
        self._sightings.append(sighting)
        for track_id in sighting.track_ids:
            self._unsighted.pop(track_id, None)

    def _sight_the_rest(self) -> None:
        """The stream broke off before its last sightings, or only its tracks were asked for."""
        from linetrail.text.replay import replayed
        from linetrail.text.sightings import Sighter  # it loads models, which clients seldom need

        tracks = list(self._unsighted.values())
        times = [0, *(track.end for track in tracks), self._frame.time if self._frame else 0]
        events = Sighter(Options(read=True)).apply(replayed(tracks, self._size, times))
        self._sightings += [event for event in events if isinstance(event, Sighting)]
