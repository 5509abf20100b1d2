"""Finds the line that holds a field's value, follows it, and reads it."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import cv2
import numpy as np

from linetrail.detection import Detector
from linetrail.fields.shots import Reference
from linetrail.fields.values import Value, value_in
from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, bounds, iou, visible_span, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import shift
from linetrail.reading import Recogniser, strips
from linetrail.reading.cells import Cell, End, Setting, read_cells
from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.reader import HEIGHT
from linetrail.reading.readings import Reading
from linetrail.reading.steering import Find, rewritten
from linetrail.video.frame import Frame
from linetrail.wording import wording_key

MAP_THICKNESS = 20.0  # pixels: what the text map sees best
MAP_PIXELS = 640 * 360  # the most that it is shown
FILLS = 0.5, 0.17  # the shares of a rectangle's height that its text is first taken to fill
MOST_LINES = 8
LOYALTY = 1.4  # times as thick as the followed line, another must be to come before it
SETTING = Setting(room=(2.0, 2.0), is_one_line=True)
MOST_SWEEPS = 4
# A reader answers every few columns, so it can lose a thin 1 that shares an answer with a point.
# An outline can cut the bar off a 7, or leave a last digit out. So a new value is read again in
# these views: how much each is stretched, and the thicknesses that it adds above and below.
VIEWS = (1.2, 0.0), (1.7, 0.15)
VIEW_ROOM = 1.2  # thicknesses beyond each end
FOLLOWED_THICKNESS = 12  # pixels: a line is followed at this size
SAME_LINE = 0.6  # correlation
NUMBER = re.compile(r"[-\d.,]\d|\d[.,]")  # two characters of one


@dataclass(frozen=True, eq=False)
class Look:
    """One reading of a field. Frames on which its line stands share a look."""

    value: Value | None = None

    @property
    def key(self) -> str | None:
        return wording_key(self.value.text) if self.value else None

    @property
    def length(self) -> int:
        return len(self.key or "")

    @property
    def confidence(self) -> float:
        return self.value.confidence if self.value else 0.0

    @property
    def is_sure(self) -> bool:
        return self.value is not None and self.value.is_sure


class Display:
    """Pictures are windows around the field, whose own rectangle in them is `box`."""

    def __init__(
        self, box: Box, find: Find | None, detector: Detector, recogniser: Recogniser
    ) -> None:
        self._box, self._find = box, find
        self._detector, self._recogniser = detector, recogniser
        self._line: _Line | None = None
        self._seen: tuple[Box, Reference, Look] | None = None
        self._cuts_number: bool | None = None  # whether the rectangle was drawn through one
        self._agreed: deque[str | None] = deque(maxlen=3)  # keys: a meter often goes back to one
        self._doubted: tuple[Array | None, int] = None, 0  # a picture, and its longest value

    def glance(self, pixels: Array) -> Look:
        """Read the line where it was last found, unless its pixels stand."""
        if self._seen and self._seen[1].stands_in(_part(pixels, self._seen[0])):
            return self._seen[2]
        if not self._line:
            return Look()
        ribbon = self._line.followed(pixels)
        cell = self._read(_as_frame(pixels), ribbon)
        look = self._checked(cell, pixels)
        if look.is_sure and math.dist(ribbon.middle, self._line.ribbon.middle) > ribbon.thickness:
            self._line = _Line(ribbon, pixels)
        return self._remembered(look, pixels, cell.ribbon)

    def search(self, pixels: Array) -> Look:
        """Find the largest line with a value. A second opinion helps if none is sure."""
        frame, cells = _as_frame(pixels), []
        for ribbon in self._outlines(pixels):
            cells.append(self._read(frame, ribbon))
            if Look(self._value(cells[-1])).is_sure:
                best = cells[-1]
                break
        else:
            best = max(cells, key=self._promise)
        look = self._checked(best, pixels, self._opinions(best, frame))
        if look.is_sure or (self._value(best) and not self._line):
            self._line = _Line(best.ribbon, pixels)
        if look.is_sure and self._cuts_number is None:
            self._cuts_number = self._inside(best)[1]
        return self._remembered(look, pixels, best.ribbon)

    def _outlines(self, pixels: Array) -> Iterator[Ribbon]:
        """The places to try, the likeliest first."""
        left, top, right, bottom = self._box
        height = min(bottom - top, 2 * (right - left))
        thicknesses = [fill * height for fill in FILLS]
        followed = self._line.followed(pixels) if self._line else None
        if followed:
            thicknesses[0] = followed.thickness

        def rank(ribbon: Ribbon) -> float:
            is_followed = followed and iou(ribbon, followed) > 0.3
            return -ribbon.thickness * (LOYALTY if is_followed else 1)

        largest = math.sqrt(MAP_PIXELS / (pixels.shape[0] * pixels.shape[1]))
        for scale in dict.fromkeys(min(MAP_THICKNESS / t, 2.0, largest) for t in thicknesses):
            ribbons = [p.ribbon.from_left_or_top() for p in self._detector.pieces(pixels, [scale])]
            inside = [r for r in ribbons if within(r.resampled(9).centre, self._box).any()]
            yield from sorted(inside, key=rank)[:MOST_LINES]
        # The map misses some lone digits, and a rectangle around one is most often close.
        middle = np.array([[left, (top + bottom) / 2], [right, (top + bottom) / 2]])
        yield Ribbon.around(middle, 0.7 * (bottom - top))

    def _read(self, frame: Frame, ribbon: Ribbon) -> Cell:
        """A number may have grown, so the reading goes on for as long as characters do."""
        for _ in range(MOST_SWEEPS):
            [cell] = read_cells(self._recogniser.quick, frame, ribbon, SETTING)
            run, rise = cell.ribbon.centre[-1] - cell.ribbon.centre[0]
            if run < -abs(rise):  # segments read as well upside down, as other digits
                return replace(cell, ribbon=ribbon, reading=Reading())
            before, after = (ribbon.thickness * (end is End.OPEN) for end in cell.ends)
            wider = cell.ribbon.stretched(-before, cell.ribbon.length + after)
            wider = wider.stretched(*visible_span(wider, frame.size))
            if not cell.reading or wider.length < ribbon.length + 0.8 * ribbon.thickness:
                break
            ribbon = wider
        return cell

    def _promise(self, cell: Cell) -> tuple[float, float]:
        return Look(self._value(cell)).confidence, cell.quality

    def _checked(self, cell: Cell, pixels: Array, opinions: Iterable[Look] = ()) -> Look:
        """A new value needs two looks that agree. `opinions` are drawn on only if none do."""
        first = self._quick_look(cell)
        if first.is_sure and first.key in self._agreed:
            return first
        least = self._doubted[1] if self._doubted[0] is pixels else 0
        looks = [first, *self._other_views(cell, _as_frame(pixels), first)]
        if look := _agreement(looks, least) or _agreement([*looks, *opinions], least):
            self._agreed.append(look.key)
            return look
        self._doubted = pixels, max(look.length for look in looks)
        return Look()

    def _other_views(self, cell: Cell, frame: Frame, first: Look) -> Iterator[Look]:
        """Of what they show beyond the outline, only digits count."""
        if not cell.reading:
            return
        for stretch, taller in VIEWS:
            ribbon = cell.ribbon.padded(VIEW_ROOM, taller)
            strip = cv2.resize(strips.cut(frame, ribbon, HEIGHT), None, fx=stretch, fy=1)
            reading = _narrowed(self._recogniser.quick.read(strip), stretch)
            unit = strips.HEIGHT * ribbon.thickness
            reach = cell.ribbon.length / 2 + strips.MARGIN_ALONG * cell.ribbon.thickness
            own = [
                c
                for c in reading.characters
                if c.symbol.isdigit() or abs(c.position * unit - ribbon.length / 2) < reach
            ]
            look = self._quick_look(replace(cell, ribbon=ribbon, reading=rewritten(reading, own)))
            if not (first.value or look.value):
                return
            yield look

    def _opinions(self, cell: Cell, frame: Frame) -> Iterator[Look]:
        """Another reader's look. It needs no support in a language that only it reads."""
        recogniser = self._recogniser
        if recogniser.second and (cell.reading or recogniser.decides_alone):
            reading, _ = recogniser.opinion(strips.cut_in_full(frame, cell.ribbon), cell.reading)
            ribbon = cell.ribbon.padded(strips.MARGIN_ALONG, 0)
            yield (look := Look(self._value(replace(cell, ribbon=ribbon, reading=reading))))
            if recogniser.decides_alone:
                yield look

    def _quick_look(self, cell: Cell) -> Look:
        """In a language that needs another recogniser, ours still reads plain digits best."""
        value = self._value(cell)
        is_beyond_it = value and self._recogniser.decides_alone and not value.text.isascii()
        return Look(None if is_beyond_it else value)

    def _value(self, cell: Cell) -> Value | None:
        reading, is_cut = self._inside(cell)
        if is_cut and self._cuts_number is False:  # it has grown or slid out of the rectangle
            return None
        return value_in(reading, self._find, self._recogniser.script)

    def _inside(self, cell: Cell) -> tuple[Reading, bool]:
        """The characters in the rectangle, and whether its edge passes through a number."""
        ribbon, characters = cell.ribbon, cell.reading.characters
        start, end = ribbon.centre[[0, -1]]
        step = (end - start) * strips.HEIGHT * ribbon.thickness / ribbon.length
        positions = np.array([character.position for character in characters])
        is_inside = within(start + positions[:, None] * step, self._box).tolist()
        is_cut = any(
            a_inside != b_inside and not a.is_spaced and NUMBER.fullmatch(a.symbol + b.symbol)
            for (a, a_inside), (b, b_inside) in pairwise(zip(characters, is_inside, strict=True))
        )
        return rewritten(cell.reading, list(compress(characters, is_inside))), is_cut

    def _remembered(self, look: Look, pixels: Array, ribbon: Ribbon) -> Look:
        size = pixels.shape[1], pixels.shape[0]
        box = bounds(ribbon.padded(SETTING.room[0], 0).polygon, size, margin=1)
        is_kept = look.is_sure and box[0] < box[2] and box[1] < box[3]
        self._seen = (box, Reference(_part(pixels, box)), look) if is_kept else None
        return look


class _Line:
    """Where a line was found, and how it looked there."""

    def __init__(self, ribbon: Ribbon, pixels: Array) -> None:
        self.ribbon = ribbon
        self._scale = min(FOLLOWED_THICKNESS / ribbon.thickness, 1.0)
        small = self._small(pixels)
        size = small.shape[1], small.shape[0]
        self._box = bounds(ribbon.padded(1, 0.4).polygon * self._scale, size, margin=1)
        self._model = _part(small, self._box)

    def followed(self, pixels: Array) -> Ribbon:
        """It stays where it was, unless it plainly looks more like itself elsewhere."""
        small, (left, top, right, bottom) = self._small(pixels), self._box
        reach = 2 * FOLLOWED_THICKNESS
        x, y = max(left - reach, 0), max(top - reach, 0)
        near = small[y : bottom + reach, x : right + reach]
        likeness = cv2.matchTemplate(near, self._model, cv2.TM_CCOEFF_NORMED)
        _, best, _, (column, row) = cv2.minMaxLoc(likeness)
        if best < SAME_LINE:
            return self.ribbon
        dx, dy = x + column - left, y + row - top
        return self.ribbon.moved(shift(dx / self._scale, dy / self._scale))

    def _small(self, pixels: Array) -> Array:
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        return cv2.resize(grey, None, fx=self._scale, fy=self._scale)


def _agreement(looks: list[Look], least: int) -> Look | None:
    """The value that two looks give, one of them surely, unless another look speaks against it.

    That is a sure one, or any that is longer: characters are lost far more often than made up.
    """
    length = max(least, *(look.length for look in looks))
    fullest = [look for look in looks if look.length == length]
    sure = {look.key for look in fullest if look.is_sure}
    alike = [look for look in fullest if look.key in sure]
    return max(alike, key=lambda look: look.confidence) if len(alike) > len(sure) == 1 else None


def _narrowed(reading: Reading, stretch: float) -> Reading:
    """With its positions as they are on a strip that was not stretched."""
    marks = [Character(HIDDEN, 1.0, position) for position in reading.hidden]
    return Reading(c._replace(position=c.position / stretch) for c in [*reading.characters, *marks])


def _part(pixels: Array, box: Box) -> Array:
    return pixels[box[1] : box[3], box[0] : box[2]]


def _as_frame(pixels: Array) -> Frame:
    return Frame.from_bgr(pixels, 0, 0.0, 0.0)
