"""Paint blocks of lettering on backgrounds, as signs and captions, and write a labelled folder."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import project
from linetrail_training.labels import LABELS_FILE, Example
from linetrail_training.synthesis.backgrounds import clouds, colour, plain, random_background
from linetrail_training.synthesis.displays import random_display
from linetrail_training.synthesis.lettering import FONT_SIZE, Block, page, random_block

SCENE_SIZE = 448  # px
PAGE_SHARE = 0.15  # of scenes, which begin with lines that run past their edges
DISPLAY_SHARE = 0.45  # of blocks
LAMPS = ((20, 30, 255), (0, 160, 255), (60, 255, 60), (255, 255, 255), (255, 150, 40))  # BGR
PLATE_MARGIN = np.array([[-15, -10], [15, -10], [15, 10], [-15, 10]])  # px
LEAST_CONTRAST = 55  # levels between ink and ground
VISIBILITY = np.array([0.11, 0.59, 0.3])  # of a difference in blue, green and red

Scene = Callable[[list[Example], Generator], tuple[Array, list[Ribbon]]]


def pose(block: Block, fitted: bool, rng: Generator) -> Array:
    """A homography that puts the block somewhere in the scene."""
    height, width = block.ink.shape
    largest = 130 if max(width, height) < 3 * FONT_SIZE else 70  # px; short text is set larger
    scale = np.exp(rng.uniform(*np.log(block.sizes or (13, largest)))) / FONT_SIZE
    scale = min(scale, max(1.2 * SCENE_SIZE / max(width, height), 0.3) if fitted else 1.2)
    angle = rng.choice([0, rng.normal(0, 8), rng.uniform(-60, 60)], p=[0.5, 0.35, 0.15])
    angle = rng.normal(0, 14) if block.slanted else angle
    corners = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height)).astype(np.float32)
    stretched = (corners - corners.mean(0)) * (np.exp(rng.normal(0, 0.18)), 1)
    if block.slanted:
        stretched[:, 0] *= rng.uniform(0.5, 1)
        stretched[:, 1] += stretched[:, 0] * rng.uniform(-0.5, 0.5)
    elif angle:
        stretched[:, 1] += stretched[:, 0] * rng.choice(
            [0, rng.normal(0, 0.25)]
        )  # seen from a side
        stretched += rng.normal(0, 0.07 * min(width, height), (4, 2))
    placed = stretched @ cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2].T
    placed += rng.uniform(0.1, 0.9, 2) * SCENE_SIZE
    return cv2.getPerspectiveTransform(corners, placed.astype(np.float32))


def warp(mask: Array, matrix: Array) -> Array:
    shrink = float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))
    if shrink < 0.8:
        mask = cv2.GaussianBlur(mask, (0, 0), 0.35 / max(shrink, 0.2))
    to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    return cv2.warpPerspective(
        mask, np.linalg.inv(to_centres) @ matrix @ to_centres, (SCENE_SIZE,) * 2
    )


def contrasting(ground: Array, least: float, rng: Generator) -> Array:
    for _ in range(20):
        ink = colour(rng)
        if np.sqrt((ink - ground) ** 2 @ VISIBILITY) >= least:
            return ink
    return np.where(ground > 127, 0.0, 255.0)


def coat(scene: Array, coverage: Array, paint: Array, opacity: float = 1.0) -> None:
    x, y, width, height = cv2.boundingRect(coverage)
    area = np.s_[y : y + height, x : x + width]
    scene[area] += (paint.astype(np.float32) - scene[area]) * (
        coverage[area][..., None] * np.float32(opacity / 255)
    )


def paint_cells(scene: Array, block: Block, matrix: Array, rng: Generator) -> None:
    """Two or three grounds take turns, so that each cell differs from the one before."""
    grounds = [colour(rng)]
    for _ in range(rng.integers(1, 3)):
        grounds.append(contrasting(grounds[-1], LEAST_CONTRAST / 2, rng))
    inks = [contrasting(ground, 1.5 * LEAST_CONTRAST, rng) for ground in grounds]
    for index, cell in enumerate(block.cells):
        area = np.zeros_like(block.ink)
        area[cell] = 255
        coat(scene, warp(area, matrix), grounds[index % len(grounds)])
        coat(scene, warp(block.ink & area, matrix), inks[index % len(grounds)])


def paint_lamps(scene: Array, ink: Array, matrix: Array, footprint: Array, rng: Generator) -> None:
    light = np.array(LAMPS[rng.integers(len(LAMPS))], float)
    coat(scene, footprint, rng.uniform(0, 45) + rng.uniform(0, 12, 3))
    halo = cv2.GaussianBlur(ink, (0, 0), rng.uniform(1.5, 4))
    coat(scene, warp(halo, matrix), light, rng.uniform(0, 1))
    coat(scene, warp(ink, matrix), light + (255 - light) * rng.uniform(0, 0.5))


def paint(scene: Array, block: Block, matrix: Array, footprint: Array, rng: Generator) -> None:
    if block.cells:
        return paint_cells(scene, block, matrix, rng)
    if block.glows:
        return paint_lamps(scene, block.ink, matrix, footprint, rng)
    style = rng.choice(["plate", "outline", "shadow", "bare"], p=[0.38, 0.24, 0.08, 0.3])
    weight = int(rng.choice([1, 1, 1, 2, 3]))
    ink = cv2.dilate(block.ink, np.ones((weight, weight), np.uint8))
    mean, spread = (value.ravel() for value in cv2.meanStdDev(scene, mask=footprint))
    if style == "plate" or (style != "outline" and spread.max() > 55):
        mean, spread = colour(rng), np.zeros(3)
        coat(scene, footprint, mean, rng.choice([1, 1, 0.8]))
    elif style == "outline":
        mean, spread = np.zeros(3) if rng.random() < 0.65 else colour(rng), np.full(3, 30)
        rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.choice([3, 5, 5, 7])),) * 2)
        coat(scene, warp(cv2.dilate(ink, rim), matrix), mean)
    elif style == "shadow":
        coat(scene, warp(np.roll(ink, rng.integers(1, 4, 2), (0, 1)), matrix), mean * 0.2)
    # A line may change colour part-way, as code and karaoke do.
    change = rng.integers(ink.shape[1]) if rng.random() < 0.25 else 0
    opacity, left = rng.choice([1, 1, 1, 0.75]), np.arange(ink.shape[1]) < change
    for part in (left, ~left) if change else (~left,):
        fill = contrasting(mean, LEAST_CONTRAST + 1.2 * spread.max(), rng)
        coat(scene, warp(ink * part, matrix), fill, opacity)


def random_scene(photographs: list[Example], rng: Generator) -> tuple[Array, list[Ribbon]]:
    paged = rng.random() < PAGE_SHARE
    on_paper = paged and rng.random() < 0.5
    ground = plain(SCENE_SIZE, rng) if on_paper else random_background(photographs, SCENE_SIZE, rng)
    count = rng.integers(1, 4) if paged else rng.integers(2, 9)
    kinds = (random_display if rng.random() < DISPLAY_SHARE else random_block for _ in range(count))
    blocks = (
        (page(rng), False) if paged and not number else (kind(rng), True)
        for number, kind in enumerate(kinds)
    )
    return compose(ground, blocks, rng)


def compose(
    ground: Array, blocks: Iterable[tuple[Block, bool]], rng: Generator
) -> tuple[Array, list[Ribbon]]:
    """Paint each block where there is room. Beside each is whether it must fit in the scene."""
    scene = ground.astype(np.float32)
    taken = np.zeros(scene.shape[:2], np.uint8)
    lines: list[Ribbon] = []
    for block, fitted in blocks:
        if not block.ink.any() or any(line.thickness < 8 for line in block.lines):
            continue  # a font that draws nothing for the letters it claims
        rim = cv2.convexHull(cv2.findNonZero(block.ink)).reshape(-1, 1, 2)
        outlines = (rim + PLATE_MARGIN).reshape(-1, 2)
        for _attempt in range(4):
            matrix = pose(block, fitted, rng)
            footprint = np.zeros_like(taken)
            hull = cv2.convexHull(project(outlines, matrix).astype(np.int32))
            cv2.fillConvexPoly(footprint, hull, 255, cv2.LINE_AA)
            if footprint.any() and not (footprint & taken).any():
                paint(scene, block, matrix, footprint, rng)
                taken |= footprint
                lines += [line.moved(matrix) for line in block.lines]
                break
    scene *= 1 + clouds(SCENE_SIZE, rng) * np.float32(rng.choice([0, 0.1, 0.3]))
    return scene.clip(0, 255).astype(np.uint8), lines


def write_scenes(
    out: Path, numbers: range, photographs: list[Example], seed: int, draw: Scene
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with (out / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for index in numbers:
            rng = np.random.default_rng([seed, index])
            scene, lines = draw(photographs, rng)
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
