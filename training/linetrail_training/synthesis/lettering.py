"""Blocks of lettering: rows, columns and arcs, as coverage masks with their ribbons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail_training.synthesis import phrases
from linetrail_training.synthesis.chance import between, pick
from linetrail_training.synthesis.fonts import FONT_SIZE, Font
from linetrail_training.synthesis.languages import ENGLISH, Language
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.typesetting import Row, random_style, typeset

MARGIN = 16  # px around a block, for outlines and plates


@dataclass(frozen=True)
class Block:
    ink: Array  # (height, width) uint8 coverage
    lines: list[Ribbon]
    row: Row | None = None  # if the block is one row, which then lies MARGIN from its edges
    cells: Sequence[tuple[slice, slice]] = ()  # parts of `ink` that have a ground of their own
    highlight: tuple[slice, slice] | None = None  # a word that is picked out, as by a selection
    glows: bool = False  # lamps on a dark panel
    slanted: bool = False  # always seen from a side
    overflows: bool = False  # it may be far larger than a scene
    sizes: tuple[float, float] | None = None  # px that FONT_SIZE may become


def random_row(
    stock: Stock, language: Language, length: int, rng: Generator, font: Font | None = None
) -> Row:
    """A phrase about as wide as `length` Latin letters."""
    text = phrases.phrase(stock, language, length, rng)
    style = random_style(text, language, rng)
    return typeset(text, font or stock.font(language, rng), rng, language, style)


def one_row(row: Row) -> Block:
    ink = cv2.copyMakeBorder(row.ink, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    box = np.array([0, 0, *row.ink.shape[::-1]], float) + MARGIN
    return Block(ink, [level_ribbon(box)], row)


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


def paragraph(stock: Stock, language: Language, lengths: list[int], rng: Generator) -> Block:
    font = stock.font(language, rng)
    parts = [random_row(stock, language, length, rng, font).ink for length in lengths]
    leading = int(rng.uniform(0.08, 0.75) * FONT_SIZE)
    ink, boxes = stack(parts, [leading] * len(parts), pick((0, 0.5), rng))
    return Block(ink, [level_ribbon(box) for box in boxes])


def page(stock: Stock, rng: Generator) -> Block:
    """Lines so long that a crop shows neither end, as in documents and subtitles."""
    block = paragraph(stock, stock.language(rng), [50] * pick((1, 1, 2, 2, 5, 9, 14), rng), rng)
    return replace(block, overflows=True)


def lone_character(stock: Stock, language: Language, rng: Generator) -> Block:
    text = stock.word(language.code, rng)[0] if language.square else phrases.token(rng)[0]
    return one_row(typeset(text, stock.font(language if language.square else ENGLISH, rng), rng))


def bilingual(stock: Stock, language: Language, rng: Generator) -> Block:
    """A heading with smaller lines in English close by."""
    heading = random_row(stock, language, between(4, 10, rng), rng).ink
    parts = [zoomed(heading, rng.uniform(1, 1.6))]
    for _ in range(between(1, 2, rng)):
        line = random_row(stock, ENGLISH, between(8, 16, rng), rng).ink
        parts.append(zoomed(line, rng.uniform(0.5, 0.9)))
    gaps = (rng.uniform(0.08, 0.35, len(parts)) * FONT_SIZE).astype(int).tolist()
    if rng.random() >= 2 / 3:
        parts.reverse()
    ink, boxes = stack(parts, gaps, pick((0, 0.5), rng))
    return Block(ink, [level_ribbon(box) for box in boxes])


def zoomed(ink: Array, zoom: float) -> Array:
    return cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def table(stock: Stock, rng: Generator) -> Block:
    """Short cells that stand well apart. Each is a line of its own."""
    font = stock.font(ENGLISH, rng)
    count, across = int(rng.integers(1, 5)), int(rng.integers(2, 7))
    numbers = rng.integers(rng.choice([10, 32, 100, 1000]), size=count * across)
    wordy = rng.random() < 0.3
    texts = [stock.word("en", rng)[:5] if wordy else str(number) for number in numbers]
    cells = [typeset(text, font, rng).ink for text in texts]
    height, width = np.max([cell.shape for cell in cells], axis=0)
    ruled = rng.random() < 0.5  # rules part cells that stand closer
    step_x = width + int(height * rng.uniform(0.7 if ruled else 1.1, 2.2))
    step_y = int(height * rng.uniform(1.3, 2.6))
    ink = np.zeros((count * step_y + 1, across * step_x + 1), np.uint8)
    if ruled:
        ink[:, ::step_x] = shade = rng.integers(50, 256)
        ink[::step_y] = shade if rng.random() < 0.6 else 0
    lines = []
    for index, cell in enumerate(cells):
        x = index % across * step_x + (step_x - cell.shape[1]) // 2
        y = index // across * step_y + (step_y - height) // 2
        ink[y : y + cell.shape[0], x : x + cell.shape[1]] = cell
        lines.append(
            level_ribbon(np.array([x, y, x + cell.shape[1], y + cell.shape[0]], float) + MARGIN)
        )
    return Block(np.pad(ink, MARGIN), lines)


def badge(stock: Stock, rng: Generator) -> Block:
    """A token, often in a frame. The same frame may hold a symbol, which is not text."""
    is_text = rng.random() < 0.8
    if is_text:
        text, font = phrases.token(rng), stock.font(ENGLISH, rng)
    else:
        text, font = stock.pictograms(1, rng)
    mark = typeset(text, font, rng).ink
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


def with_pictograms(block: Block, stock: Stock, rng: Generator) -> Block:
    """Put symbols, which are not text, to one side of a block."""
    symbols, font = stock.pictograms(pick((1, 1, 1, 2, 3), rng), rng)
    height, width = block.ink.shape
    icon = typeset(" ".join(symbols), font, rng).ink
    zoom = min(height - rng.uniform(4, 2 * MARGIN), 2.5 * FONT_SIZE) / max(len(icon), FONT_SIZE / 2)
    size = np.maximum(np.array(icon.shape[::-1]) * zoom, 1).astype(int)
    gap, left = int(rng.integers(MARGIN // 2, 2 * MARGIN)), rng.random() < 0.6
    room = size[0] + gap
    ink = np.pad(block.ink, ((0, 0), (room, 0) if left else (0, room)))
    x, y = MARGIN if left else width - MARGIN + gap, (height - size[1]) // 2
    ink[y : y + size[1], x : x + size[0]] = cv2.resize(icon, size)
    shift = np.array([[1, 0, room if left else 0], [0, 1, 0], [0, 0, 1]])
    return Block(ink, [line.moved(shift) for line in block.lines])


def column(stock: Stock, language: Language, rng: Generator) -> Block:
    font = stock.font(language, rng)
    text = "".join(stock.word(language.code, rng) for _ in range(4)).upper()[: rng.integers(2, 9)]
    parts = [typeset(character, font, rng).ink for character in text]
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


def random_block(stock: Stock, rng: Generator) -> Block:
    if rng.random() < 0.33:
        return table(stock, rng) if rng.random() < 0.35 else badge(stock, rng)
    language, kind = stock.language(rng), rng.random()
    stackable = language.square or language is ENGLISH
    if kind < 0.13 and stackable:
        return lone_character(stock, language, rng)
    if kind < (0.35 if language.square else 0.16) and stackable:
        return column(stock, language, rng)
    if kind > 0.84:
        lengths = [between(6, 24, rng) for _ in range(pick((1, 1, 2), rng))]
        return bend(paragraph(stock, language, lengths, rng), rng)
    if kind > 0.68:
        block = bilingual(stock, language, rng)
    else:
        lengths = [between(2, 16, rng) for _ in range(pick((1, 1, 1, 2, 2, 3, 6), rng))]
        block = paragraph(stock, language, lengths, rng)
    return with_pictograms(block, stock, rng) if rng.random() < 0.3 else block
