"""Tells subtitles from signs, slides, titles and clocks.

Two classifiers are fitted on drawn layouts. The first scores a block alone: its place, size, time
and kind of wording. The second also sees how it stands to the blocks around it, such as those that
take turns with it in one place, its lane.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import regex

from linetrail.events import Kind
from linetrail.geometry import Array
from linetrail.models import shipped_subtitles
from linetrail.models.classifier import Classifier, sigmoid
from linetrail.text.blocks import Block
from linetrail.text.grouping import IN_STEP
from linetrail.text.paragraphs import LIST_MARKER
from linetrail.text.rows import Rows
from linetrail.wording import wording_key

MEMORY = 60.0  # seconds before a block's start in which others count
MOST_REMEMBERED = 300  # blocks
SIZE_SPREAD = 0.3  # of the logarithm of thickness, among the cues of one video
CENTRED = 0.03  # of the picture's width
HOPELESS = 0.002  # a chance, alone, that no company makes up for
DOUBT = 0.03  # a chance further than this from 0 and 1 is worth judging again
LOOK_AHEAD = 8.0  # seconds after its end at which that is done
# How much of a text is digits, capitals, small letters, unspaced letters, spaces and code.
SHARES = r"\d", r"\p{Lu}", r"\p{Ll}", r"[\p{Han}\p{Hira}\p{Kana}\p{Thai}]", " ", r"[\p{S}/_#@{}]"
# Whether it ends as speech does, has a comma, a word in small letters, a time, a web address.
SIGNS = r"[.,!?…。，！？؟।]\W?$", r"[,，、'’]", r"(^|\s)\p{Ll}", r"\d:\d\d", r"\w\.[a-z]{2,3}\b"
_SHARES, _SIGNS = (list(map(regex.compile, patterns)) for patterns in (SHARES, SIGNS))


class Extent(NamedTuple):
    """Where and when a block was. A column of text is measured lying down."""

    start: float
    end: float
    head: float  # its edges along the lines
    tail: float
    near: float  # and across them
    far: float
    size: float
    rows: float
    words: float  # equal for the same words
    form: float  # equal for words that differ only in their digits
    chance: float = 0.0  # of being a subtitle, judged alone


class Candidate(NamedTuple):
    measures: list[float]
    extent: Extent


class SubtitleJudge:
    """One stream's judge. It remembers the blocks that have finished lately."""

    def __init__(self, rows: Rows, classifiers: Mapping[str, Classifier] | None = None) -> None:
        self._rows = rows
        self._classifiers = classifiers or shipped_subtitles()
        self.finished: deque[Extent] = deque(maxlen=MOST_REMEMBERED)

    def candidate(self, block: Block) -> Candidate:
        measures, extent = measures_alone(block, self._rows.size)
        return Candidate(measures, extent._replace(chance=self._chance("alone", measures)))

    def chances(self, judged: list[Candidate], in_view: Callable[[], list[Block]]) -> list[float]:
        """How likely each is to be a subtitle, on all that has been seen by now."""
        chances = [0.0] * len(judged)
        if hopeful := [i for i, own in enumerate(judged) if own.extent.chance >= HOPELESS]:
            unfinished = (self.candidate(block).extent for block in in_view() if block.lines)
            others, rows = np.array([*self.finished, *unfinished]), self._rows
            for i in hopeful:
                among = measures_among(
                    judged[i].extent, others, rows.began, rows.time, rows.size[0]
                )
                chances[i] = self._chance("among", judged[i].measures + among)
        return chances

    def _chance(self, name: str, measures: list[float]) -> float:
        return float(sigmoid(self._classifiers[name].logits(np.array([measures], float)))[0])


def measures_alone(block: Block, size: tuple[int, int]) -> Candidate:
    (width, height), lead, motion, read = size, block.lead, block.motion, block.written
    text, pose, start, end = " ".join(block.texts), lead.pose, block.start, block.end
    xs, ys = zip(*(p for row in read for p in row.sample.polygons[row.track_id]), strict=True)
    left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
    is_column = abs(pose.dy) > abs(pose.dx)
    duration = max(sum(row.duration for row in read) / len(read), 0.04)
    rows = len(block.lines) * duration / max(end - start, duration)  # in view at once
    length = sum(row.pose.length / row.pose.thickness for row in read) / len(block.lines) * rows
    sizes = [row.pose.thickness for row in read]
    measures = [
        math.log(abs((left + right) / 2 / width - 0.5) + CENTRED),
        (top + bottom) / 2 / height,
        left / width,
        *np.log([pose.thickness / height, pose.thickness / width, max(sizes) / min(sizes)]),
        *np.log([duration, length, rows, len(read) / len(block.lines), len(text.split())]),
        math.log(len(block.lines) / rows),
        math.log1p(max(row.start for row in read) - start),
        is_column,
        math.log1p(pose.tilt),
        math.log1p(motion.reach),
        motion.moving / max(lead.duration, duration),
        motion.dy < -abs(motion.dx) - pose.thickness / 2,
        *(block.kind is kind for kind in (Kind.FIXED, Kind.SCENE, Kind.SCROLLING)),
        *(len(sort.findall(text)) / len(text) for sort in _SHARES),
        any(map(LIST_MARKER.match, block.texts)),
        *(bool(sign.search(text)) for sign in _SIGNS),
    ]
    edges = (top, bottom, left, right) if is_column else (left, right, top, bottom)
    key = wording_key(text)
    keys = hash(key), hash(regex.sub(r"\d+", "0", key))
    return Candidate(measures, Extent(start, end, *edges, pose.thickness, rows, *keys))


def measures_among(own: Extent, others: Array, began: float, now: float, width: int) -> list[float]:
    """`others` has an `Extent` in each row. The video has been seen from `began` until `now`."""
    is_known = (others[:, 0] <= now) & (others[:, 1] > own.start - MEMORY)
    others = others[is_known & (others != np.array(own)).any(axis=1)]
    start, end, head, tail, near, far, size, rows, words, form, chance = others.T
    end, duration = np.minimum(end, now), own.end - own.start
    shared = np.minimum(end, own.end) - np.maximum(start, own.start)
    during = shared > np.minimum(IN_STEP, np.minimum(end - start, duration) / 2)
    start_with, end_with = abs(start - own.start) <= IN_STEP, abs(end - own.end) <= IN_STEP
    sized = np.exp(-np.square(np.log(size / own.size) / SIZE_SPREAD))
    gap = (np.maximum(near, own.near) - np.minimum(far, own.far)) / own.size
    is_centred = abs(head + tail - own.head - own.tail) / 2 < CENTRED * width
    aligned = is_centred | (abs(head - own.head) < own.size)
    lane = sized * (gap < 0) * aligned * ~during
    mates, repeats = lane * (words != own.words), lane * (words == own.words)
    stacked = during * (gap < 1) * aligned * chance
    counts = [
        mates,
        mates * chance,
        mates * (form == own.form),
        mates * (shared > -1),
        repeats * (end - start),
        sized * (gap < 0) * ~during * ~aligned * chance,
        sized * (gap >= 0) * ~during * chance,
        (1 - sized) * chance,
        (gap >= 0) * during * chance,
        during * rows,
        during * rows * start_with,
        during * rows * end_with,
        during * rows * end_with * start_with,
        during * rows * end_with * aligned * (1 - chance),
        during * chance * (end - start < duration - IN_STEP),
    ]
    bests = [mates * chance, during * sized * chance, stacked * start_with, stacked * end_with]
    return [
        math.log(own.chance + HOPELESS) - math.log(1 - own.chance + HOPELESS),
        *np.log1p(np.sum(counts, axis=1)),
        *np.max(bests, axis=1, initial=0),
        own.start - began < IN_STEP,
        math.log1p(max(now - own.end, 0)),
        duration / max(now - began, duration, IN_STEP),
    ]
