"""Which characters of which lines the patterns hide."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from rapidfuzz import fuzz

from linetrail.geometry import Array, Size
from linetrail.redaction.lives import Life, Lives
from linetrail.redaction.neighbours import Follower, followers
from linetrail.redaction.search import SHORTEST_NEAR, Finder, Slice, merged

Found = Iterator[tuple[Life, Slice]]

MOST_PARTS = 4  # lines that one match can run across
BROKEN_WORD = re.compile(r"[@/_-]\n|\.\n[a-z\d]|\n[@.]")  # at a row's end
SAME_PLACE_SCORE, SAME_TEXT_SCORE = 60, 80  # percent alike
KNOWN_SHARE = 0.8
SHORTEST_PIECE = 3  # characters
REMEMBERED_SECONDS = 30.0  # how far from a match its pieces and misreadings are looked for
PERIOD_SECONDS = 10.0  # of the index by time, which keeps a long video's cost in proportion
EDGE = 1.0  # thicknesses: a line that comes this near to the picture's edge may be cut by it


def matches(lives: Lives, patterns: list[str]) -> dict[Life, list[Slice]]:
    read = [life for life in lives.by_id.values() if life.text]
    following = followers(read)
    found: list[tuple[Life, Slice]] = []
    hinted: list[tuple[Life, Slice]] = []
    for finder in map(Finder, patterns):
        near = cache(finder.near)
        for life in read:
            found += ((life, span) for span in near(life.text))
            found += _across_lines(life, following, finder)
            hinted += _in_other_readings(life, near)
    hinted += _echoes([*found, *hinted], read, lives)
    spans: dict[Life, list[Slice]] = defaultdict(list)
    for life, span in found:
        spans[life].append(span)
    # A hint at a match that is known already would only blur its ends.
    news = [(life, span) for life, span in hinted if not _is_known(span, spans.get(life, []))]
    for life, span in news:
        spans[life].append(span)
    return {life: merged(its) for life, its in spans.items()}


def _in_other_readings(life: Life, near: Callable[[str], list[Slice]]) -> Found:
    for reading in life.readings - {life.text}:
        for start, end in near(reading):
            place = _place_of(reading[start:end], life.text, SAME_PLACE_SCORE)
            yield life, place or (0, len(life.text))


def _is_known(span: Slice, known: list[Slice]) -> bool:
    start, end = span
    return any(min(b, end) - max(a, start) >= KNOWN_SHARE * (end - start) for a, b in known)


def _across_lines(first: Life, following: dict[Life, Follower], finder: Finder) -> Found:
    """Matches that begin in one line and end in a later one.

    What matches within its row ends there, unless the row ends in the middle of a word.
    """
    parts, steps = [first], []
    while len(parts) < MOST_PARTS and (step := following.get(parts[-1])):
        parts.append(step.life)
        steps.append(step)
    for space in (" ", "") if steps else ():
        text, starts = first.text, [0]
        for step in steps:
            text += space if step.is_on_next_row else " "
            starts.append(len(text))
            text += step.life.text
        for start, end in finder.exact(text):
            pieces = [
                (life, (max(start - at, 0), min(end - at, len(life.text))))
                for life, at in zip(parts, starts, strict=True)
                if start < at + len(life.text) and at < end
            ]
            if len(pieces) < 2 or pieces[0][0] is not first:
                continue
            words = [life.text[a:b] for life, (a, b) in pieces]
            wraps = any(step.is_on_next_row for step in steps[: len(pieces) - 1])
            is_broken = not space and BROKEN_WORD.search("\n".join(words))
            if not wraps or is_broken or not any(map(finder.exact, words)):
                yield from pieces


def _echoes(found: list[tuple[Life, Slice]], read: list[Life], lives: Lives) -> Found:
    """The hidden words in other tracks: misread, or only a piece of them.

    A line that is cut by the edge, partly hidden or being typed may be a track of its own.
    """
    sweep = cache(_sweep)
    by_period: dict[int, dict[str, set[Life]]] = defaultdict(lambda: defaultdict(set))
    for life, (start, end) in found:
        for period in _periods(life.start - REMEMBERED_SECONDS, life.end + REMEMBERED_SECONDS):
            by_period[period][life.text[start:end]].add(life)
    for other in read:
        for period in _periods(other.start, other.end):
            for words, holders in by_period[period].items():
                if other in holders:
                    continue
                if place := _misreading_of(words, other.text):
                    yield other, place
                elif (piece := _piece_of(words, other.text)) and (
                    _is_at_the_edge(other, sweep(other), lives.sizes[other.best_frame])
                    or any(_overlap(sweep(life), sweep(other)) for life in holders)
                ):
                    yield other, piece


def _periods(start: float, end: float) -> range:
    return range(int(start // PERIOD_SECONDS), int(end // PERIOD_SECONDS) + 1)


def _misreading_of(words: str, text: str) -> Slice | None:
    is_long_enough = len(words) >= SHORTEST_NEAR and 100 * len(text) >= SAME_TEXT_SCORE * len(words)
    return _place_of(words, text, SAME_TEXT_SCORE) if is_long_enough else None


def _place_of(words: str, text: str, least_score: float) -> Slice | None:
    found = fuzz.partial_ratio_alignment(words, text, score_cutoff=least_score)
    return (found.dest_start, found.dest_end) if found else None


def _piece_of(words: str, text: str) -> Slice | None:
    """All of the text, if it lies within the words; or its end or start, if they go on from it."""
    if len(text) >= SHORTEST_PIECE and text in words:
        return 0, len(text)
    head, tail = words[:SHORTEST_PIECE], words[-SHORTEST_PIECE:]
    # The last character before a cut is often half there, and misread.
    if (at := text.rfind(head)) >= 0 and words.startswith(text[at:-1]):
        return at, len(text)
    if (at := text.find(tail)) >= 0 and words.endswith(text[1 : at + len(tail)]):
        return 0, at + len(tail)
    return None


def _sweep(life: Life) -> Array:
    """The top left and bottom right corners of all that it passed over."""
    points = np.array([point for polygon in set(life.outlines.values()) for point in polygon])
    return np.array([points.min(0), points.max(0)])


def _overlap(a: Array, b: Array) -> bool:
    return bool((a[0] < b[1]).all() and (b[0] < a[1]).all())


def _is_at_the_edge(life: Life, sweep: Array, size: Size) -> bool:
    return bool(min(*sweep[0], *(size - sweep[1])) < EDGE * life.ribbon().thickness)
