"""Tells a video's subtitles from its signs, slides, titles and clocks.

Subtitles keep still, have one size, and take turns. Most replace each other in one place, their
lane. So the size and the lane in which most wording comes and goes are theirs, wherever that is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linetrail.events import Kind
from linetrail.text.captions import Caption, ending_together
from linetrail.text.grouping import CLEAR, IN_STEP
from linetrail.text.watermarks import without_watermarks

SIZE_RATIO = 1.45  # between the cues of one video
CENTRED = 0.04  # of the picture's width
BORDER = 0.2  # of the picture: logos sit in the corners that this makes
FASTEST_READING = 50  # characters a second
SENTENCE = 8.0  # thicknesses of wording
PAUSE = 2.0  # seconds between the cues of a conversation, at the most
LONGEST_SPEECH = 8.0  # seconds
SPEECH_MARKS = tuple(".,!?…。，！？」』؟।")

Mask = NDArray[Any]  # of booleans


@dataclass(frozen=True)
class Choice:
    subtitles: list[Caption]  # in order of appearance
    doubtful: list[Caption]  # overlays with words that were left out


def choose(captions: Sequence[Caption], size: tuple[int, int], duration: float) -> Choice:
    """`size` is the picture's, and `duration` the video's."""
    still = [c for c in captions if c.keeps_still and c.is_straight and not _is_a_flash(c)]
    candidates = sorted(without_watermarks(still, duration), key=lambda caption: caption.start)
    if not candidates:
        return Choice([], [])
    table = _Table(candidates, *size)
    chosen = table.subtitles()
    doubtful = table.is_plausible & table.is_overlay & ~chosen
    return Choice(*([candidates[i] for i in np.flatnonzero(mask)] for mask in (chosen, doubtful)))


class _Table:
    """The candidates' measures, a column each. A column of text is measured lying down."""

    def __init__(self, captions: list[Caption], width: int, height: int) -> None:
        def column(measure: Callable[[Caption], Any]) -> NDArray[Any]:
            return np.array([measure(caption) for caption in captions])

        self.start, self.end = column(lambda c: (c.start, c.end)).T
        self.size, self.wording = column(lambda c: (c.size, c.wording)).T
        self.texts = np.unique(column(lambda c: c.text), return_inverse=True)[1]
        self.is_column = column(lambda c: c.is_column)
        self.is_clear = column(lambda c: min(phrase.confidence for phrase in c.phrases) >= CLEAR)
        self.is_trusted = self.is_clear | (self.end - self.start > IN_STEP)  # no passing misreading
        self.is_overlay = column(lambda c: c.kind is Kind.FIXED or c.rolls_up)
        self.is_speech = column(lambda c: c.text.endswith(SPEECH_MARKS))
        self.rolls_up = column(lambda c: c.rolls_up)
        self.is_scene = column(lambda c: c.kind in (Kind.SCENE, Kind.SCROLLING)) & ~self.rolls_up
        self.is_phrase = column(lambda c: not (c.text.isascii() and c.text.isalnum()))
        on_pages = _on_pages(captions)
        self.is_on_page = column(on_pages.__contains__)
        self.is_plausible = (self.wording > 0) & ~self.is_scene & ~self.is_on_page

        left, top, right, bottom = column(lambda c: c.box).T
        x, y = (left + right) / 2 / width, (top + bottom) / 2 / height
        self.is_centred = abs(x - 0.5) < CENTRED
        self.is_in_corner = np.minimum(abs(x - 0.5), abs(y - 0.5)) > 0.5 - BORDER
        self.head, self.near, self.tail, self.far = np.where(
            self.is_column, (top, left, bottom, right), (left, top, right, bottom)
        )
        self.slack = CENTRED * width

    def subtitles(self) -> Mask:
        support = [self._support(i) for i in range(len(self.start))]
        model = max(range(len(support)), key=lambda i: (support[i], self.wording[i]))
        if not support[model]:
            return np.zeros(len(support), bool)
        lane = self._lane(model) & self._sized_like(model, 1.2 * SIZE_RATIO)
        sure = lane & self._aligned(model) & ~self.is_scene
        sure &= ~self.is_on_page | self._lane(model, 0)
        # Whatever else is in the lane is a cue if no other shows with it: a number, one letter.
        lane = sure | (lane & ~self.is_on_page & (self._during(sure) == 0) & ~self.is_scene)
        # So is one that is only said to move, as the last row of a roll is.
        in_place = self._lane(model, 0) & self._aligned(model)
        lane |= self.is_scene & in_place & self._fits(model, lane & ~self.rolls_up)
        return np.asarray(lane | self._strays(model, lane) | self._conversations(lane))

    def _support(self, i: int) -> float:
        """How much wording looks like this caption's, if it can be a subtitle at all."""
        if not self.is_plausible[i]:
            return 0.0
        alike = self.is_plausible & self._sized_like(i)
        lane = alike & self._lane(i, 0) & self._aligned(i)
        others = alike & (self._shared(i) <= IN_STEP) & (self.texts != self.texts[i])
        others &= self.is_trusted & self.is_trusted[i]
        if not (
            (lane & others).any()
            or (self.is_centred[i] and self.is_phrase[i])
            or (others.sum() >= 2 and (self.is_overlay[i] or self.is_speech[i]))
            or (self.is_overlay[i] and self.wording[i] >= SENTENCE and not self.is_in_corner[i])
        ):
            return 0.0
        return self._total(lane) * (3 if self.is_centred[i] else 1) + self._total(others) / 2

    def _strays(self, model: int, lane: Mask) -> Mask:
        """Cues that have moved out of the way, or that sit by whoever speaks."""
        during = self._during(lane)
        strays = self.is_plausible & ~lane & self._fits(model, lane)
        is_usual = strays.sum() >= max(2, lane.sum() / 3)
        strays &= self.is_overlay | self.is_speech | is_usual
        # A second voice, at the top while the first is at the bottom.
        second = self.is_plausible & self._sized_like(model, 1.25) & (during <= 2)
        second &= self.is_speech | (self.is_overlay & self._aligned(model))
        return np.asarray(strays | second)

    def _conversations(self, chosen: Mask) -> Mask:
        """Other lanes, of any size, in which three or more cues follow each other closely."""
        found = np.zeros_like(chosen)
        rest = self.is_plausible & ~chosen & (self.end - self.start <= LONGEST_SPEECH)
        rest &= self.is_clear & (self.is_overlay | self.is_speech) & ~self.is_in_corner
        for i in np.flatnonzero(rest).tolist():
            lane = rest & self._sized_like(i) & self._lane(i, 0) & self._aligned(i)
            lane &= self.texts != self.texts[i]
            before = lane & (abs(self.start[i] - self.end - PAUSE / 2) < PAUSE / 2 + IN_STEP)
            after = lane & (abs(self.start - self.end[i] - PAUSE / 2) < PAUSE / 2 + IN_STEP)
            if len(set(self.texts[before | after])) >= 2 and before.any() and after.any():
                found |= before | after
                found[i] = True
        return found

    def _fits(self, model: int, cues: Mask) -> Mask:
        """Those of the cues' size that show while none of them does."""
        return np.asarray(self._sized_like(model) & (self._during(cues) == 0))

    def _sized_like(self, i: int, ratio: float = SIZE_RATIO) -> Mask:
        return np.asarray(abs(np.log(self.size / self.size[i])) < math.log(ratio))

    def _lane(self, i: int, reach: float = 1.0) -> Mask:
        """Those that share a row with it, or come within `reach` thicknesses of that."""
        gap = np.maximum(self.near, self.near[i]) - np.minimum(self.far, self.far[i])
        reach = np.where(self.rolls_up | self.rolls_up[i], 4, reach or -0.5) * self.size[i]
        return np.asarray((gap < reach) & (self.is_column == self.is_column[i]))

    def _aligned(self, i: int) -> Mask:
        heads, tails = self.head - self.head[i], self.tail - self.tail[i]
        is_flush = np.minimum(abs(heads), abs(tails)) < self.size[i]
        return np.asarray(is_flush | (abs(heads + tails) / 2 < self.slack))

    def _shared(self, i: int) -> NDArray[Any]:
        return np.asarray(np.minimum(self.end, self.end[i]) - np.maximum(self.start, self.start[i]))

    def _during(self, cues: Mask) -> NDArray[Any]:
        """For each caption, how many of the cues show while it does."""
        counts = np.zeros(len(cues), int)
        for i in np.flatnonzero(cues).tolist():
            counts += self._shared(i) > np.minimum(IN_STEP, (self.end - self.start) / 2)
        return counts

    def _total(self, mask: Mask) -> float:
        """The wording of the different texts."""
        return float(self.wording[mask][np.unique(self.texts[mask], return_index=True)[1]].sum())


def _is_a_flash(caption: Caption) -> bool:
    """Too brief for anyone to read."""
    return caption.duration < min(max(map(len, caption.rows)) / FASTEST_READING, IN_STEP / 2)


def _on_pages(captions: Sequence[Caption]) -> set[Caption]:
    """The captions of slides and screens, which hold more at once than a subtitle does."""
    found: set[Caption] = set()
    for group in ending_together(captions):
        worded = [caption for caption in group if caption.wording]
        rows = sum(len(caption.rows) for caption in worded if not caption.is_column)
        if rows >= (5 if len(worded) == 1 else 4):
            found.update(group)
    return found
