"""Lettering that video is full of and photographs of signs are not."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from linetrail_training.synthesis import scripts
from linetrail_training.synthesis.lettering import (
    FONT_SIZE,
    MARGIN,
    Block,
    column,
    draw,
    level_ribbon,
    load_font,
    rows,
    spaced,
    stack,
)

LATIN, CHINESE = scripts.SCRIPTS[:2]
OPENINGS = ("I ", "I ", "I'", "- ", "1 ", "1", "i", "l", "...", '"', "(", "¡", "Il", "1. ")
CLOSINGS = (" I", " 1", "1", "!", "l", "i", "...", '."', ")", " !", "ll.", " -", ":", " II", "?")
SCORES = ("AAA", "AAA", "#", "#", "##", "#-#", "# - #", "##:##", "#:##", "A#", "#AA")
PLATES = ("AA## AAA", "AAA-####", "#AAA###", "AA ###AA", "A ### AA", "###-AAA", "AA#####", "####")
READINGS = ("##:##", "##:##:##", "#.##", "###", "##.#", "####", "##", "###.##")


def cells(rng: Generator) -> Block:
    """A score bug or a row of tabs: touching cells, each with a ground and a line of its own."""
    font = load_font(scripts.choose_font(LATIN, rng))
    tabs, count = rng.random() < 0.4, int(rng.integers(2, 7))
    texts = [
        scripts.phrase(LATIN, int(rng.integers(1, 3)), rng)
        if tabs
        else scripts.filled(rng.choice(SCORES), rng)
        for _ in range(count)
    ]
    marks = [draw(text, font) for text in texts]
    tallest = max(len(mark) for mark in marks)
    height, room = int(tallest * rng.uniform(1.3, 2.1)), tallest * rng.uniform(0.25, 0.7)
    parts, lines, boxes, x = [], [], [], MARGIN
    for mark in marks:
        side, above = int(room * rng.uniform(0.85, 1.3)), (height - len(mark)) // 2
        parts.append(np.pad(mark, ((above, height - len(mark) - above), (side, side))))
        corner = np.array([x + side, MARGIN + above], float)
        lines.append(level_ribbon(np.r_[corner, corner + mark.shape[::-1]]))
        boxes.append(np.s_[MARGIN : MARGIN + height, x : x + parts[-1].shape[1]])
        x += parts[-1].shape[1]
    return Block(np.pad(np.hstack(parts), MARGIN), lines, cells=boxes, sizes=(12, 45))


def thin_ends(rng: Generator) -> Block:
    """Rows that begin or end with a mark that is easily left off."""
    font = load_font(scripts.choose_font(LATIN, rng))
    texts = [
        rng.choice(OPENINGS) * (rng.random() < 0.75)
        + scripts.phrase(LATIN, int(rng.integers(1, 4)), rng)
        + rng.choice(CLOSINGS) * (rng.random() < 0.75)
        for _ in range(rng.integers(1, 3))
    ]
    leading = [int(rng.uniform(0.15, 0.6) * FONT_SIZE)] * len(texts)
    ink, boxes = stack([draw(text, font) for text in texts], leading, rng.choice([0, 0.5]))
    return Block(ink, [level_ribbon(box) for box in boxes])


def dot_matrix(rng: Generator) -> Block:
    script = LATIN if rng.random() < 0.7 else scripts.choose_script(rng)
    block = rows(script, int(rng.choice([1, 1, 2, 3])), 2, rng)
    pitch = int(rng.choice([3, 4, 4, 5]) if script is LATIN else 3)  # px between lamps
    height, width = (side // pitch for side in block.ink.shape)
    ink = block.ink[: height * pitch, : width * pitch]
    lit = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA) > 0.35 * ink.max()
    offsets = np.arange(pitch) - (pitch - 1) / 2
    lamp = (pitch * rng.uniform(0.3, 0.5) + 0.5 - np.hypot(*np.meshgrid(offsets, offsets))).clip(
        0, 1
    )
    shown = np.kron(np.maximum(lit, rng.choice([0, 0.08, 0.18])), lamp / lamp.max())
    return Block((255 * shown).astype(np.uint8), block.lines, glows=True, sizes=(16, 90))


def segments(rng: Generator) -> Block:
    """Seven-segment figures, with the unlit bars showing faintly."""
    families = [family for family in scripts.font_families(":") if "DSEG7" in family[0]]
    if not families:
        return dot_matrix(rng)
    font = load_font(rng.choice(families[rng.integers(len(families))]))
    form = str(rng.choice(READINGS))
    mark = draw(scripts.filled(form, rng), font)
    ink, boxes = stack([mark], [0], 0)
    unlit = draw(form.replace("#", "8"), font)
    if unlit.shape == mark.shape:
        ink = np.maximum(ink, np.pad(unlit, MARGIN) // int(rng.integers(6, 20)))
    return Block(ink, [level_ribbon(boxes[0])], glows=rng.random() < 0.7)


def number_plate(rng: Generator) -> Block:
    font = load_font(scripts.choose_font(LATIN, rng))
    forms = [rng.choice(PLATES)] if rng.random() < 0.85 else ["AA##", "AA####"]
    parts = [draw(scripts.filled(form, rng), font) for form in forms]
    ink, boxes = stack(parts, [FONT_SIZE // 5] * len(parts), 0.5)
    inset = int(rng.integers(6, 12))
    far = ink.shape[1] - inset, len(ink) - inset
    cv2.rectangle(ink, (inset, inset), far, int(rng.choice([0, 120, 255])), 2)
    whole = np.s_[inset - 2 : far[1] + 2, inset - 2 : far[0] + 2]
    lines = [level_ribbon(box) for box in boxes]
    return Block(ink, lines, cells=[whole], sizes=(11, 30), slanted=True)


def wide(rng: Generator) -> Block:
    """Extended faces and widely tracked titles."""
    font = load_font(scripts.choose_font(LATIN, rng))
    text = scripts.phrase(LATIN, 1, rng).upper()
    tracked = rng.random() < 0.4
    mark = spaced(text, font, int(rng.uniform(0.3, 0.8) * FONT_SIZE) if tracked else 0)
    stretch = rng.uniform(1, 1.5) if tracked else rng.uniform(1.7, 3.6)
    ink, boxes = stack([cv2.resize(mark, None, fx=stretch, fy=1)], [0], 0)
    return Block(ink, [level_ribbon(boxes[0])])


def large_letter(rng: Generator) -> Block:
    return replace(rows(LATIN if rng.random() < 0.85 else CHINESE, 1, 0, rng), sizes=(90, 380))


def shop_column(rng: Generator) -> Block:
    return replace(column(CHINESE if rng.random() < 0.6 else LATIN, rng), sizes=(13, 50))


def random_display(rng: Generator) -> Block:
    kinds = cells, thin_ends, dot_matrix, segments, number_plate, wide, large_letter, shop_column
    return kinds[rng.choice(8, p=[0.14, 0.16, 0.14, 0.08, 0.16, 0.1, 0.1, 0.12])](rng)
