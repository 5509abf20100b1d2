"""Lettering that video is full of and photographs of signs are not."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import accumulate, pairwise

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.reading.characters import BORDER
from linetrail_training.synthesis import phrases
from linetrail_training.synthesis.chance import Lottery, between, pick
from linetrail_training.synthesis.fonts import FONT_SIZE, Kind
from linetrail_training.synthesis.languages import CHINESE, ENGLISH, Language
from linetrail_training.synthesis.lettering import (
    MARGIN,
    Block,
    column,
    level_ribbon,
    lone_character,
    one_row,
    random_row,
    with_pictograms,
    zoomed,
)
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.typesetting import Row, Style, side_by_side, stamp, typeset

THIN_OPENINGS = (
    "I ",
    "I ",
    "I'",
    "- ",
    "-",
    "1 ",
    "1",
    "i",
    "l",
    "...",
    '"',
    "(",
    "Il",
    "1. ",
    "_",
)
THIN_CLOSINGS = (" I", " 1", "1", "!", "l", "i", "...", '."', ")", " !", "ll.", " -", ":", ".", "_")
SCORE_CELLS = ("AAA", "AAA", "AAA", "#", "#", "##", "##", "#-#", "# - #", "##:5#", "#:5#", "A#")
PERIODS = ("1st", "2nd", "3rd", "4th", "1ST", "2ND", "OT", "HT", "FT", "LIVE")
PROVINCES = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"
# What shows that two cells are two, when nothing else does.
BORDERS = Lottery({"ground": 55, "rule": 14, "size": 10, "underline": 6, "gap": 15})
GAPS = {
    "ground": (17, 52),
    "rule": (20, 56),
    "size": (24, 50),
    "underline": (44, 66),
    "gap": (52, 95),
}


def cell_text(stock: Stock, language: Language, is_score: bool, rng: Generator) -> str:
    if not is_score:
        return phrases.phrase(stock, language, between(2, 8, rng), rng)
    kind = rng.random()
    if kind < 0.7:
        return phrases.filled(pick(SCORE_CELLS, rng), rng)
    return pick(PERIODS, rng) if kind < 0.8 else stock.word(language.code, rng).upper()


def cells(stock: Stock, language: Language, count: int, rng: Generator) -> Block:
    """A score bug or a row of tabs: cells side by side, each with a line of its own."""
    font, is_score, border = stock.font(language, rng), rng.random() < 0.6, BORDERS(rng)
    texts = [cell_text(stock, language, is_score, rng) for _ in range(count)]
    rows = [typeset(text, font, rng, language) for text in texts]
    if border == "size" or rng.random() < 0.25:
        smaller = slice(between(0, 1, rng), None, 2)
        zoom = rng.uniform(0.62, 0.8)
        rows[smaller] = [shrunk(row, zoom) for row in rows[smaller]]
    usual_gap = between(*GAPS[border], rng)
    gaps = [usual_gap + between(0, 8, rng) for _ in rows[1:]]
    block, starts = parted(rows, gaps)
    height, width = block.ink.shape
    edges = [
        start - int(gap * rng.uniform(0.35, 0.65))
        for start, gap in zip(starts[1:], gaps, strict=True)
    ]
    if border == "rule":
        reach = between(4, MARGIN, rng)
        for x in edges:
            block.ink[reach - 4 : height - reach + 4, x : x + between(1, 2, rng)] = between(
                50, 170, rng
            )
    elif border == "underline":
        chosen = between(0, count - 1, rng)
        left, right = starts[chosen] - 4, starts[chosen] + rows[chosen].ink.shape[1] + 4
        block.ink[4 - MARGIN : 7 - MARGIN, left:right] = between(120, 255, rng)
    if border != "ground":
        return block
    inset, edges = between(0, MARGIN - 4, rng), [0, *edges, width]
    areas = [np.s_[inset : height - inset, left:right] for left, right in pairwise(edges)]
    return replace(block, cells=areas, sizes=(12, 45))


def shrunk(row: Row, zoom: float) -> Row:
    """Smaller, and about the same middle."""
    ink = zoomed(row.ink, zoom)
    return Row(ink, row.text, row.baseline - (len(row.ink) - len(ink)) // 2)


def parted(rows: list[Row], gaps: list[int]) -> tuple[Block, list[int]]:
    """One block in which each row is a line, and the column at which each starts."""
    whole = side_by_side(rows, gaps, BORDER)
    widths = [row.ink.shape[1] + gap for row, gap in zip(rows, gaps, strict=False)]
    starts = list(accumulate(widths, initial=MARGIN))
    lines = []
    for row, left in zip(rows, starts, strict=True):
        top = MARGIN + whole.baseline - row.baseline
        box = left, top, left + row.ink.shape[1], top + len(row.ink)
        lines.append(level_ribbon(np.array(box, float)))
    return replace(one_row(whole), lines=lines), starts


def ticker(stock: Stock, language: Language, length: int, rng: Generator) -> Block:
    """The end of one headline and the start of the next, with an emblem between them."""
    font, is_capitals = stock.font(language, rng), rng.random() < 0.6
    texts = [phrases.sentence(stock, language, max(length // 2, 2), rng) for _ in range(2)]
    texts = [text.upper() if is_capitals else text for text in (texts[0], texts[1].capitalize())]
    sign = emblem(stock, rng)
    gap = sign.shape[1] + 2 * between(10, 34, rng)
    block, starts = parted([typeset(text, font, rng, language) for text in texts], [gap])
    assert block.row is not None
    left = starts[1] - (gap + sign.shape[1]) // 2
    stamp(block.ink, sign, left, MARGIN + block.row.baseline - 14 - len(sign) // 2)
    return block


def emblem(stock: Stock, rng: Generator) -> Array:
    """A square, a disc, a diamond, an arrowhead or a logo."""
    side, shade = between(12, 32, rng), between(110, 255, rng)
    if rng.random() < 0.3:
        symbol, font = stock.pictograms(1, rng)
        return cv2.resize(typeset(symbol, font, rng).ink, (side + 6, side + 6))
    corners, turn = pick(((4, 0.125), (4, 0.125), (4, 0), (3, 0), (20, 0)), rng)
    side = max(side, 20) if corners == 20 else side  # a small disc is the character •
    angles = 2 * np.pi * (np.arange(corners) / corners + turn)
    outline = (np.stack([np.cos(angles), np.sin(angles)], 1) + 1) * side / 2
    shape = np.zeros((side + 1, side + 1), np.uint8)
    return cv2.fillConvexPoly(shape, outline.round().astype(np.int32), shade, cv2.LINE_AA)


def highlighted(stock: Stock, language: Language, length: int, rng: Generator) -> Block:
    """A sentence with one word on a box, as in karaoke. It is still one line."""
    text = phrases.sentence(stock, language, length + 4, rng)
    row = typeset(text, stock.font(language, rng), rng, language)
    block, words = one_row(row), list(re.finditer(r"\S+", row.text))
    if not row.spans or not words:
        return block
    word, reach, inset = pick(words, rng), between(0, 7, rng), between(4, MARGIN - 3, rng)
    left, right = row.spans[word.start()][0] - reach, row.spans[word.end() - 1][1] + reach
    area = np.s_[inset:-inset, max(MARGIN + int(left), 0) : MARGIN + int(right)]
    return replace(block, highlight=area)


def thin_ends(stock: Stock, length: int, rng: Generator) -> Block:
    """A row that begins or ends with a mark that is easily left off."""
    opening, closing = (
        pick(marks, rng) if rng.random() < 0.7 else "" for marks in (THIN_OPENINGS, THIN_CLOSINGS)
    )
    text = phrases.sentence(stock, ENGLISH, length, rng)
    if text.isupper():  # among capitals, a bare stem is an I
        opening, closing = opening.upper(), closing.upper()
    return one_row(typeset(opening + text + closing, stock.font(ENGLISH, rng), rng))


def dot_matrix(stock: Stock, language: Language, length: int, rng: Generator) -> Block:
    """Lamps or coarse pixels, in a bitmap font or in any font that is put on their grid."""
    if language is ENGLISH and rng.random() < 0.7:
        font = stock.display_font(Kind.BITMAP, rng)
        row = typeset(phrases.phrase(stock, language, length, rng), font, rng)
    else:
        font = stock.font(language, rng)
        row = random_row(stock, language, length, rng, font)
    pitch = (
        font.pitch if font.kind is Kind.BITMAP else pick((3, 3, 4), rng) if language.latin else 3
    )
    ink = np.pad(row.ink, [(0, -side % pitch) for side in row.ink.shape])
    lit = zoomed(ink, 1 / pitch) > 90
    if font.kind is Kind.BITMAP and rng.random() < 0.25:  # bold: each stroke is two lamps wide
        lit[:, 1:] |= lit[:, :-1].copy()
    offsets = np.arange(pitch) - (pitch - 1) / 2
    radius = pitch * pick((rng.uniform(0.3, 0.55), rng.uniform(0.3, 0.55), 1), rng)
    lamp = (radius + 0.5 - np.hypot(*np.meshgrid(offsets, offsets))).clip(0, 1)
    shown = np.kron(np.maximum(lit, pick((0, 0, 0.08, 0.18), rng)), 255 * lamp / lamp.max())
    block = one_row(replace(row, ink=shown.astype(np.uint8)))
    return replace(block, glows=rng.random() < 0.6, sizes=(16, 90))


def segments(stock: Stock, rng: Generator) -> Block:
    """Seven-segment figures, with the unlit bars showing faintly."""
    font = stock.display_font(Kind.SEGMENTS, rng)
    text = phrases.filled(pick(phrases.READINGS, rng), rng)
    row = typeset(text, font, rng)
    if font.kind is Kind.SEGMENTS and rng.random() < 0.5:
        unlit = typeset(re.sub(r"[\d-]", "8", text), font, rng)
        ink = unlit.ink // between(6, 20, rng)
        left = round(unlit.spans[0][0] - row.spans[0][0])
        stamp(ink, row.ink, left, unlit.baseline - row.baseline)
        row = replace(unlit, ink=ink, text=row.text)
    return replace(one_row(row), glows=rng.random() < 0.6)


def number_plate(stock: Stock, rng: Generator) -> Block:
    """A plate in its frame. A seal or a bolt between its groups is read as a space."""
    is_chinese = CHINESE in stock.languages and rng.random() < 0.12
    text = phrases.filled(pick(phrases.PLATES, rng), rng)
    if is_chinese:
        text = pick(PROVINCES, rng) + phrases.filled(
            pick(("A #####", "A A####", "A ##A##"), rng), rng
        )
    font = stock.font(CHINESE if is_chinese else ENGLISH, rng)
    row = typeset(text, font, rng, style=Style(rng.uniform(0, 4), space=rng.uniform(1, 2.8)))
    block = one_row(row)
    height, width = block.ink.shape
    if " " in row.text and rng.random() < 0.45:
        left, right = row.spans[row.text.index(" ")]
        radius = int(min(0.42 * (right - left), 0.22 * len(row.ink)))
        for level in pick(((0.26, 0.74), (0.26, 0.74), (0.5,), (0.2,)), rng):
            centre = MARGIN + int(left + right) // 2, MARGIN + int(level * len(row.ink))
            cv2.circle(block.ink, centre, radius, between(50, 170, rng), pick((-1, 2), rng))
    side, above = between(1, 10, rng), between(6, 12, rng)
    far = width - side, height - above
    cv2.rectangle(block.ink, (side, above), far, pick((0, 120, 255), rng), between(1, 3, rng))
    if rng.random() < 0.3:  # the country's band
        block.ink[above:-above, : MARGIN - between(3, 7, rng)] = between(130, 230, rng)
    whole = np.s_[above - 2 : far[1] + 2, side - 1 : far[0] + 2]
    return replace(block, cells=[whole], sizes=(11, 30), slanted=True)


def wide(stock: Stock, rng: Generator) -> Block:
    """Extended faces and widely tracked titles."""
    is_tracked = rng.random() < 0.4
    style = Style(rng.uniform(0.3, 0.8) * FONT_SIZE if is_tracked else 0)
    row = typeset(stock.word("en", rng).upper(), stock.font(ENGLISH, rng), rng, style=style)
    stretch = rng.uniform(1, 1.5) if is_tracked else rng.uniform(1.7, 3.6)
    return one_row(Row(cv2.resize(row.ink, None, fx=stretch, fy=1), row.text, row.baseline))


def shirt_number(stock: Stock, rng: Generator) -> Block:
    """One or two figures on cloth, which folds shift from side to side."""
    block = one_row(
        typeset(str(between(0, pick((9, 35, 99), rng), rng)), stock.font(ENGLISH, rng), rng)
    )
    y, x = np.indices(block.ink.shape, np.float32)
    folds = cv2.resize(rng.normal(0, 1.6, (4, 3)).astype(np.float32), block.ink.shape[::-1])
    ink = cv2.remap(block.ink, x + folds, y + folds[::-1] / 2, cv2.INTER_LINEAR)
    return Block(ink, block.lines, sizes=(16, 70), slanted=True)


def logo(stock: Stock, rng: Generator) -> Block:
    """A small name with its symbol, as in the corner of a broadcast or on a packet."""
    name = random_row(stock, ENGLISH, between(2, 7, rng), rng)
    return replace(with_pictograms(one_row(name), stock, rng), sizes=(11, 28))


DISPLAYS = Lottery(
    {
        "cells": 14,
        "ticker": 3,
        "thin ends": 14,
        "dot matrix": 14,
        "segments": 8,
        "plate": 16,
        "wide": 10,
        "large letter": 10,
        "shop column": 11,
        "shirt number": 16,
        "logo": 10,
    }
)


def random_display(stock: Stock, rng: Generator) -> Block:
    """For a scene, where each is set at its own usual size."""
    square_or_latin = CHINESE if CHINESE in stock.languages and rng.random() < 0.4 else ENGLISH
    match DISPLAYS(rng):
        case "cells":
            return cells(stock, ENGLISH, between(2, 6, rng), rng)
        case "ticker":
            return ticker(stock, ENGLISH, 30, rng)
        case "thin ends":
            return thin_ends(stock, between(2, 14, rng), rng)
        case "dot matrix":
            return dot_matrix(stock, stock.language(rng), between(3, 12, rng), rng)
        case "segments":
            return segments(stock, rng)
        case "plate":
            return number_plate(stock, rng)
        case "wide":
            return wide(stock, rng)
        case "shirt number":
            return shirt_number(stock, rng)
        case "logo":
            return logo(stock, rng)
        case "large letter":
            return replace(lone_character(stock, square_or_latin, rng), sizes=(90, 380))
    return replace(column(stock, square_or_latin, rng), sizes=(13, 50))
