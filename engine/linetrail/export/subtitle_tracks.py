"""Tells a video's subtitles from its watermarks, logos, clocks and scenery.

Subtitles are level, keep still, and replace each other in one place and one size. So the place
where most different wording comes and goes is theirs, wherever it is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np

from linetrail.events import Kind, Track

MAX_TILT = math.radians(5)
LONGEST_SUBTITLE = 20.0  # seconds
WATERMARK_SHARE = 0.6  # of the video; no subtitle stays so long while others come and go
EXCERPT = 10.0  # seconds: in a video this short, a subtitle too can stay throughout
RECENT_TEXTS = 50  # a watermark that comes back is compared with this many
BLINK = 0.25  # seconds: the same words in the same place after a shorter break are one line
SIZE_RATIO = 1.45  # between the outlines of one font, with and without ascenders and descenders
ROW_PITCH = 2.0  # thicknesses between the middles of a subtitle's rows, at the most
CENTRED = 0.04  # of the picture's width
READING_SPEED = 25  # characters a second: text that flashes by is not meant to be read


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
    is_overlay: bool  # it was seen to keep still while the picture behind it moved

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def duration(self) -> float:
        return self.end - self.start

    def is_in_row_of(self, other: Caption) -> bool:
        return abs(self.y - other.y) < 0.5 * max(self.thickness, other.thickness)

    def is_in_step_with(self, other: Caption) -> bool:
        return abs(self.start - other.start) <= BLINK and abs(self.end - other.end) <= BLINK

    def repeats(self, other: Caption) -> bool:
        in_place = self.is_in_row_of(other) and abs(self.x - other.x) < self.thickness
        return in_place and "".join(self.text.split()) == "".join(other.text.split())


def find_subtitles(tracks: list[Track], width: int, duration: float) -> list[Caption]:
    """The rows of the subtitles, in order of appearance."""
    captions = sorted(filter(None, map(_as_caption, tracks)), key=lambda caption: caption.start)
    captions = _without_watermarks(_join_rows(_join_blinks(captions)), width, duration)
    model = _typical_subtitle(captions, width)
    if model is None:
        return []
    subtitles = {caption for caption in captions if _is_styled_like(caption, model, width)}
    # A second row may be set smaller, as a translation often is.
    subtitles |= {
        caption
        for caption in set(captions) - subtitles
        if any(_is_next_row(caption, subtitle) for subtitle in subtitles)
    }
    return [caption for caption in captions if caption in subtitles]


def _as_caption(track: Track) -> Caption | None:
    if not track.text or track.kind in (Kind.SCENE, Kind.SCROLLING):
        return None
    (x0, y0), *_, (x1, y1) = track.centre_line
    if abs(y1 - y0) > max(math.tan(MAX_TILT) * abs(x1 - x0), 0.3 * track.thickness):
        return None
    left, top, right, bottom = track.box
    y, is_overlay = (top + bottom) / 2, track.kind is Kind.FIXED
    return Caption(track.text, track.start, track.end, left, right, y, track.thickness, is_overlay)


def _join_blinks(captions: list[Caption]) -> list[Caption]:
    joined: list[Caption] = []
    recent: list[int] = []
    for caption in captions:
        recent = [i for i in recent if joined[i].end + BLINK >= caption.start]
        if (i := next((i for i in recent if caption.repeats(joined[i])), None)) is None:
            recent.append(len(joined))
            joined.append(caption)
        else:
            joined[i] = replace(joined[i], end=max(joined[i].end, caption.end))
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
            if a.is_in_step_with(b) and a.is_in_row_of(b) and -1 < gap < 3:
                end = max(a.end, b.end)
                caption = replace(
                    rows.pop(i), text=f"{a.text} {b.text}", left=a.left, right=b.right, end=end
                )
        rows.append(caption)
    return sorted(rows, key=lambda row: row.start)


def _without_watermarks(captions: list[Caption], width: int, duration: float) -> list[Caption]:
    shown = _seconds_shown(captions)
    brief = [caption for caption in captions if caption.duration <= LONGEST_SUBTITLE]
    passing = [caption for caption in brief if shown[caption] <= WATERMARK_SHARE * duration]
    if duration > EXCERPT:
        return passing
    speech = [caption for caption in passing if _is_centred(caption, width) and _wording(caption)]

    def ignores_the_speech(caption: Caption) -> bool:
        during = [
            s for s in speech if min(s.end, caption.end) - max(s.start, caption.start) > BLINK
        ]
        span = replace(caption, start=during[0].start, end=during[-1].end) if during else caption
        return not caption.is_in_step_with(span) or (bool(during) and shown[caption] >= duration)

    return [caption for caption in brief if caption in passing or not ignores_the_speech(caption)]


def _seconds_shown(captions: list[Caption]) -> dict[Caption, float]:
    """A faint watermark is lost and found again, and read a little differently each time."""
    groups: list[list[Caption]] = []  # the one seen last comes last
    for caption in captions:
        recent = reversed(range(len(groups))[-RECENT_TEXTS:])
        i = next((i for i in recent if _look_alike(groups[i][0], caption)), None)
        groups.append([] if i is None else groups.pop(i))
        groups[-1].append(caption)
    shown: dict[Caption, float] = {}
    for group in groups:
        shown |= dict.fromkeys(group, sum(member.duration for member in group))
    return shown


def _look_alike(a: Caption, b: Caption) -> bool:
    if not a.is_in_row_of(b) or abs(a.left - b.left) + abs(a.right - b.right) > 2 * a.thickness:
        return False
    return SequenceMatcher(None, a.text, b.text).ratio() > 0.85


def _typical_subtitle(captions: list[Caption], width: int) -> Caption | None:
    """The caption whose place and size are shared by the most wording."""
    if not captions:
        return None
    left, x, y, size = np.array([(c.left, c.x, c.y, c.thickness) for c in captions]).T
    weights = np.array([_wording(caption) for caption in captions])
    texts = np.unique([caption.text for caption in captions], return_inverse=True)[1]

    def support(i: int) -> float:
        aligned = (abs(x - x[i]) < CENTRED * width) | (abs(left - left[i]) < size[i])
        alike = (abs(np.log(size / size[i])) < math.log(SIZE_RATIO)) & aligned
        members = np.flatnonzero(alike & (abs(y - y[i]) < 0.5 * size[i]))
        distinct = members[np.unique(texts[members], return_index=True)[1]]
        is_centred = _is_centred(captions[i], width)
        if not is_centred and len(distinct) < 2:
            return 0.0  # a logo
        return float(weights[distinct].sum()) * (3 if is_centred else 1)

    best = max(range(len(captions)), key=lambda i: (support(i), weights[i]))
    return captions[best] if support(best) > 0 else None


def _wording(caption: Caption) -> float:
    """How much there is to read. Clocks and scores, which are mostly digits, have nothing."""
    letters = sum(map(str.isalpha, caption.text))
    if letters <= sum(map(str.isdigit, caption.text)):
        return 0.0
    length = 2 * (caption.right - caption.left) / caption.thickness  # alike in every script
    return min(length, caption.duration * READING_SPEED)


def _is_centred(caption: Caption, width: int) -> bool:
    return abs(caption.x - width / 2) < CENTRED * width


def _is_styled_like(caption: Caption, model: Caption, width: int) -> bool:
    if abs(math.log(caption.thickness / model.thickness)) > math.log(SIZE_RATIO):
        return False
    in_line = abs(caption.x - model.x) < CENTRED * width
    if abs(caption.y - model.y) > ROW_PITCH * model.thickness:
        # Subtitles move out of the way of what is important in the picture.
        return in_line and caption.is_overlay and _wording(caption) > 0
    overlaps = caption.left < model.x < caption.right
    return in_line or overlaps or abs(caption.left - model.left) < model.thickness


def _is_next_row(caption: Caption, subtitle: Caption) -> bool:
    return (
        caption.is_in_step_with(subtitle)
        and abs(caption.y - subtitle.y) < ROW_PITCH * max(caption.thickness, subtitle.thickness)
        and caption.left < subtitle.right
        and subtitle.left < caption.right
    )
