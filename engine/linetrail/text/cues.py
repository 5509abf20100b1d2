"""Subtitles as cues: the rows that show together, when, and where."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from linetrail.events import Direction, Sighting
from linetrail.text.grouping import IN_STEP, are_in_step, show_together
from linetrail.text.layout import Area, Box, X, Y, box_around, gap, in_reading_order


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    rows: tuple[str, ...]
    box: Box
    size: float  # the thickness of its thickest row


def cues_of(subtitles: Iterable[Sighting]) -> list[Cue]:
    """In order of time. Cues overlap only where two show at once in different places."""
    areas = sorted((area for s in subtitles for area in _rolled_out(s)), key=lambda a: a.start)
    cues = [cue for stack in _stacks(areas) for cue in _stretches(stack)]
    cues.sort(key=lambda cue: cue.start)
    for i, (cue, following) in enumerate(pairwise(cues)):
        if cue.start < following.start < cue.end <= min(following.start + IN_STEP, following.end):
            cues[i] = replace(cue, end=following.start)  # one dissolves into the other
    return cues


def _rolled_out(sighting: Sighting) -> list[Area]:
    """A row that rolls up is a cue until the next one comes."""
    whole = Area.of(sighting)
    rows = [replace(Area.around(line), box=sighting.box) for line in whole.lines]
    if sighting.direction is not Direction.UP and show_together(rows[0], rows[-1]):
        return [whole]
    for i, row in enumerate(rows):
        later = (other.start for other in rows[i + 1 :] if other.start > row.start + IN_STEP)
        rows[i] = replace(row, end=min(row.end, next(later, row.end)))
    return rows


def _stacks(areas: list[Area]) -> list[list[Area]]:
    """Groups of areas that a viewer reads as one subtitle."""
    stacks: list[list[Area]] = []
    showing: list[tuple[Area, list[Area]]] = []
    for area in areas:
        showing = [(other, stack) for other, stack in showing if other.end > area.start]
        stack = next((stack for other, stack in showing if _read_together(area, other)), [])
        if not stack:
            stacks.append(stack)
        stack.append(area)
        showing.append((area, stack))
    return stacks


def _read_together(a: Area, b: Area) -> bool:
    is_stacked = gap(a.box, b.box, X) < 0 and -a.size / 2 < gap(a.box, b.box, Y) < max(
        a.size, b.size
    )
    return show_together(a, b) and (is_stacked or are_in_step(a, b))


def _stretches(stack: list[Area]) -> list[Cue]:
    """A cue for each stretch in which the same areas show, unless one only follows another."""
    cues = []
    for start, end in pairwise(sorted({time for area in stack for time in (area.start, area.end)})):
        showing = [area for area in stack if area.start <= start < area.end]
        if any(end - start >= min(IN_STEP, (area.end - area.start) / 2) for area in showing):
            rows = tuple(row for area in in_reading_order(showing) for row in area.rows)
            box, size = box_around(a.box for a in showing), max(a.size for a in showing)
            cues.append(Cue(start, end, rows, box, size))
    return cues
