"""Decides when a field's looks amount to another value."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from linetrail.events import FieldValue
from linetrail.fields.looks import Look
from linetrail.fields.shots import Shot
from linetrail.reading.readings import CLEAR
from linetrail.wording import wording_key

HELD = 0.25  # seconds of sure looks that make a value
STOOD = 0.075  # or of looks that leave no doubt
RETURN = 0.4  # seconds in which the old value may come back after such a brief one
GONE = 1.0  # seconds without a value, after which there is none: a colon blinks for less
MAJORITY = 3  # times as long as all other values


@dataclass
class Moment:
    """One frame of a field."""

    shot: Shot
    look: Look
    duration: float

    @property
    def confidence(self) -> float:
        return self.look.confidence


class Settler:
    def __init__(self, name: str) -> None:
        self._name = name
        self._told: FieldValue | None = None
        self._seen: Shot | None = None  # the last that showed the value
        self.unsettled: list[Moment] = []  # the frames since the value was last seen

    @property
    def decision_time(self) -> float:
        """When the first new value in sight will have been held for long enough."""
        sure = (moment.shot.time for moment in self.unsettled if moment.look.is_sure)
        return next(sure, math.inf) + HELD

    def add(self, moment: Moment) -> Iterator[FieldValue]:
        told = self._told and self._told.value
        if told and moment.look.key == wording_key(told):
            self._seen = moment.shot
            self.unsettled.clear()
            return
        self.unsettled.append(moment)
        yield from self._successors(is_over=False)
        if self.unsettled and moment.shot.time - self.unsettled[0].shot.time >= GONE:
            yield from self.lose(self.unsettled.pop(0).shot.time)

    def finish(self) -> Iterator[FieldValue]:
        yield from self._successors(is_over=True)
        if self.unsettled and (not self._told or _seconds(self.unsettled) >= HELD):
            yield from self.lose(self.unsettled[0].shot.time)
        self._seen = None
        self.unsettled.clear()

    def lose(self, time: float) -> Iterator[FieldValue]:
        if not self._told or self._told.value is not None:
            self._told = FieldValue(self._name, None, 0.0, time)
            yield self._told

    def _successors(self, is_over: bool) -> Iterator[FieldValue]:
        while run := self._next_run(is_over):
            best = max(run, key=lambda moment: moment.confidence).look.value
            assert best
            if run[0].shot.time - (gone := self.unsettled[0].shot.time) > RETURN:
                yield from self.lose(gone)  # nobody knows when in that time the old value went
            confidence = round(fmean(moment.confidence for moment in run), 3)
            self._told = FieldValue(self._name, best.text, confidence, run[0].shot.time)
            self._seen = run[-1].shot
            self.unsettled = [m for m in self.unsettled if m.shot.time > run[-1].shot.time]
            yield self._told

    def _next_run(self, is_over: bool) -> list[Moment] | None:
        """The frames of the first value that is believed."""
        runs: dict[str, list[Moment]] = {}
        for moment in self.unsettled:
            if key := moment.look.key:
                runs.setdefault(key, []).append(moment)
        held = [run for run in runs.values() if self._is_held(run)]
        away = self.unsettled[-1].shot.time - self.unsettled[0].shot.time if runs else 0.0
        is_left = held or is_over or away >= RETURN
        for run in runs.values():
            if (held and run is held[0]) or (is_left and self._has_stood(run)):
                return run
        return None

    def _is_held(self, run: Sequence[Moment]) -> bool:
        sure = [moment for moment in run if moment.look.is_sure]
        if len(sure) == 1 and sure[0].confidence < CLEAR:
            return False
        since = [m for m in self.unsettled if m.shot.time > run[0].shot.time]
        others = [m for m in since if m.look.is_sure and m.look.key != run[0].look.key]
        return _seconds(sure) >= max(HELD, MAJORITY * _seconds(others))

    def _has_stood(self, run: Sequence[Moment]) -> bool:
        """Whether it showed once, briefly but clearly, like a stopwatch's tenth of a second."""
        first, last = run[0].shot.time, run[-1].shot.time
        is_unbroken = sum(first <= m.shot.time <= last for m in self.unsettled) == len(run)
        clear = [moment for moment in run if moment.confidence >= CLEAR]
        if not is_unbroken or len(clear) < 2 or _seconds(clear) < STOOD:
            return False
        shot, box = clear[0].shot, clear[0].look.box
        later = (m.shot for m in self.unsettled if last < m.shot.time <= last + HELD)
        is_blend = self._seen and any(shot.is_blend_of(self._seen, after, box) for after in later)
        return not (is_blend or shot.is_filled_in)


def _seconds(moments: Sequence[Moment]) -> float:
    return sum(moment.duration for moment in moments)
