"""Subtitles as cues: the rows that show together, and when."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from linetrail.text.captions import Caption
from linetrail.text.grouping import IN_STEP
from linetrail.text.layout import in_reading_order


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    rows: tuple[str, ...]


def cues_of(captions: Sequence[Caption]) -> list[Cue]:
    """In order of time. Cues overlap only where two show at once in different places."""
    cues = [cue for stack in _stacks(_rolled_out(captions)) for cue in _stretches(stack)]
    cues.sort(key=lambda cue: cue.start)
    for i, (cue, following) in enumerate(pairwise(cues)):
        if cue.start < following.start < cue.end <= min(following.start + IN_STEP, following.end):
            cues[i] = replace(cue, end=following.start)  # one dissolves into the other
    return cues


def _rolled_out(captions: Sequence[Caption]) -> list[Caption]:
    """A row that rolls up is a cue until the next one comes."""
    ordered = sorted(captions, key=lambda caption: (caption.start, caption.box[1]))
    for i, caption in enumerate(ordered):
        later = (c.start for c in ordered[i + 1 : i + 5] if c.start > caption.start + IN_STEP)
        if caption.rolls_up and (end := next(later, caption.end)) < caption.end:
            phrases = tuple(replace(phrase, end=end) for phrase in caption.phrases)
            ordered[i] = replace(caption, phrases=phrases)
    return ordered


def _stacks(captions: list[Caption]) -> list[list[Caption]]:
    """Groups of captions that a viewer reads as one subtitle."""
    stacks: list[list[Caption]] = []
    showing: list[tuple[Caption, list[Caption]]] = []
    for caption in captions:
        showing = [(other, stack) for other, stack in showing if other.end > caption.start]
        stack = next((stack for other, stack in showing if _read_together(caption, other)), [])
        if not stack:
            stacks.append(stack)
        stack.append(caption)
        showing.append((caption, stack))
    return stacks


def _read_together(a: Caption, b: Caption) -> bool:
    if a.shared_time(b) <= min(IN_STEP, a.duration / 2, b.duration / 2):
        return False
    across = max(a.box[1], b.box[1]) - min(a.box[3], b.box[3])
    along = max(a.box[0], b.box[0]) - min(a.box[2], b.box[2])
    return a.is_in_step_with(b) or (along < 0 and -a.size / 2 < across < max(a.size, b.size))


def _stretches(stack: list[Caption]) -> list[Cue]:
    """A cue for each stretch in which the same captions show."""
    cues = []
    for start, end in pairwise(sorted({time for c in stack for time in (c.start, c.end)})):
        showing = [caption for caption in stack if caption.start <= start < caption.end]
        if showing and (end - start > IN_STEP or any(c.duration <= end - start for c in showing)):
            cues.append(Cue(start, end, _rows(showing)))
    return cues


def _rows(captions: list[Caption]) -> tuple[str, ...]:
    rows: list[str] = []
    for caption in in_reading_order(captions, lambda caption: caption.box):
        rows += caption.rows
    return tuple(rows)
