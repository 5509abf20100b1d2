"""Strips of text as the engine cuts them out of video, each with what a reader should say."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import regex
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.reading.characters import BORDER, HIDDEN, UPSIDE_DOWN
from linetrail_training.damage import filmed
from linetrail_training.synthesis.chance import Lottery, between, log_uniform, pick
from linetrail_training.synthesis.hard_cases import bays, pictogram_row
from linetrail_training.synthesis.languages import ENGLISH, Language
from linetrail_training.synthesis.lettering import MARGIN, Block
from linetrail_training.synthesis.painting import Painter, Setting, shifted
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.subjects import random_subject

HEIGHT = 32  # px, as a reader takes a strip
DRAWN_HEIGHT = 40  # px, before it is filmed
LEAST_ADVANCE = 4.8  # px of a strip for each character; a reader gives at most one in 4
LEAST_INK = 14  # px high; anything lower is punctuation alone
SAME_UPSIDE_DOWN = frozenset("01689NOSXZHIosxzlunpdqbMWmw -.:\t" + HIDDEN)

ENGLISH_SETTINGS = Lottery({Setting.CAPTION: 22, Setting.SCREEN: 36, Setting.SIGN: 42})
OTHER_SETTINGS = Lottery({Setting.CAPTION: 52, Setting.SCREEN: 26, Setting.SIGN: 22})


@dataclass(frozen=True)
class Strip:
    picture: Array  # (rows, width, 3) BGR
    text: str


class StripDrawer:
    """`scenery` is pictures without text."""

    def __init__(self, stock: Stock, scenery: list[Array], rng: Generator) -> None:
        self.stock, self.scenery, self.rng = stock, scenery, rng

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def draw(self, length: int) -> Strip:
        """A strip about as wide as `length` Latin letters."""
        if self.chance(0.035):
            return Strip(filmed(self.not_text(length), HEIGHT, 12, True, self.rng), "")
        language = self.stock.language(self.rng)
        setting = (ENGLISH_SETTINGS if language is ENGLISH else OTHER_SETTINGS)(self.rng)
        strip = self.text(language, setting, length)
        if self.chance(0.025):
            strip = self.dissolved(strip, self.text(language, setting, length))
        picture = filmed(
            strip.picture, HEIGHT, language.least_rows, setting is Setting.SIGN, self.rng
        )
        return self.sometimes_turned(Strip(picture, strip.text))

    def redraw(self, real: Strip) -> Strip:
        """A photographed strip, cut and filmed a little differently."""
        rng, (height, width) = self.rng, real.picture.shape[:2]
        stretched = width * DRAWN_HEIGHT / height * log_uniform(0.75, 1.35, rng)
        size = int(max(stretched, 7 * len(real.text), 16)), DRAWN_HEIGHT
        outwards = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        corners = (
            corners_of(0, 0, width, height) + outwards * rng.normal(0.04, 0.055, (4, 2)) * height
        )
        picture = cv2.warpPerspective(
            real.picture, onto(corners, size), size, borderMode=cv2.BORDER_REPLICATE
        )
        return self.sometimes_turned(Strip(filmed(picture, HEIGHT, 22, False, rng), real.text))

    def sometimes_turned(self, strip: Strip) -> Strip:
        if self.chance(0.025) and len(set(strip.text) - SAME_UPSIDE_DOWN) > 2:
            marks = regex.sub(r"(?=\S)\X", UPSIDE_DOWN, strip.text)[::-1]
            return Strip(cv2.rotate(strip.picture, cv2.ROTATE_180), marks)
        return strip

    def dissolved(self, strip: Strip, other: Strip) -> Strip:
        """The stronger text is the label. Near an even blend, a reader can only learn doubt."""
        ghost = cv2.resize(other.picture, strip.picture.shape[1::-1])
        share = self.rng.uniform(0.05, 0.25) if self.chance(0.7) else self.rng.uniform(0.25, 0.5)
        share *= min(float(strip.picture.std() / (ghost.std() + 1)), 1)
        return replace(strip, picture=cv2.addWeighted(strip.picture, 1 - share, ghost, share, 0))

    def text(self, language: Language, setting: Setting, length: int) -> Strip:
        while True:
            block = random_subject(self.stock, language, setting, length, self.rng)
            if is_teachable(block) and (strip := self.framed(block, setting)):
                return strip

    def framed(self, block: Block, setting: Setting) -> Strip | None:
        """The block painted and cut out, unless its characters come out too narrow to read."""
        assert block.row is not None
        rng, text = self.rng, block.row.text
        height, length = block.row.ink.shape
        spans = [(left + MARGIN, right + MARGIN) for left, right in block.row.spans]
        before, after = (self.end_margin() * height for _ in range(2))
        left, right = MARGIN - before, MARGIN + length + after
        if len(spans) > 4 and self.chance(0.12):  # the line runs on past an end of the strip
            sliver = rng.uniform(0, 0.33)
            if self.chance(0.5):
                left, text, spans = np.interp(1 - sliver, (0, 1), spans[0]), text[1:], spans[1:]
            else:
                right, text, spans = np.interp(sliver, (0, 1), spans[-1]), text[:-1], spans[:-1]
        top = MARGIN - self.side_margin() * height
        bottom = MARGIN + height + self.side_margin() * height
        stretch = np.exp(rng.normal(0.02, 0.2 if setting is Setting.SIGN else 0.1))
        stretch *= log_uniform(0.6, 1.8, rng) if self.chance(0.06) else 1
        width = int((right - left) * DRAWN_HEIGHT / (bottom - top) * max(stretch, 0.55))
        if width * HEIGHT / DRAWN_HEIGHT < max(LEAST_ADVANCE * len(text), 10):
            return None
        view = self.view(corners_of(left, top, right, bottom), width, setting)
        if not block.cells and self.chance(0.25):
            block = replace(block, ink=self.with_neighbours(block.ink, height))
        painter = Painter(self.backdrop(width), view, self.panel(block, view, width), rng)
        picture = painter.paint(block, setting)
        if len(spans) > 4 and self.chance(0.035):
            columns = (np.array(spans) - left) * width / (right - left)
            return self.covered(Strip(picture, text), columns)
        return Strip(picture, text.strip())

    def end_margin(self) -> float:
        """In heights of the ink. The engine leaves 0.4, or up to 1.4 to find a missed mark."""
        return self.rng.uniform(0, 0.65) if self.chance(0.65) else self.rng.uniform(0.6, 1.6)

    def side_margin(self) -> float:
        """In heights of the ink. The engine leaves about 0.25."""
        usual = max(self.rng.normal(0.25, 0.1), -0.03)
        return usual + (self.rng.uniform(0, 0.3) if self.chance(0.06) else 0)

    def view(self, corners: Array, width: int, setting: Setting) -> Callable[[Array], Array]:
        """Takes a mask from the block to the strip, by an outline that is a little off."""
        rng, size, is_sign = self.rng, (width, DRAWN_HEIGHT), setting is Setting.SIGN
        height = corners[3, 1] - corners[0, 1]
        lean = rng.normal(0, 0.11) if is_sign else -0.1 if self.chance(0.1) else 0
        corners[:, 0] += np.array([1, 1, -1, -1]) * lean * height
        corners[:, 1] += rng.normal(0, 0.045 if is_sign else 0.014, 4) * height
        matrix = onto(corners, size)
        if not is_sign or self.chance(0.75):
            return lambda mask: cv2.warpPerspective(mask, matrix, size)
        knots = between(2, 4, rng), width // between(12, 40, rng) + 2, 2
        ripples = rng.normal(0, rng.uniform(0, 1.3), knots).astype(np.float32)
        ripples[..., 1] += rng.uniform(0, 3) * np.sin(
            np.linspace(0, 4, knots[1]) + rng.uniform(0, 6)
        )
        offsets = cv2.resize(ripples, size, interpolation=cv2.INTER_CUBIC)
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        return lambda mask: cv2.remap(cv2.warpPerspective(mask, matrix, size), offsets, None, flags)

    def with_neighbours(self, ink: Array, height: int) -> Array:
        """The edges of the rows above and below."""
        for way in pick(((-1,), (1,), (-1, 1)), self.rng):
            pitch = height * self.rng.uniform(1.08, 1.45)
            neighbour = shifted(ink, self.rng.uniform(-90, 90), way * pitch)
            neighbour[MARGIN - 2 : 2 - MARGIN] = 0
            ink = np.maximum(ink, neighbour)
        return ink

    def panel(self, block: Block, view: Callable[[Array], Array], width: int) -> Array:
        """The text's own ground, which may end inside the strip."""
        if self.chance(0.72):
            return np.full((DRAWN_HEIGHT, width), 255, np.uint8)
        area = np.zeros_like(block.ink)
        top, bottom, left, right = self.rng.integers(1, MARGIN - 2, 4)
        area[top:-bottom, left:-right] = 255
        return view(area)

    def covered(self, strip: Strip, columns: Array) -> Strip:
        """Something in front hides a few characters. `columns` is each one's left and right."""
        first = between(0, len(strip.text) - 2, self.rng)
        end = min(first + between(1, 5, self.rng), len(strip.text))
        left, right = columns[first, 0], columns[end - 1, 1]
        hidden = np.s_[:, max(int(left + self.rng.uniform(-1, 3)), 0) : int(right)]
        if not strip.text[first:end].strip() or right - left < 8:
            return replace(strip, text=strip.text.strip())
        strip.picture[hidden] = self.backdrop(strip.picture.shape[1])[hidden]
        return replace(strip, text=strip.text[:first].strip() + HIDDEN + strip.text[end:].strip())

    def backdrop(self, width: int) -> Array:
        photograph = pick(self.scenery, self.rng)
        zoom = min(log_uniform(0.15, 2.5, self.rng), photograph.shape[1] / width)
        across, down = max(int(width * zoom), 2), max(int(DRAWN_HEIGHT * zoom), 2)
        left = between(0, photograph.shape[1] - across, self.rng)
        top = between(0, len(photograph) - down, self.rng)
        return cv2.resize(photograph[top : top + down, left : left + across], (width, DRAWN_HEIGHT))

    def not_text(self, length: int) -> Array:
        """Scenery, railings, windows or pictograms."""
        if self.chance(0.65):
            return self.backdrop(24 + 14 * length)
        block = bays(self.rng) if self.chance(0.55) else pictogram_row(self.stock, self.rng)
        height, length = block.ink.shape
        width = max(length * DRAWN_HEIGHT // (height - MARGIN), 16)
        view = self.view(
            corners_of(0, MARGIN / 2, length, height - MARGIN / 2), width, Setting.SIGN
        )
        painter = Painter(self.backdrop(width), view, self.panel(block, view, width), self.rng)
        return painter.paint(block, Setting.SIGN)


def is_teachable(block: Block) -> bool:
    """Not if a font has left the row, or one of its cells, blank."""
    assert block.row is not None
    return len(block.row.ink) >= LEAST_INK and all(map(str.strip, block.row.text.split(BORDER)))


def corners_of(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def onto(corners: Array, size: tuple[int, int]) -> Array:
    return cv2.getPerspectiveTransform(corners.astype(np.float32), corners_of(0, 0, *size))
