"""Is it the same text? A small network sees two aligned strips, and answers for each column."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from linetrail.geometry import Array, Span
from linetrail.models.classifier import sigmoid
from linetrail.models.network import Network
from linetrail.tracking.alignment import Match, Template
from linetrail.tracking.strips import END_COLUMNS, ROWS, SIDE_ROWS, Grid, Strip

STRIDE = 2  # columns of a strip to one answer
ANSWERS = ("was_text", "text", "changed", "covered", "blend", "border")
IMPURE = 0.5  # the probability from which a view shows a blend
CHECKED = 0.5  # and from which a change on a new background gets a second opinion
NEW_GROUND = 8  # grey levels
LONG, STIRRED = 20, 0.3  # thicknesses, and a share of a line's contrast
MARGIN = END_COLUMNS // STRIDE
INK_DEPTH = (
    0.65  # what is darker than ink by this share of the contrast is background, whatever it does
)

Run = tuple[int, int]  # a first column, and the one after the last


def runs(columns: Array) -> list[Run]:
    edges = np.flatnonzero(np.diff(columns, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def standardised(strip: Array) -> Array:
    """A (rows, columns, 3) YUV strip as (3, rows, columns) of about unit contrast."""
    mean, spread = cv2.meanStdDev(strip)
    planes = strip.transpose(2, 0, 1) - mean[..., None].astype(np.float32)
    return np.asarray(planes * np.float32(1 / (spread.max() + 6)))


@dataclass(frozen=True, eq=False)
class Comparison:
    """For each few columns of the later of two strips, the probability that..."""

    grid: Grid
    visible: Array  # (a yes or no: both strips lie in the picture here)
    has_new_ground: Array  # (a yes or no: what lies above or below the line has changed)
    was_text: Array  # the earlier strip had a line's text here, spaces included
    text: Array  # this one has
    changed: Array  # both have, and it differs
    covered: Array  # something has come in front
    blend: Array  # one text is dissolving into another
    border: Array  # one cell's panel gives way to the next

    @cached_property
    def body(self) -> Array:
        """The visible columns of the line itself."""
        body = self.visible.copy()
        body[:MARGIN] = body[-MARGIN:] = False
        return body

    @cached_property
    def missing(self) -> Array:
        return np.asarray(self.body & (self.was_text - self.text > 0.5))

    @cached_property
    def added(self) -> Array:
        """Text that was not there, and that belongs to this line and not to a neighbour."""
        added = self.visible & (self.text - self.was_text > 0.6)
        for first, stop in runs(self.text > 0.4) if added.any() else ():
            added[first:stop] &= self.body[first:stop].any()
        return np.asarray(added)

    @cached_property
    def change(self) -> Array:
        """`changed`, over two columns at a time: no character is narrower."""
        return np.asarray(np.convolve(self.changed * self.body, (0.5, 0.5), "same"))

    @cached_property
    def impurity(self) -> float:
        """How likely it is that some character or two are a blend."""
        return float(np.convolve(self.blend * self.body, np.full(6, 1 / 6)).max())

    def agreement(self, match: Match) -> Array:
        """How well alignment finds the line's strokes in each column. NaN where it cannot tell."""
        columns = np.arange(len(self.text) - 2 * MARGIN)
        cells = match.profile[columns * len(match.profile) // len(columns)]
        return np.pad(cells, MARGIN, constant_values=np.nan)

    def span(self, run: Run) -> Span:
        return self.distance(run[0]), self.distance(run[1])

    def distance(self, column: float) -> float:
        """How far along the grid's ribbon a column begins."""
        return self.grid.distance(column * STRIDE)


class Appearance:
    def __init__(self, network: Network) -> None:
        self._network = network

    def compare(self, anchor: Template, match: Match) -> Comparison:
        """Noise in a long line, and a new background, can mislead: there the ink must stir too."""
        seen = self._answers(anchor.yuv, anchor.inside, match.strip)
        nearby = cv2.dilate(stir(anchor, anchor.values, match.values)[None], np.ones((1, ROWS)))
        is_suspect = seen.has_new_ground | (anchor.grid.columns >= LONG * ROWS)
        changed = seen.changed * ((nearby[0, ::STRIDE] > STIRRED) | ~is_suspect)
        if (changed * seen.has_new_ground).max() > CHECKED:
            # A new character shows both ways in time. A new background seldom misleads both.
            backwards = self._ask(match.strip.yuv, anchor.yuv)[ANSWERS.index("changed")]
            agreed = np.sqrt(changed * np.minimum(changed, backwards))
            changed = np.where(seen.has_new_ground, agreed, changed)
        return replace(seen, changed=changed)

    def between(self, before: Strip, after: Strip) -> Comparison:
        return self._answers(before.yuv, before.inside, after)

    def _ask(self, before: Array, after: Array) -> Array:
        pair = np.concatenate([standardised(before), standardised(after)])
        return sigmoid(self._network(pair[None])[0])

    def _answers(self, before: Array, was_inside: Array | None, strip: Strip) -> Comparison:
        answers = self._ask(before, strip.yuv)
        visible = np.ones(answers.shape[1], bool)
        for inside in (was_inside, strip.inside):
            if inside is not None:
                visible &= inside[SIDE_ROWS + 3][::STRIDE] & inside[-SIDE_ROWS - 4, ::STRIDE]
        beside = np.s_[[1, -2], ::STRIDE, 0]
        ground = cv2.blur(cv2.absdiff(before[beside], strip.yuv[beside]), (5, 1)).max(axis=0)
        return Comparison(strip.grid, visible, ground > NEW_GROUND, *answers)


def stir(template: Template, before: Array, after: Array) -> Array:
    """How far ink has come or gone in each column, as a share of the line's contrast."""
    level, contrast = template.levels
    band, floor = np.s_[SIDE_ROWS:-SIDE_ROWS], level - INK_DEPTH * contrast
    inks = (np.maximum(values[band], floor) for values in (before, after))
    return np.asarray(cv2.blur(cv2.absdiff(*inks), (2, 2)).max(axis=0) / max(contrast, 1))
