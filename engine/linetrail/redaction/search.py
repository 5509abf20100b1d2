"""Finds where a text matches a pattern, or nearly does."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import re2

Slice = tuple[int, int]  # of characters: the first, and the one after the last

AS_DIGITS = str.maketrans("OoDQIil|ZzSsGbTBgq", "000011112255667899")
AS_LETTERS = str.maketrans("0158©®,", "olsB@@.")
LOOK_ALIKE_SHARE = 1 / 4  # of a match's characters may have been read as their look-alikes
SHORTEST_NEAR = 6  # characters: a shorter match is one edit away from too much else
# A reader may take the room around an address's punctuation for a space.
STRAY_SPACE = re.compile(r" (?=[@./_])|(?<=[@/_]) |(?<=\.) (?=[a-z\d])")


class Finder:
    """One RE2 pattern. It ignores case and accents, unless it spells out a class of characters."""

    def __init__(self, pattern: str) -> None:
        options = re2.Options()
        options.case_sensitive = bool(re.search(r"(?<!\\)\[|\\[pP]", pattern))
        options.never_nl = options.never_capture = True
        self._pattern = re2.compile(f"(?m){pattern}", options)
        self._bare = (
            None if options.case_sensitive else re2.compile(f"(?m){_bare(pattern)}", options)
        )
        literal = re.sub(r"\\[pP]\{\w+\}|\\.|\[.*?\]|\{[\d,]+\}", "", pattern)
        # An edit never puts punctuation in, or every word would be near to an address.
        self._alphabet = {*filter(str.isalnum, literal), "0", "a", "A"}

    def exact(self, text: str) -> list[Slice]:
        return sorted({*self._spans(text), *self._spans(_plain(text))})

    def near(self, text: str) -> list[Slice]:
        """The exact matches, and those that a likely misreading would have spoilt."""
        found, text = self.exact(text), _plain(text)
        found += self._without_stray_spaces(text)
        found += self._with_look_alikes(text)
        if self._bare:
            found += [match.span() for match in self._bare.finditer(_bare(text)) if match.group()]
        for start, end in _between(found, len(text)):
            found += [(start + a, start + b) for a, b in self._after_an_edit(text[start:end])]
        return merged(found)

    def _spans(self, text: str) -> list[Slice]:
        return [match.span() for match in self._pattern.finditer(text) if match.group()]

    def _without_stray_spaces(self, text: str) -> list[Slice]:
        stray = {match.start() for match in STRAY_SPACE.finditer(text)}
        kept = [index for index in range(len(text)) if index not in stray]
        spans = self._spans(STRAY_SPACE.sub("", text)) if stray else []
        return [(kept[start], kept[end - 1] + 1) for start, end in spans]

    def _with_look_alikes(self, text: str) -> Iterator[Slice]:
        numbers = re.sub(r"\S*\d\S*", lambda word: word[0].translate(AS_DIGITS), text)
        for other in {numbers, text.translate(AS_LETTERS)} - {text}:
            for start, end in self._spans(other):
                changed = sum(text[i] != other[i] for i in range(start, end))
                if changed <= LOOK_ALIKE_SHARE * (end - start):
                    yield start, end

    def _after_an_edit(self, text: str) -> Iterator[Slice]:
        """Every text that is one edit away is a row of one page, which RE2 searches at once."""
        edits = [
            (at, removed, added)
            for at in range(len(text) + 1 if len(text) >= SHORTEST_NEAR - 1 else 0)
            for removed in (0, 1)
            for added in ("", *self._alphabet)
        ]
        rows = [text[:at] + added + text[at + removed :] for at, removed, added in edits]
        row_starts = list(accumulate((len(row) + 1 for row in rows), initial=0))
        for start, end in self._spans("\n".join(rows)):
            row = bisect_right(row_starts, start) - 1
            start, end = start - row_starts[row], end - row_starts[row]
            at, removed, added = edits[row]
            if end - start >= SHORTEST_NEAR and start <= at < end:
                yield start, min(end + removed - len(added), len(text))


def merged(spans: list[Slice]) -> list[Slice]:
    """The same characters, in order, with spans that touch joined."""
    joined: list[Slice] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _between(spans: list[Slice], length: int) -> Iterator[Slice]:
    edges = [0, *(edge for span in merged(spans) for edge in span), length]
    return zip(edges[::2], edges[1::2], strict=True)


def _bare(text: str) -> str:
    """Its letters without their accents, character for character."""
    forms = (unicodedata.normalize("NFD", c) if c.isalpha() else c for c in text)
    pairs = zip(forms, text, strict=True)
    return "".join(form[0] if unicodedata.combining(form[-1]) else c for form, c in pairs)


def _plain(text: str) -> str:
    """Wide forms and tabs as their usual ones, character for character."""
    forms = (unicodedata.normalize("NFKC", character) for character in text)
    usual = "".join(form if len(form) == 1 else c for form, c in zip(forms, text, strict=True))
    return re.sub(r"\s", " ", usual)
