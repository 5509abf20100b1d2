"""Which part of which line to hide."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from itertools import accumulate

from linetrail.errors import OptionError
from linetrail.events import Kind, Word
from linetrail.geometry import Span
from linetrail.redaction.lives import Life, Lives
from linetrail.redaction.matches import matches
from linetrail.redaction.request import Redaction
from linetrail.redaction.search import Slice

WHOLE: Span = 0.0, 1.0


def choose(lives: Lives, redaction: Redaction) -> dict[Life, list[Span]]:
    """The spans to hide, in shares of each line's length."""
    everything = list(lives.by_id.values())
    if redaction.hides_everything:
        return {life: [WHOLE] for life in everything}
    whole = list(_named(lives, redaction.track_ids or frozenset()))
    chosen: dict[Life, list[Span]] = {}
    if redaction.subtitles:
        whole += _subtitles(everything)
    if redaction.match:
        whole += (life for life in everything if not life.text)
        for life, slices in matches(lives, redaction.patterns).items():
            chosen[life] = [_span(life, part) for part in slices]
    return chosen | {life: [WHOLE] for life in whole}


def _named(lives: Lives, track_ids: frozenset[int]) -> Iterator[Life]:
    if unknown := track_ids - lives.by_id.keys():
        raise OptionError(f"there is no track {min(unknown)} to hide")
    return (lives.by_id[track_id] for track_id in sorted(track_ids))


def _subtitles(lives: list[Life]) -> Iterator[Life]:
    """The cues' rows, and the unread rows that lie where they do."""
    cues = [life for life in lives if life.is_subtitle]
    lanes = {tuple(map(round, life.ribbon().box[1::2])) for life in cues}
    yield from cues
    for life in lives:
        if not life.text and life.kind is not Kind.SCENE:
            _, upper, _, lower = life.ribbon().box
            if any(top < (upper + lower) / 2 < bottom for top, bottom in lanes):
                yield life


def _span(life: Life, part: Slice) -> Span:
    """Where some of a line's characters lie: halfway into the spaces beside their words."""
    spans, at = [], 0
    for word in life.words:
        if (at := life.text.find(word.text, at)) < 0:
            return WHOLE
        if part[0] < at + len(word.text) and at < part[1]:
            spans.append(_within(word, part[0] - at, part[1] - at))
        at += len(word.text)
    if not spans:
        return WHOLE
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    before = [(word.end + start) / 2 for word in life.words if word.start < start]
    after = [(word.start + end) / 2 for word in life.words if word.end > end]
    return min(max(before, default=0.0), start), max(min(after, default=1.0), end)


def _within(word: Word, first: int, end: int) -> Span:
    """All of a word, unless it is in a script without spaces, whose characters' widths are known.

    One more character on each side is hidden then.
    """
    widths = [1 + (unicodedata.east_asian_width(letter) in "WF") for letter in word.text]
    if max(widths) == 1:
        return word.start, word.end
    edges = list(accumulate(widths, initial=0))
    step = (word.end - word.start) / edges[-1]
    before, after = edges[max(first - 1, 0)], edges[-1] - edges[min(end + 1, len(widths))]
    return word.start + step * before, word.end - step * after
