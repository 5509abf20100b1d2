"""Lines of text as pictures that can be laid over a frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.geometry.boxes import bounds
from linetrail.geometry.pixels import GREY_WEIGHTS
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import magnification, project, shift
from linetrail_training.synthesis.backgrounds import colour
from linetrail_training.synthesis.chance import between, pick
from linetrail_training.synthesis.fonts import FONT_SIZE, Font
from linetrail_training.synthesis.languages import Language
from linetrail_training.synthesis.typesetting import Style, typeset

ASCENT, DESCENT = 44, 16  # px of a sprite above and below its baseline


@dataclass(frozen=True, eq=False)
class Sprite:
    """Its identity is that of a line: the same words drawn again are another sprite."""

    pixels: Array  # BGRA, premultiplied
    ribbon: Ribbon | None = None  # None for what is not text
    text: str | None = None  # None for text that is not transcribed

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])


@dataclass(frozen=True)
class Layer:
    """A sprite on one frame. `columns` are the shares of its width between which it shows."""

    sprite: Sprite
    matrix: Array
    opacity: float = 1.0
    columns: tuple[float, float] = (0.0, 1.0)
    smear: tuple[float, float] = (0.0, 0.0)  # px that it moves while the shutter is open

    def through(self, matrix: Array) -> Layer:
        return replace(self, matrix=matrix @ self.matrix)


@dataclass(frozen=True)
class Livery:
    """How the lines of one caption, sign or panel are drawn."""

    language: Language
    font: Font
    style: Style
    ink: Array
    paper: Array
    backing: str  # "outline", "panel" or "none"
    padding: int
    stretch: float
    zoom: float

    @classmethod
    def random(
        cls, language: Language, font: Font, backings: list[str], thickness: float, rng: Generator
    ) -> Livery:
        backing, paper = pick(backings, rng), colour(rng)
        ink = np.full(3, pick((250.0, 250.0, 20.0), rng)) if rng.random() < 0.7 else colour(rng)
        while abs((ink - paper) @ GREY_WEIGHTS) < (120 if backing == "outline" else 45):
            ink, paper = (ink, colour(rng)) if rng.random() < 0.9 else (colour(rng), paper)
        style = Style(
            tracking=pick((0, 0, 0, rng.uniform(-1, 5), rng.uniform(-1, 16)), rng),
            space=rng.uniform(0.8, 1.4),
        )
        stretch = float(np.exp(rng.normal(0, 0.15)))
        zoom = thickness / (0.8 * FONT_SIZE)
        return cls(language, font, style, ink, paper, backing, between(8, 22, rng), stretch, zoom)

    def draw(self, text: str) -> Sprite:
        """A pixel of it is a pixel of the film. The same words get the same pixels."""
        row = typeset(text, self.font, np.random.default_rng(0), self.language, self.style)
        (height, width), top = row.ink.shape, max(ASCENT - row.baseline, 0)
        below = max(ASCENT + DESCENT - top - height, 0)
        ink = np.pad(row.ink, ((top, below), (self.padding, self.padding)))
        backing = np.full_like(ink, 255 * (self.backing == "panel"))
        if self.backing == "outline":
            backing = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
        cover, under = (plane[..., None] / np.float32(255) for plane in (ink, backing))
        pixels = cover * (*self.ink, 255) + (1 - cover) * under * (*self.paper, 255)
        zoom = np.array([self.zoom * self.stretch, self.zoom])
        size = np.maximum(np.rint(zoom * ink.shape[::-1]), 2).astype(int)
        small = cv2.resize(pixels.clip(0, 255).astype(np.uint8), size.tolist(), None, 0, 0, 3)
        corners = np.add([(0, 0), (width, 0), (0, height), (width, height)], (self.padding, top))
        return Sprite(small, Ribbon(*np.split(corners * zoom, 2)), row.text)


def opaque(picture: Array) -> Sprite:
    return Sprite(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA))


def paint(frame: Array, layer: Layer) -> None:
    pixels, matrix = layer.sprite.pixels, layer.matrix
    first, last = (round(share * layer.sprite.width) for share in layer.columns)
    pixels, matrix = pixels[:, first:last], matrix @ shift(first, 0)
    height, width = pixels.shape[:2]
    corners = project(np.array([(0, 0), (width, 0), (width, height), (0, height)], float), matrix)
    left, top, right, bottom = bounds(corners, frame.shape[1::-1], 1 + max(map(abs, layer.smear)))
    if left == right or top == bottom or not width:
        return
    if magnification(matrix) < 0.6:
        pixels = cv2.blur(pixels, (2, 2))
    placed = cv2.warpPerspective(pixels, shift(-left, -top) @ matrix, (right - left, bottom - top))
    placed = smeared(placed, layer.smear).astype(np.float32) * layer.opacity
    window = frame[top:bottom, left:right]
    window[:] = np.minimum(window * (1 - placed[..., 3:] / 255) + placed[..., :3], 255)


def smeared(picture: Array, way: tuple[float, float]) -> Array:
    x, y = (int(np.clip(round(side / 2), -5, 5)) for side in way)
    if not x and not y:
        return picture
    kernel = np.zeros((2 * abs(y) + 1, 2 * abs(x) + 1), np.float32)
    cv2.line(kernel, (abs(x) - x, abs(y) - y), (abs(x) + x, abs(y) + y), 1)
    return cv2.filter2D(picture, -1, kernel / kernel.sum())
