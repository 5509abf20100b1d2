"""Blocks of lettering: rows, columns and arcs, as coverage masks with their ribbons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail_training.synthesis import scripts

FONT_SIZE = 40  # px; blocks are drawn at this size and scaled when they are placed
MARGIN = 16  # px around a block, for outlines and plates


@dataclass(frozen=True)
class Block:
    ink: Array  # (height, width) uint8 coverage
    lines: list[Ribbon]
    cells: Sequence[tuple[slice, slice]] = ()  # parts of `ink` that have a ground of their own
    glows: bool = False  # lamps on a dark panel
    slanted: bool = False  # always seen from a side
    sizes: tuple[float, float] | None = None  # px that FONT_SIZE may become


@lru_cache(maxsize=1024)
def load_font(file: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, FONT_SIZE)


def draw(text: str, font: ImageFont.FreeTypeFont) -> Array:
    """The text's ink, cut tight."""
    canvas = Image.new("L", (FONT_SIZE * (len(text) + 2) * 5 // 4, FONT_SIZE * 3))
    ImageDraw.Draw(canvas).text((FONT_SIZE // 2, FONT_SIZE // 2), text, 255, font)
    return np.asarray(canvas.crop(canvas.getbbox() or (0, 0, 4, 4)))


def stack(parts: list[Array], gaps: list[int], align: float) -> tuple[Array, list[Array]]:
    """Put masks one under another. Returns the mask and each part's (x0, y0, x1, y1)."""
    width = max(part.shape[1] for part in parts)
    height = sum(part.shape[0] for part in parts) + sum(gaps[:-1])
    ink = np.zeros((height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    boxes, y = [], MARGIN
    for part, gap in zip(parts, gaps, strict=True):
        x = MARGIN + int((width - part.shape[1]) * align)
        ink[y : y + part.shape[0], x : x + part.shape[1]] = part
        boxes.append(np.array([x, y, x + part.shape[1], y + part.shape[0]], float))
        y += part.shape[0] + gap
    return ink, boxes


def level_ribbon(box: Array) -> Ribbon:
    x0, y0, x1, y1 = box
    tight = Ribbon(np.array([[x0, y0], [x1, y0]]), np.array([[x0, y1], [x1, y1]]))
    return tight.padded(0.06, 0.06)  # people leave about this much around a word


def spaced(text: str, font: ImageFont.FreeTypeFont, gap: int) -> Array:
    """A row with extra room between its characters."""
    canvas = Image.new("L", ((2 * FONT_SIZE + gap) * (len(text) + 1), FONT_SIZE * 3))
    pen, x = ImageDraw.Draw(canvas), FONT_SIZE / 2
    for character in text:
        pen.text((x, FONT_SIZE // 2), character, 255, font)
        x += font.getlength(character) + gap
    return np.asarray(canvas.crop(canvas.getbbox()))


def rows(script: scripts.Script, count: int, words: int, rng: Generator) -> Block:
    font = load_font(scripts.choose_font(script, rng))
    loose = (script.square or script.language == "en") and rng.random() < 0.2
    gap = int(rng.uniform(0.1, 0.9 if script.square else 0.4) * FONT_SIZE)
    texts = [
        scripts.phrase(script, words and int(rng.integers(1, words + 1)), rng) for _ in range(count)
    ]
    parts = [spaced(text, font, gap) if loose else draw(text, font) for text in texts]
    leading = int(rng.uniform(0.08, 0.7) * FONT_SIZE)
    ink, boxes = stack(parts, [leading] * count, rng.choice([0, 0.5]))
    return Block(ink, [level_ribbon(box) for box in boxes])


def page(rng: Generator) -> Block:
    """Lines so long that a crop shows neither end, as in documents and subtitles."""
    script = scripts.choose_script(rng) if rng.random() < 0.6 else scripts.SCRIPTS[0]
    font = load_font(scripts.choose_font(script, rng))
    count, words = int(rng.choice([1, 1, 2, 2, 5, 9, 14])), 6 if script.square else 9
    parts = [draw(scripts.phrase(script, words, rng), font) for _ in range(count)]
    ink, boxes = stack(
        parts, [int(rng.uniform(0.1, 0.8) * FONT_SIZE)] * count, rng.choice([0, 0.5])
    )
    return Block(ink, [level_ribbon(box) for box in boxes])


def bilingual(script: scripts.Script, rng: Generator) -> Block:
    """A heading with smaller lines of another script close by."""
    parts = []
    for index, row_script in enumerate([script, *[scripts.SCRIPTS[0]] * int(rng.integers(1, 3))]):
        font = load_font(scripts.choose_font(row_script, rng))
        ink = draw(scripts.phrase(row_script, int(rng.integers(1, 3)) + bool(index), rng), font)
        zoom = rng.uniform(0.5, 0.9) if index else rng.uniform(1, 1.6)
        parts.append(cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    gaps = (rng.uniform(0.08, 0.35, len(parts)) * FONT_SIZE).astype(int).tolist()
    ink, boxes = stack(parts[:: rng.choice([1, 1, -1])], gaps, rng.choice([0, 0.5]))
    return Block(ink, [level_ribbon(box) for box in boxes])


def table(rng: Generator) -> Block:
    """Short cells that stand well apart. Each is a line of its own."""
    latin = scripts.SCRIPTS[0]
    font = load_font(scripts.choose_font(latin, rng))
    count, across = int(rng.integers(1, 5)), int(rng.integers(2, 7))
    numbers = rng.integers(rng.choice([10, 32, 100, 1000]), size=count * across)
    wordy = rng.random() < 0.3
    texts = [scripts.phrase(latin, 1, rng)[:5] if wordy else str(number) for number in numbers]
    cells = [draw(text, font) for text in texts]
    height, width = np.max([cell.shape for cell in cells], axis=0)
    ruled = rng.random() < 0.5  # rules part cells that stand closer
    step_x = width + int(height * rng.uniform(0.7 if ruled else 1.1, 2.2))
    step_y = int(height * rng.uniform(1.3, 2.6))
    ink = np.zeros((count * step_y + 1, across * step_x + 1), np.uint8)
    if ruled:
        ink[:, ::step_x] = shade = rng.integers(50, 256)
        ink[::step_y] = shade * (rng.random() < 0.6)
    lines = []
    for index, cell in enumerate(cells):
        x = index % across * step_x + (step_x - cell.shape[1]) // 2
        y = index // across * step_y + (step_y - height) // 2
        ink[y : y + cell.shape[0], x : x + cell.shape[1]] = cell
        lines.append(
            level_ribbon(np.array([x, y, x + cell.shape[1], y + cell.shape[0]], float) + MARGIN)
        )
    return Block(np.pad(ink, MARGIN), lines)


def badge(rng: Generator) -> Block:
    """A token, often in a frame. The same frame may hold a symbol, which is not text."""
    is_text = rng.random() < 0.8
    if is_text:
        file, text = scripts.choose_font(scripts.SCRIPTS[0], rng), scripts.token(rng)
    else:
        file, text = scripts.pictograms(1, rng)
    mark = draw(text, load_font(file))
    height, width = mark.shape
    frame, pen = rng.choice(["none", "box", "ring"], p=[0.55, 0.25, 0.2]), int(rng.integers(1, 4))
    reach = int(np.hypot(width, height) * rng.uniform(0.55, 0.85)) + pen
    side = 2 * (reach + MARGIN)
    x, y = (MARGIN, MARGIN) if frame == "none" else ((side - width) // 2, (side - height) // 2)
    ink = np.pad(mark, ((y, y), (x, x)))
    if frame == "box":
        cv2.rectangle(ink, (MARGIN, MARGIN), (side - MARGIN, side - MARGIN), 255, pen)
    elif frame == "ring":
        cv2.circle(ink, (side // 2, side // 2), reach, 255, pen, cv2.LINE_AA)
    box = np.array([x, y, x + width, y + height], float)
    return Block(ink, [level_ribbon(box)] if is_text else [])


def with_pictograms(block: Block, rng: Generator) -> Block:
    """Put symbols, which are not text, to one side of a block."""
    file, symbols = scripts.pictograms(int(rng.choice([1, 1, 1, 2, 3])), rng)
    height, width = block.ink.shape
    icon = draw(" ".join(symbols), load_font(file))
    zoom = min(height - rng.uniform(4, 2 * MARGIN), 2.5 * FONT_SIZE) / max(len(icon), FONT_SIZE / 2)
    size = np.maximum(np.array(icon.shape[::-1]) * zoom, 1).astype(int)
    gap, left = int(rng.integers(MARGIN // 2, 2 * MARGIN)), rng.random() < 0.6
    room = size[0] + gap
    ink = np.pad(block.ink, ((0, 0), (room, 0) if left else (0, room)))
    x, y = MARGIN if left else width - MARGIN + gap, (height - size[1]) // 2
    ink[y : y + size[1], x : x + size[0]] = cv2.resize(icon, size)
    shift = np.array([[1, 0, room * left], [0, 1, 0], [0, 0, 1]])
    return Block(ink, [line.moved(shift) for line in block.lines])


def column(script: scripts.Script, rng: Generator) -> Block:
    font = load_font(scripts.choose_font(script, rng))
    text = (script.word(rng) + script.word(rng)).upper()[: rng.integers(2, 9)]
    parts = [draw(character, font) for character in text]
    ink, _ = stack(parts, [int(rng.uniform(0.08, 0.9) * FONT_SIZE)] * len(parts), 0.5)
    height, width = ink.shape
    centre = np.array([[width / 2, MARGIN], [width / 2, height - MARGIN]])
    return Block(ink, [Ribbon.around(centre, width - 2 * MARGIN).padded(0.06, 0.06)])


def bend(block: Block, rng: Generator) -> Block:
    """Wrap rows around a circle, by anything up to nearly a whole turn."""
    height, width = block.ink.shape
    turn = rng.uniform(0.6, 3.2) if rng.random() < 0.75 else rng.uniform(3.2, 6.2)
    radius = max(width / turn, 0.9 * height)
    side = int(rng.choice([1, -1]))  # an arch or a smile
    reach = int(radius + height / 2)
    y, x = np.mgrid[-reach:reach, -reach:reach].astype(np.float32) + np.float32(0.5)
    along = np.arctan2(x, -side * y) * radius + width / 2 - 0.5
    across = side * (radius - np.hypot(x, y)) + height / 2 - 0.5
    ink = cv2.remap(block.ink, along.astype("f"), across.astype("f"), cv2.INTER_LINEAR)
    left, top, kept_width, kept_height = cv2.boundingRect(ink)
    ink = np.pad(ink[top : top + kept_height, left : left + kept_width], MARGIN)

    def wrap(points: Array) -> Array:
        angle = (points[:, 0] - width / 2) / radius
        distance = radius - side * (points[:, 1] - height / 2)
        bent = np.stack([np.sin(angle), -side * np.cos(angle)], 1) * distance[:, None]
        return np.asarray(bent + reach + MARGIN - (left, top))

    lines = [line.resampled(4 + int(3 * line.length / radius)) for line in block.lines]
    return Block(ink, [Ribbon(wrap(line.top), wrap(line.bottom)) for line in lines])


def random_block(rng: Generator) -> Block:
    if rng.random() < 0.33:
        return table(rng) if rng.random() < 0.35 else badge(rng)
    script = scripts.choose_script(rng)
    stackable = script.square or script.language == "en"
    kind = rng.random()
    if kind < 0.13 and stackable:
        return rows(script, 1, 0, rng)
    if kind < (0.35 if script.square else 0.16) and stackable:
        return column(script, rng)
    if kind > 0.84:
        return bend(rows(script, int(rng.choice([1, 1, 2])), int(rng.integers(2, 6)), rng), rng)
    if kind > 0.68:
        block = bilingual(script, rng)
    else:
        block = rows(script, int(rng.choice([1, 1, 1, 2, 2, 3, 6])), int(rng.integers(1, 5)), rng)
    return with_pictograms(block, rng) if rng.random() < 0.3 else block
