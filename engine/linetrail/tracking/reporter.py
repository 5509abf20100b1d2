"""Turns settled frames into events. Nothing here feeds back into tracking."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from linetrail.detection import outline
from linetrail.detection.stopwatch import Stopwatch
from linetrail.events import (
    Discard,
    Event,
    FrameResult,
    Polygon,
    TextReading,
    Track,
    TrackedLine,
    TrackStart,
)
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading import Recogniser
from linetrail.reading.inscription import VIEWS
from linetrail.reading.readings import Reading, as_typed
from linetrail.tracking.frames import HeldFrame
from linetrail.tracking.judge import Judge
from linetrail.tracking.target import BELIEVED, Target
from linetrail.tracking.trail import Place

PATIENCE = 4  # an open track gets another second opinion when it has so many times the votes


@dataclass
class _Told:
    """What the receiver knows of an open track."""

    start: TrackStart
    ribbon: Ribbon | None = None
    polygon: Polygon = ()
    text: str = ""
    votes: int = 0  # how many there were when its text was last considered
    consulted: int = 0  # and when a second opinion was last sought


class Reporter:
    """Without a `recogniser`, no text is reported."""

    def __init__(
        self, judge: Judge, recogniser: Recogniser | None, crops: bool, watch: Stopwatch
    ) -> None:
        self._judge, self._recogniser, self._crops, self._watch = judge, recogniser, crops, watch
        self._told: dict[int, _Told] = {}
        self._time = 0.0  # when the last frame that was reported ends

    def report(
        self, frame: HeldFrame, targets: Sequence[Target], guesses: Mapping[Target, Place]
    ) -> Iterator[Event]:
        """One frame's events. `guesses` place the lines on a frame that has not been examined."""
        frame.is_reported, self._time = True, frame.end
        lines, readings = [], list[TextReading]()
        for target in sorted((t for t in targets if t.id and t.trail), key=lambda t: t.id):
            if target.id not in self._told:
                self._told[target.id] = _Told(TrackStart(target.id, *target.trail.first))
                yield self._told[target.id].start
            told, place = self._told[target.id], target.trail.places.get(frame, guesses.get(target))
            if place is None:
                continue
            if place.ribbon is not told.ribbon:
                told.ribbon, told.polygon = place.ribbon, outline(place.ribbon, *frame.size)
            lines.append(TrackedLine(target.id, told.polygon, _confidence(target), place.origin))
            readings += self._news(target, told, frame)
        yield FrameResult(frame.index, frame.time, *frame.size, tuple(lines), frame.frame.wall_time)
        yield from readings

    def end(self, target: Target) -> Iterator[Track | Discard]:
        if not (told := self._told.pop(target.id, None)):
            return
        inscription, start, recogniser = target.inscription, told.start, self._recogniser
        is_text, is_right = target.confidence >= BELIEVED, False
        if recogniser and target.trail:
            with self._watch.timing("reading"):
                inscription.consult(recogniser, VIEWS if is_text else 1)
            is_right = self._is_trusted(target, inscription.reading(recogniser), recogniser)
        if not (is_text or is_right) or not target.trail:
            yield Discard(target.id, round(self._time, 6))
            return
        best, last = inscription.views[0], max(target.trail.last, (start.first_frame, start.start))
        track = Track(
            track_id=target.id,
            first_frame=start.first_frame,
            last_frame=last[0],
            start=start.start,
            end=round(last[1], 6),
            best_frame=best.frame,
            polygon=outline(best.cell.ribbon, *best.size),
            confidence=_confidence(target),
            kind=target.record.kind,
            crop=inscription.crop() if self._crops else None,
        )
        if recogniser:
            track = inscription.written(track, recogniser, is_right)
            others = (as_typed(shown, recogniser.script) for shown in inscription.wordings)
            track = replace(track, readings=tuple(text for text in others if text != track.text))
        yield track

    def _news(self, target: Target, told: _Told, frame: HeldFrame) -> Iterator[TextReading]:
        recogniser, inscription = self._recogniser, target.inscription
        votes = target.evidence.looks + target.evidence.repeats
        if not recogniser or votes == told.votes or votes < 2:
            return
        told.votes = votes
        # A file's frames are reported late, so it is known if a better view is to come.
        has_settled = inscription.views[0].frame <= frame.index
        if votes >= PATIENCE * told.consulted and has_settled:
            told.consulted = votes
            with self._watch.timing("reading"):
                inscription.consult(recogniser, 1)
        reading = inscription.reading(recogniser)
        text = recogniser.steer(reading).text(recogniser.script)
        is_news = text and text != told.text and not inscription.unread_script(recogniser)
        if is_news and self._is_trusted(target, reading, recogniser):
            told.text = text
            confidence = round(reading.confidence, 3)
            yield TextReading(target.id, frame.time, text, confidence, told.polygon)

    def _is_trusted(self, target: Target, reading: Reading, recogniser: Recogniser) -> bool:
        if target.is_restless:
            return False
        if recogniser.decides_alone:  # the quick reader's looks say nothing of its words
            return reading.is_legible
        is_backed = bool(reading) and target.inscription.is_backed(reading)
        return is_backed and self._judge.is_right(target, reading) > 0


def _confidence(target: Target) -> float:
    return round(target.confidence, 3)
