"""Applies a selection to one stream's events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from linetrail.continuity.open_tracks import Checkpoint, OpenTracks
from linetrail.events import Discard, Event, FrameResult, Kind, TextReading, Track, TrackStart
from linetrail.options import Options
from linetrail.selection.selector import Selector, keeps_place

CHECKPOINT_SECONDS = 1.0  # of video


class EventFilter:
    """A start is held until its track has a line in a searched place. A reading is held until its
    track has lasted long enough or, when only some kinds are wanted, until it ends. A track that
    was announced and is then rejected ends with a `Discard`.

    With `defers_keep`, what lacks only a `keep` pattern passes, to be judged with its other rows.
    """

    def __init__(self, options: Options, defers_keep: bool = False) -> None:
        self._selector = self._whole_selector = Selector(options)
        if defers_keep:
            self._selector = Selector(
                replace(options, selection=replace(options.selection, keep=()))
            )
        self._open = OpenTracks()  # with every reading, wanted or not
        self._unannounced: dict[int, TrackStart] = {}
        self._held: dict[int, TextReading] = {}
        self._checkpoint_at = 0.0

    def apply(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            match event:
                case TrackStart():
                    self._open.see(event)
                    self._unannounced[event.track_id] = event
                case FrameResult():
                    yield from self._frame(event)
                case TextReading():
                    yield from self._reading(event)
                case Track() | Discard():
                    yield from self._ending(event)
                case _:
                    yield event

    def due_checkpoint(self, kinds: Callable[[], Mapping[int, Kind]]) -> Checkpoint | None:
        """A checkpoint, if there is news or the last one is old.

        `kinds` gives those of the open tracks so far.
        """
        if self._open.time < self._checkpoint_at:
            return None
        self._checkpoint_at = self._open.time + CHECKPOINT_SECONDS
        kept, rejected, kind_of = [], [], kinds()
        for seen in self._open.as_last_seen():
            track = replace(seen, kind=kind_of[seen.track_id])
            if self._whole_selector.keeps_track(track):
                kept.append(self._with_matches(track))
            else:
                rejected.append(track.track_id)
        return Checkpoint(self._open.time, tuple(kept), tuple(rejected))

    def _frame(self, frame: FrameResult) -> Iterator[Event]:
        selection, size = self._selector.selection, (frame.width, frame.height)
        lines = frame.lines
        if selection.regions or selection.masks:
            lines = tuple(line for line in lines if keeps_place(line.box, selection, *size))
        for line in lines:
            if start := self._unannounced.pop(line.track_id, None):
                self._checkpoint_at = 0.0
                yield start
        frame = replace(frame, lines=lines)
        self._open.see(frame)
        yield frame
        yield from self._release(frame.time)

    def _reading(self, reading: TextReading) -> Iterator[Event]:
        self._open.see(reading)
        self._checkpoint_at = 0.0
        self._held.pop(reading.track_id, None)
        if self._selector.keeps_text(reading.text):
            matches = self._selector.matches(reading.text)
            self._held[reading.track_id] = replace(reading, matches=matches)
            yield from self._release(reading.time)

    def _release(self, time: float) -> Iterator[Event]:
        selection = self._selector.selection
        if selection.kinds:  # a kind is known only when its track ends
            return
        for track_id in list(self._held):
            has_lasted = time - self._open.started_at(track_id) >= selection.min_duration
            if has_lasted and track_id not in self._unannounced:
                yield self._held.pop(track_id)

    def _ending(self, ending: Track | Discard) -> Iterator[Event]:
        self._open.see(ending)
        held = self._held.pop(ending.track_id, None)
        if self._unannounced.pop(ending.track_id, None):
            return
        if isinstance(ending, Discard):
            yield ending
        elif self._selector.keeps_track(ending):
            if held:
                yield held
            yield self._with_matches(ending)
        else:
            yield Discard(ending.track_id, ending.end)

    def _with_matches(self, track: Track) -> Track:
        values = self._selector.values(track.text)
        return replace(track, matches=tuple(values), values=values)
