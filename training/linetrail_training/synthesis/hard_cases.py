"""Scenes of what photographs hold too few of: things that look like text, and text without grey."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.geometry.pixels import GREY_WEIGHTS
from linetrail.geometry.ribbon import Ribbon
from linetrail_training.labels import Example
from linetrail_training.synthesis.backgrounds import pattern, random_background
from linetrail_training.synthesis.chance import between
from linetrail_training.synthesis.fonts import FONT_SIZE
from linetrail_training.synthesis.lettering import MARGIN, Block, badge, one_row, random_row
from linetrail_training.synthesis.scenes import SCENE_SIZE, compose
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.typesetting import typeset

LEAST_SPREAD = 20  # grey levels across a line


def pictogram_row(stock: Stock, rng: Generator) -> Block:
    symbols, font = stock.pictograms(between(1, 5, rng), rng)
    return Block(np.pad(typeset(symbols, font, rng).ink, MARGIN), [])


def bays(rng: Generator) -> Block:
    """A short, uneven row of windows or railings, as long and as high as a word."""
    ink = np.zeros((FONT_SIZE + 1, int(rng.integers(2, 8)) * FONT_SIZE), np.uint8)
    glazed, pen, x = rng.random() < 0.55, int(rng.integers(2, 5)), 2
    usual = rng.uniform(0.45, 0.9) if glazed else rng.uniform(0.2, 0.45)
    while (right := x + int(FONT_SIZE * usual * rng.uniform(0.75, 1.25))) < ink.shape[1]:
        if glazed:
            cv2.rectangle(ink, (x, 2), (right, FONT_SIZE - 2), 255, int(rng.choice([pen, pen, -1])))
            bar = int(FONT_SIZE * rng.uniform(0.3, 0.7))
            cv2.line(ink, (x, bar), (right, bar), int(rng.choice([0, 255])), pen)
        else:
            cv2.line(ink, (x, int(rng.integers(5))), (x, FONT_SIZE), 255, pen)
            cv2.line(ink, (x, FONT_SIZE // 5), (right, FONT_SIZE // 5), 200, pen - 1)
        gap = int(rng.integers(6, 14))
        x = right + gap if glazed else right
    return Block(np.pad(ink, MARGIN), [])


def short_row(stock: Stock, rng: Generator) -> Block:
    return one_row(random_row(stock, stock.language(rng), 3, rng))


def lookalike_scene(
    stock: Stock, photographs: list[Example], rng: Generator
) -> tuple[Array, list[Ribbon]]:
    """A little text among pictograms, windows and railings."""
    ground = (
        pattern(SCENE_SIZE, rng)
        if rng.random() < 0.3
        else random_background(photographs, SCENE_SIZE, rng)
    )
    blocks: list[Block] = []
    for _ in range(2):
        blocks += short_row(stock, rng), pictogram_row(stock, rng), bays(rng)
    return compose(ground, blocks, rng)


def greyless_scene(
    stock: Stock, photographs: list[Example], rng: Generator
) -> tuple[Array, list[Ribbon]]:
    """Short text and pictograms in hue alone. In grey, only an unrelated background shows."""
    kinds = badge, short_row, pictogram_row, badge, short_row
    ground = random_background(photographs, SCENE_SIZE, rng)
    scene, lines = compose(ground, (kind(stock, rng) for kind in kinds), rng)
    grey = (scene @ GREY_WEIGHTS).astype(np.float32)
    if any(line.straighten(grey, 16).std() < LEAST_SPREAD for line in lines):
        return greyless_scene(stock, photographs, rng)  # that line would not show in any channel
    hue = rng.normal(size=3)
    hue -= hue @ GREY_WEIGHTS
    shown = random_background(photographs, SCENE_SIZE, rng) @ GREY_WEIGHTS - 128
    hidden = np.multiply.outer(grey - 128, 0.85 * hue / np.abs(hue).max())
    return (128 + 0.1 * shown[..., None] + hidden).astype(np.uint8), lines
