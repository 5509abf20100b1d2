"""Tracks as captions: level rows that keep still, joined across blinks and wide spaces."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np

from linetrail.events import Kind, Track

MAX_TILT = math.radians(5)
BLINK = 0.25  # seconds: the same words in the same place after a shorter break are one line
SIZE_RATIO = 1.45  # between the outlines of one font, with and without ascenders and descenders
FASTEST_READING = 50  # characters a second
CLEAR = 0.95  # the confidence of a reading that has no wrong letter
ALIKE = 0.75  # the share of letters that two readings of one text have in common
WEB_ADDRESS = re.compile(r"\S*(//|www\.|\.com\b|\.html?\b)\S*")


@dataclass(frozen=True)
class Caption:
    """A level row of text that keeps still."""

    text: str
    start: float
    end: float
    left: float
    right: float
    y: float
    thickness: float
    confidence: float  # in the text
    is_overlay: bool  # it was seen to keep still while the picture behind it moved

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def letters(self) -> str:
        return "".join(self.text.split())

    @property
    def is_a_flash(self) -> bool:
        """Too brief for anyone to read, as the first frames of a fade are."""
        return len(self.text) > self.duration * FASTEST_READING

    def is_in_row_of(self, other: Caption) -> bool:
        return abs(self.y - other.y) < 0.5 * max(self.thickness, other.thickness)

    def is_sized_like(self, other: Caption) -> bool:
        return 1 / SIZE_RATIO < self.thickness / other.thickness < SIZE_RATIO

    def is_in_step_with(self, other: Caption) -> bool:
        return abs(self.start - other.start) <= BLINK and abs(self.end - other.end) <= BLINK

    def likeness(self, other: Caption) -> float:
        """How far the two look like one text in one place, or like a part of it: 0 to 1."""
        shared = min(self.right, other.right) - max(self.left, other.left)
        if not self.is_in_row_of(other) or shared < 0.7 * min(self.width, other.width):
            return 0.0
        matches = SequenceMatcher(None, self.letters, other.letters, False).get_matching_blocks()
        return sum(match.size for match in matches) / min(len(self.letters), len(other.letters))

    def repeats(self, other: Caption) -> bool:
        """Two clear readings that differ at all are two subtitles: "Gate 12", then "Gate 13"."""
        if self.letters == other.letters:
            return self.likeness(other) > 0
        is_doubtful = min(self.confidence, other.confidence) < CLEAR
        return (is_doubtful or self.is_a_flash or other.is_a_flash) and self.resembles(other)

    def resembles(self, other: Caption) -> bool:
        """One wrong letter is a large share of a short word, so a blink of one may have it."""
        count = len(self.letters)
        is_blink = min(self.duration, other.duration) <= BLINK
        is_word = is_blink and count == len(other.letters) > 2
        return self.likeness(other) > (min(ALIKE, 1 - 1.5 / count) if is_word else ALIKE)


def captions_of(tracks: list[Track]) -> list[Caption]:
    """In order of appearance."""
    captions = sorted(filter(None, map(_as_caption, tracks)), key=lambda caption: caption.start)
    return _join_rows(_join_blinks(captions))


def _as_caption(track: Track) -> Caption | None:
    if not track.text or track.kind in (Kind.SCENE, Kind.SCROLLING):
        return None
    if WEB_ADDRESS.fullmatch(track.text):
        return None
    run, rise = np.ptp(track.centre_line, axis=0)
    if rise > max(math.tan(MAX_TILT) * run, 0.3 * track.thickness):
        return None
    left, top, right, bottom = track.box
    place = left, right, (top + bottom) / 2, track.thickness
    confidence, is_overlay = track.text_confidence or 0.0, track.kind is Kind.FIXED
    return Caption(track.text, track.start, track.end, *place, confidence, is_overlay)


def _join_blinks(captions: list[Caption]) -> list[Caption]:
    joined: list[Caption] = []
    recent: list[int] = []
    for caption in captions:
        recent = [i for i in recent if joined[i].end + BLINK >= caption.start]
        if (i := next((i for i in recent if caption.repeats(joined[i])), None)) is None:
            recent.append(len(joined))
            joined.append(caption)
        else:
            clearer = max(joined[i], caption, key=lambda c: c.width * c.confidence**4)
            joined[i] = replace(clearer, start=joined[i].start, end=max(joined[i].end, caption.end))
    return joined


def _join_rows(captions: list[Caption]) -> list[Caption]:
    """A wide space, which Chinese subtitles use for a comma, can split a row into two tracks."""
    rows: list[Caption] = []
    for caption in captions:
        for i in reversed(range(len(rows))):
            if rows[i].start < caption.start - BLINK:
                break
            a, b = sorted((rows[i], caption), key=lambda part: part.left)
            gap = (b.left - a.right) / max(a.thickness, b.thickness)
            if a.is_in_step_with(b) and a.is_in_row_of(b) and a.is_sized_like(b) and -1 < gap < 3:
                end = max(a.end, b.end)
                caption = replace(
                    rows.pop(i), text=f"{a.text} {b.text}", left=a.left, right=b.right, end=end
                )
        rows.append(caption)
    return sorted(rows, key=lambda row: row.start)
