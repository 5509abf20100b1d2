"""Each line's whole life, gathered from a video's events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from linetrail.errors import InputError
from linetrail.events import (
    Detection,
    Event,
    FrameResult,
    Kind,
    Polygon,
    Sighting,
    Summary,
    TextReading,
    Track,
    Word,
)
from linetrail.geometry import Size
from linetrail.geometry.ribbon import Ribbon


@dataclass(eq=False)
class Life:
    """One track, even if it was discarded: what was joined to another line is still text."""

    outlines: dict[int, Polygon] = field(default_factory=dict)  # by frame, in order
    start: float = 0.0
    end: float = 0.0
    best_frame: int = 0
    text: str = ""  # empty if it could not be read
    words: tuple[Word, ...] = ()
    readings: set[str] = field(default_factory=set)  # every other wording that it had
    kind: Kind = Kind.UNKNOWN
    is_subtitle: bool = False
    best_outline: Polygon = ()  # as it was read, which its frame's may have outgrown

    def ribbon(self, frame: int | None = None) -> Ribbon:
        """Its outline on one of its frames, or on its best."""
        best = self.best_outline or self.outlines[self.best_frame]
        points = np.array(best if frame is None else self.outlines[frame], float)
        half = len(points) // 2
        return Ribbon(points[:half], points[: half - 1 : -1])


@dataclass(frozen=True)
class Lives:
    by_id: dict[int, Life]
    sizes: dict[int, Size]  # of each frame that was analysed

    @classmethod
    def of_video(cls, events: Iterable[Event]) -> Lives:
        lives: dict[int, Life] = defaultdict(Life)
        sizes: dict[int, Size] = {}
        is_complete = False
        for event in events:
            match event:
                case FrameResult():
                    sizes[event.frame] = event.width, event.height
                    for line in event.lines:
                        _extend(lives[line.track_id], event, line.polygon)
                case TextReading():
                    lives[event.track_id].text = event.text
                    lives[event.track_id].readings.add(event.text)
                case Track():
                    _finish(lives[event.track_id], event)
                case Sighting(subtitle=True):
                    for track_id in event.track_ids:
                        lives[track_id].is_subtitle = True
                case Summary():
                    is_complete = event.complete
        if not (is_complete and sizes):
            raise InputError("it was not tracked to its end, so text could be left showing")
        return cls({number: life for number, life in lives.items() if life.outlines}, sizes)

    @classmethod
    def of_picture(cls, detection: Detection) -> Lives:
        """Its lines count from 1, as they do in a table or an annotated picture."""
        lives = [
            Life({0: line.polygon}, text=line.text or "", words=line.words)
            for line in detection.lines
        ]
        return cls(dict(enumerate(lives, 1)), {0: (detection.width, detection.height)})


def _extend(life: Life, frame: FrameResult, polygon: Polygon) -> None:
    if not life.outlines:
        life.start, life.best_frame = frame.time, frame.frame
    elif polygon == (latest := life.outlines[next(reversed(life.outlines))]):
        polygon = latest  # a line at rest then takes no memory for its outlines
    life.outlines[frame.frame], life.end = _checked(polygon), frame.time


def _checked(polygon: Polygon) -> Polygon:
    if len(polygon) < 4 or len(polygon) % 2:
        raise InputError("an outline must have as many points along its top as along its bottom")
    return polygon


def _finish(life: Life, track: Track) -> None:
    life.text, life.words, life.kind = track.text or "", track.words, track.kind
    life.readings.update(track.readings)
    if track.best_frame in life.outlines:
        life.best_frame, life.best_outline = track.best_frame, _checked(track.polygon)
