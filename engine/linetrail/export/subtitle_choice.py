"""Tells a video's subtitles from its watermarks, logos, clocks and scenery.

Subtitles are level, keep still, and replace each other in one place and one size. So the place
where most different wording comes and goes is theirs, wherever it is.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from linetrail.events import Track
from linetrail.export.captions import ALIKE, BLINK, CLEAR, SIZE_RATIO, Caption, captions_of

LONGEST_SUBTITLE = 20.0  # seconds
WATERMARK_SHARE = 0.6  # of the video; no subtitle stays so long while others come and go
EXCERPT = 10.0  # seconds: in a video this short, a subtitle too can stay throughout
RECENT_TEXTS = 50  # a watermark that comes back is compared with this many
ROW_PITCH = 2.0  # thicknesses between the middles of a subtitle's rows, at the most
CENTRED = 0.04  # of the picture's width


def find_subtitles(tracks: list[Track], width: int, duration: float) -> list[Caption]:
    """The rows of the subtitles, in order of appearance."""
    captions = _without_watermarks(captions_of(tracks), width, duration)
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


def _is_centred(caption: Caption, width: int) -> bool:
    return abs(caption.x - width / 2) < CENTRED * width


def _is_styled_like(caption: Caption, model: Caption, width: int) -> bool:
    if not caption.is_sized_like(model):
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
