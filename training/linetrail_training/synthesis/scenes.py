"""Paint blocks of lettering on backgrounds, as signs and captions, and write a labelled folder."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import project
from linetrail_training.labels import LABELS_FILE, Example
from linetrail_training.synthesis.backgrounds import clouds, plain, random_background
from linetrail_training.synthesis.chance import Lottery, between
from linetrail_training.synthesis.displays import random_display
from linetrail_training.synthesis.fonts import FONT_SIZE
from linetrail_training.synthesis.lettering import Block, page, random_block
from linetrail_training.synthesis.painting import Painter, Setting
from linetrail_training.synthesis.stock import Stock

SCENE_SIZE = 448  # px
PAGE_SHARE = 0.15  # of scenes, which begin with lines that run past their edges
DISPLAY_SHARE = 0.45  # of blocks
PLATE_MARGIN = np.array([[-15, -10], [15, -10], [15, 10], [-15, 10]])  # px
SETTINGS = Lottery({Setting.CAPTION: 30, Setting.SCREEN: 25, Setting.SIGN: 45})

Scene = Callable[[Stock, list[Example], Generator], tuple[Array, list[Ribbon]]]


def pose(block: Block, rng: Generator) -> Array:
    """A homography that puts the block somewhere in the scene."""
    height, width = block.ink.shape
    largest = 130 if max(width, height) < 3 * FONT_SIZE else 70  # px; short text is set larger
    scale = np.exp(rng.uniform(*np.log(block.sizes or (13, largest)))) / FONT_SIZE
    scale = min(scale, 1.2 if block.overflows else max(1.2 * SCENE_SIZE / max(width, height), 0.3))
    angle = rng.choice([0, rng.normal(0, 8), rng.uniform(-60, 60)], p=[0.5, 0.35, 0.15])
    angle = rng.normal(0, 14) if block.slanted else angle
    corners = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height)).astype(np.float32)
    stretched = (corners - corners.mean(0)) * (np.exp(rng.normal(0, 0.18)), 1)
    if block.slanted:
        stretched[:, 0] *= rng.uniform(0.5, 1)
        stretched[:, 1] += stretched[:, 0] * rng.uniform(-0.5, 0.5)
    elif angle:
        shear = rng.choice([0, rng.normal(0, 0.25)])  # seen from a side
        stretched[:, 1] += stretched[:, 0] * shear
        stretched += rng.normal(0, 0.07 * min(width, height), (4, 2))
    placed = stretched @ cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2].T
    placed += rng.uniform(0.1, 0.9, 2) * SCENE_SIZE
    return cv2.getPerspectiveTransform(corners, placed.astype(np.float32))


def warp(mask: Array, matrix: Array, size: tuple[int, int]) -> Array:
    shrink = float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))
    if shrink < 0.8:
        mask = cv2.GaussianBlur(mask, (0, 0), 0.35 / max(shrink, 0.2))
    to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    return cv2.warpPerspective(mask, np.linalg.inv(to_centres) @ matrix @ to_centres, size)


def paint(scene: Array, block: Block, matrix: Array, footprint: Array, rng: Generator) -> None:
    left, top, width, height = cv2.boundingRect(footprint)
    window = np.s_[top : top + height, left : left + width]
    into_window = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
    view = partial(warp, matrix=into_window, size=(width, height))
    scene[window] = Painter(scene[window], view, footprint[window], rng).paint(block, SETTINGS(rng))


def random_scene(
    stock: Stock, photographs: list[Example], rng: Generator
) -> tuple[Array, list[Ribbon]]:
    paged = rng.random() < PAGE_SHARE
    on_paper = paged and rng.random() < 0.5
    ground = plain(SCENE_SIZE, rng) if on_paper else random_background(photographs, SCENE_SIZE, rng)
    blocks = [page(stock, rng)] if paged else []
    for _ in range(between(0, 2, rng) if paged else between(2, 8, rng)):
        kind = random_display if rng.random() < DISPLAY_SHARE else random_block
        blocks.append(kind(stock, rng))
    return compose(ground, blocks, rng)


def compose(ground: Array, blocks: Iterable[Block], rng: Generator) -> tuple[Array, list[Ribbon]]:
    """Paint each block where there is room."""
    scene = ground.copy()
    taken = np.zeros(scene.shape[:2], np.uint8)
    lines: list[Ribbon] = []
    for block in blocks:
        if not block.ink.any() or any(line.thickness < 8 for line in block.lines):
            continue  # a font that draws nothing for the letters it claims
        rim = cv2.convexHull(cv2.findNonZero(block.ink)).reshape(-1, 1, 2)
        outlines = (rim + PLATE_MARGIN).reshape(-1, 2)
        for _attempt in range(4):
            matrix = pose(block, rng)
            footprint = np.zeros_like(taken)
            hull = cv2.convexHull(project(outlines, matrix).astype(np.int32))
            cv2.fillConvexPoly(footprint, hull, 255, cv2.LINE_AA)
            if footprint.any() and not (footprint & taken).any():
                paint(scene, block, matrix, footprint, rng)
                taken |= footprint
                lines += [line.moved(matrix) for line in block.lines]
                break
    lit = scene * (1 + clouds(SCENE_SIZE, rng) * np.float32(rng.choice([0, 0.1, 0.3])))
    return lit.clip(0, 255).astype(np.uint8), lines


def write_scenes(
    out: Path, numbers: range, stock: Stock, photographs: list[Example], seed: int, draw: Scene
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with (out / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for index in numbers:
            rng = np.random.default_rng([seed, index])
            scene, lines = draw(stock, photographs, rng)
            name = f"{index:06}.jpg"
            cv2.imwrite(str(out / name), scene, [cv2.IMWRITE_JPEG_QUALITY, 92])
            # A lone character's text tells the reader of the labels to trust its direction.
            regions = [
                {
                    "polygon": line.polygon.round(1).tolist(),
                    "text": "?" if line.length < line.thickness else None,
                }
                for line in lines
            ]
            size = {"width": SCENE_SIZE, "height": SCENE_SIZE}
            print(
                json.dumps({"image": name, **size, "level": "line", "regions": regions}),
                file=labels,
            )
