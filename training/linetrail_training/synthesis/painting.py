"""Giving lettering its colours: as a caption, on a screen, as a sign, or in lamps."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.geometry.pixels import GREY_WEIGHTS
from linetrail_training.synthesis.backgrounds import colour
from linetrail_training.synthesis.chance import between, pick
from linetrail_training.synthesis.lettering import Block

LAMPS = ((20, 30, 255), (0, 160, 255), (60, 255, 60), (255, 255, 255), (255, 150, 40))  # BGR
WHITE, YELLOW = np.full(3, 250.0), np.array([40.0, 230, 250])
CALM = 30  # levels of deviation; a ground as even as this can be written on directly


class Setting(Enum):
    CAPTION = auto()
    SCREEN = auto()
    SIGN = auto()


def contrasting(ground: Array, least: float, rng: Generator) -> Array:
    """Brightness counts for most, as video keeps little of a thin stroke's hue."""
    for _ in range(20):
        ink = colour(rng)
        difference = ink - ground
        if abs(difference @ GREY_WEIGHTS) + 0.2 * np.ptp(difference) >= least:
            return ink
    return np.full(3, 0.0 if ground[1] > 127 else 255.0)


@cache
def disc(size: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))


def shifted(mask: Array, x: float, y: float) -> Array:
    return cv2.warpAffine(mask, np.array([[1.0, 0, x], [0, 1, y]]), mask.shape[::-1])


class Painter:
    """Paints one block on a picture.

    `view` takes a mask from the block's pixels to the picture's. `panel` covers the part of the
    picture that the block's own ground may fill.
    """

    def __init__(
        self, picture: Array, view: Callable[[Array], Array], panel: Array, rng: Generator
    ) -> None:
        self.picture, self.view, self.panel, self.rng = picture, view, panel, rng
        self.size = picture.shape[1], picture.shape[0]

    def paint(self, block: Block, setting: Setting) -> Array:
        ink = self.weighted(block.ink) if not block.glows else block.ink
        if block.cells:
            self.cells(block)
        elif block.glows:
            self.lamps(ink)
        elif setting is Setting.CAPTION:
            self.caption(ink)
        elif setting is Setting.SCREEN:
            self.screen(ink)
        else:
            self.sign(ink)
        if block.highlight:
            ground = colour(self.rng)
            self.cell(ink, block.highlight, ground, contrasting(ground, 90, self.rng))
        return self.picture

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def weighted(self, ink: Array) -> Array:
        """Renderers differ in how heavy they make one font."""
        if self.chance(0.2):
            return cv2.addWeighted(ink, 0.4, cv2.dilate(ink, disc(2)), 0.6, 0)
        return ink

    def flat(self, paint: Array) -> Array:
        blank = np.empty_like(self.picture)
        return cv2.rectangle(blank, (0, 0), self.size, paint.tolist(), cv2.FILLED)

    def coat(self, coverage: Array, paint: Array, opacity: float = 1) -> None:
        """`paint` is one colour, or a picture."""
        alpha = coverage.astype(np.float32) * np.float32(opacity / 255)
        layer = self.flat(paint) if paint.ndim == 1 else paint
        self.picture = cv2.blendLinear(layer, self.picture, alpha, 1 - alpha)

    def varied(self, fill: Array, ground: Array) -> Array:
        """A fill that may change part-way, as code and karaoke do, or shade into another."""
        if self.chance(0.12):
            paint, start = self.flat(fill), between(0, self.size[0], self.rng)
            end = start + between(15, self.size[0] + 15, self.rng)
            paint[:, start:end] = contrasting(ground, 80, self.rng)
            return paint
        if self.chance(0.07):
            ends = np.array([[fill], [contrasting(ground, 80, self.rng)]], np.uint8)
            return cv2.resize(ends, self.size)
        return fill

    def caption(self, ink: Array) -> None:
        rng, style = self.rng, self.rng.random()
        fill = pick((WHITE, WHITE, WHITE, YELLOW, colour(rng), colour(rng)), rng)
        edge = np.full(3, 250.0 if fill @ GREY_WEIGHTS < 100 else 10.0)
        edge = contrasting(fill, 90, rng) if self.chance(0.25) else edge
        is_outlined, is_boxed = style < 0.62, style > 0.74
        if is_boxed or self.chance(0.1):
            self.coat(self.panel, edge, rng.uniform(0.4, 1))
        if self.chance(0.3) or not (is_outlined or is_boxed):
            shadow = shifted(cv2.dilate(ink, disc(3)), *rng.uniform(0, 3, 2))
            self.coat(self.view(cv2.blur(shadow, (between(1, 6, rng),) * 2)), edge)
        if self.chance(0.05):  # a second outline
            self.coat(self.view(cv2.dilate(ink, disc(between(9, 13, rng)))), colour(rng))
        if is_outlined:
            self.coat(self.view(cv2.dilate(ink, disc(pick((3, 4, 5, 5, 6, 7, 9), rng)))), edge)
        self.coat(self.view(ink), self.varied(fill, edge))

    def ground(self, texture: float) -> Array:
        """Lay a panel, through which `texture` of the picture shows, and give its mean colour."""
        if self.chance(0.25):
            mean, deviation = cv2.meanStdDev(self.picture, mask=self.panel)
            if deviation.max() < CALM:
                return mean.ravel()
        self.coat(self.panel, colour(self.rng), 1 - texture)
        return np.array(cv2.mean(self.picture, self.panel)[:3])

    def screen(self, ink: Array) -> None:
        ground = self.ground(self.rng.uniform(0, 0.35) if self.chance(0.2) else 0)
        fill = contrasting(ground, pick((45, 70, 100, 130), self.rng), self.rng)
        self.coat(self.view(ink), self.varied(fill, ground))

    def cell(
        self, ink: Array, part: tuple[slice, slice], ground: Array, fill: Array, opacity: float = 1
    ) -> None:
        area = np.zeros_like(ink)
        area[part] = 255
        self.coat(self.view(area), ground, opacity)
        self.coat(self.view(ink & area), fill)

    def cells(self, block: Block) -> None:
        """Each cell's ground differs from the one before, though it may be by little."""
        rng, ground = self.rng, colour(self.rng)
        fill = contrasting(ground, 90, rng)
        opacity = rng.uniform(0.7, 1) if self.chance(0.3) else 1
        for cell in block.cells:
            self.cell(block.ink, cell, ground, fill, opacity)
            if self.chance(0.3):
                ground = ground + (fill - ground) * rng.uniform(0.18, 0.35)
            else:
                ground = contrasting(ground, 30, rng)
            if abs((fill - ground) @ GREY_WEIGHTS) < 80 or self.chance(0.3):
                fill = contrasting(ground, 80, rng)

    def lamps(self, ink: Array) -> None:
        rng = self.rng
        light = np.array(pick(LAMPS, rng), float)
        self.coat(self.panel, rng.uniform(0, 45) + rng.uniform(0, 12, 3))
        halo = cv2.GaussianBlur(ink, (0, 0), rng.uniform(1.5, 4))
        self.coat(self.view(cv2.add(halo, halo)), light, rng.uniform(0, 0.8))
        self.coat(self.view(ink), light + (255 - light) * rng.uniform(0, 0.6))

    def sign(self, ink: Array) -> None:
        rng, style = self.rng, self.rng.random()
        ground = self.ground(rng.uniform(0, 0.4) if self.chance(0.6) else 0)
        fill = contrasting(ground, pick((40, 70, 70, 110), rng), rng)
        if self.chance(0.07):  # planks, bricks or wires
            joints = np.zeros_like(ink)
            joints[between(0, 9, rng) :: between(8, 34, rng)] = 110
            self.coat(self.view(joints), fill)
        if style < 0.04:  # raised or cut, and shown by light alone
            x, y = pick((-2, 2), rng), pick((-2, 2), rng)
            self.coat(self.view(shifted(ink, x, y)), ground * 0.3)
            self.coat(self.view(shifted(ink, -x / 2, -y / 2)), ground * 0.5 + 125)
            fill = ground + (fill - ground) * 0.25
        elif style < 0.2:  # letters with depth, or their shadow
            x, y = rng.normal(0, 2, 2)
            depth = np.maximum(shifted(ink, x, y), shifted(ink, x / 2, y / 2))
            self.coat(self.view(depth), contrasting(fill, 50, rng))
        elif style < 0.32:
            rim = cv2.dilate(ink, disc(pick((3, 5, 7), rng)))
            self.coat(self.view(rim), contrasting(fill, 60, rng))
        elif style < 0.38:  # lit from within
            self.coat(self.view(cv2.blur(ink, (7, 7))), fill)
        elif style < 0.39:  # hollow
            ink = cv2.subtract(cv2.dilate(ink, disc(5)), ink)
        if self.chance(0.1):  # worn paint
            wear = rng.integers(60, 600, (10, ink.shape[1] // 6 + 2)).clip(0, 255).astype(np.uint8)
            ink = cv2.multiply(ink, cv2.resize(wear, ink.shape[::-1]), scale=1 / 255)
        self.coat(self.view(ink), self.varied(fill, ground), pick((1, 1, 1, 0.8), rng))
