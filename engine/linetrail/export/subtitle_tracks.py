"""Tells a video's subtitles from its watermarks, logos, clocks and scenery.

Subtitles are level, keep still, and replace each other in one place and one size. So the place
where most different wording comes and goes is theirs, wherever it is.
"""

from __future__ import annotations

import math
import re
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
            if a.is_in_step_with(b) and a.is_in_row_of(b) and _is_sized_like(a, b) and -1 < gap < 3:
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
    return 0.5 < a.width / b.width < 2 and a.likeness(b) > ALIKE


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
        is_replaced = any(_succeeds(captions[j], captions[i]) for j in distinct)
        if not is_replaced and not (is_centred and _is_a_phrase(captions[i].text)):
            return 0.0  # a logo
        return float(weights[distinct].sum()) * (3 if is_centred else 1)

    best = max(range(len(captions)), key=lambda i: (support(i), weights[i]))
    return captions[best] if support(best) > 0 else None


def _succeeds(a: Caption, b: Caption) -> bool:
    """Whether one gives way to the other, rather than being a second look at it."""
    take_turns = min(a.end, b.end) - max(a.start, b.start) <= BLINK
    return (
        take_turns
        and (min(a.confidence, b.confidence) >= CLEAR or not a.resembles(b))
        and a.letters != b.letters
    )


def _wording(caption: Caption) -> float:
    """How much there is to read. Clocks and scores, which are mostly digits, have nothing."""
    letters = sum(map(str.isalpha, caption.text))
    if letters <= sum(map(str.isdigit, caption.text)) or caption.is_a_flash:
        return 0.0
    return caption.width / caption.thickness  # counts alike in every script


def _is_a_phrase(text: str) -> bool:
    """A single word with no punctuation is more likely a name on a wall."""
    return not (text.isascii() and text.isalnum())


def _is_sized_like(a: Caption, b: Caption) -> bool:
    return 1 / SIZE_RATIO < a.thickness / b.thickness < SIZE_RATIO


def _is_centred(caption: Caption, width: int) -> bool:
    return abs(caption.x - width / 2) < CENTRED * width


def _is_styled_like(caption: Caption, model: Caption, width: int) -> bool:
    if not _is_sized_like(caption, model):
        return False
    in_line = abs(caption.x - model.x) < CENTRED * width
    if abs(caption.y - model.y) > ROW_PITCH * model.thickness:
        # Subtitles move out of the way of what is important in the picture.
        return in_line and caption.is_overlay and _wording(caption) > 0
    overlaps = caption.left < model.x < caption.right
    is_aligned = in_line or abs(caption.left - model.left) < model.thickness
    return is_aligned or overlaps or (caption.is_in_row_of(model) and _is_a_phrase(caption.text))


def _is_next_row(caption: Caption, subtitle: Caption) -> bool:
    return (
        caption.is_in_step_with(subtitle)
        and abs(caption.y - subtitle.y) < ROW_PITCH * max(caption.thickness, subtitle.thickness)
        and caption.left < subtitle.right
        and subtitle.left < caption.right
    )
