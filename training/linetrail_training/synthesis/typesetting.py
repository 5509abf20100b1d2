"""One row of text as ink, with what a reader should say of it."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np
import regex
from numpy.random import Generator
from PIL import Image, ImageDraw

from linetrail.geometry import Array
from linetrail.reading.characters import HIDDEN
from linetrail.reading.readings import reordered
from linetrail_training.synthesis.chance import pick
from linetrail_training.synthesis.fonts import FONT_SIZE, Font, Kind
from linetrail_training.synthesis.languages import ENGLISH, Language
from linetrail_training.synthesis.phrases import capitals

ROWS, BASELINE, INDENT = 104, 68, 40  # px; the canvas that a row is set on
LEAST_SPACE = 7  # px
# Other ways to show a character. A reader gives the plain one for all of them.
VARIANTS = {"'": "'’’", '"': '"“”', "-": "-----–—−"}
FULL_WIDTH = dict(zip(",!?:;()", "，！？：；（）", strict=True))


@dataclass(frozen=True)
class Row:
    ink: Array  # (height, width) uint8 coverage, cut tight
    text: str  # in the order shown
    baseline: int  # px from the top of the ink
    spans: list[tuple[float, float]] = field(default_factory=list)  # each character's, if known


@dataclass(frozen=True)
class Style:
    tracking: float = 0  # px added after each character
    space: float = 1  # times the font's own
    wobble: float = 0  # px that characters stray from the baseline
    small_capitals: bool = False
    upright: bool = False  # a column, which is read lying on its side


@dataclass(frozen=True)
class Glyph:
    ink: Array
    left: int
    top: int  # from the baseline
    advance: float

    def scaled(self, zoom: float, interpolation: int = cv2.INTER_AREA) -> Glyph:
        ink = self.ink
        if min(ink.shape) * zoom >= 1:
            ink = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=interpolation)
        return Glyph(ink, round(self.left * zoom), round(self.top * zoom), self.advance * zoom)

    def upright(self) -> Glyph:
        ink, side = np.rot90(self.ink), FONT_SIZE + 2
        return Glyph(ink, (side - ink.shape[1]) // 2, -(side - 10 + len(ink)) // 2, side)


def random_style(text: str, language: Language, rng: Generator) -> Style:
    is_capitals, kind = text.isupper(), rng.random()
    tracking = 0 if kind < 0.5 else rng.uniform(-2, 2) if kind < 0.8 else rng.uniform(0, 6)
    if kind > 0.95 or (kind > 0.9 and is_capitals):
        tracking = rng.uniform(4, 40 if text.isalpha() else 18)
    return Style(
        tracking,
        space=rng.uniform(0.8, 1.5) if rng.random() < 0.82 else rng.uniform(1.5, 3.3),
        wobble=rng.uniform(0.5, 2) if rng.random() < 0.04 else 0,
        small_capitals=is_capitals and rng.random() < 0.04,
        upright=rng.random() < (0.05 if language.square else 0.004),
    )


@lru_cache(maxsize=300_000)
def glyph(font: Font, character: str) -> Glyph:
    face = font.face()
    mask, (left, top) = face.getmask2(character, "L", anchor="ls")
    ink = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
    drawn = Glyph(ink, left, top, face.getlength(character))
    return drawn.scaled(font.pitch, cv2.INTER_NEAREST) if font.kind is Kind.BITMAP else drawn


def typeset(
    text: str, font: Font, rng: Generator, language: Language = ENGLISH, style: Style | None = None
) -> Row:
    """Characters that the font lacks are left out, of the ink and of the row's text."""
    text = capitals(text) if font.kind is Kind.CAPITALS else unicodedata.normalize("NFC", text)
    text = " ".join("".join(filter(font.drawable.__contains__, text)).split())
    if language.shaped:
        return shaped_row(text, font, language)
    style = style or Style()
    placed, spans, x = [], [], float(INDENT)
    for index, shown in enumerate(appearances(text, font, language, rng)):
        if shown == " ":
            advance = space_width(font, language, style, rng)
        else:
            mark = glyph(font, shown)
            if style.small_capitals and index and text[index - 1] != " ":
                mark = mark.scaled(0.8)
            mark = mark.upright() if style.upright else mark
            drop = round(rng.normal(0, style.wobble)) if style.wobble else 0
            placed.append((mark.ink, round(x) + mark.left, BASELINE + mark.top + drop))
            is_kerned = shown in "AVTWYLPF" and font.kind is Kind.LETTERS and rng.random() < 0.4
            advance = mark.advance * (0.92 if is_kerned else 1)
        spans.append((x, x + advance))
        x += advance + (style.tracking if shown else 0)
    canvas = np.zeros((ROWS, max(int(x), 0) + 2 * INDENT), np.uint8)
    for ink, left, top in placed:
        stamp(canvas, ink, left, top)
    return cut_tight(canvas, text, spans)


def appearances(text: str, font: Font, language: Language, rng: Generator) -> list[str]:
    """What is drawn for each character. An ellipsis stands for three."""
    wanted = [pick(VARIANTS[c], rng) if c in VARIANTS else c for c in text]
    if not language.spaced:
        wanted = [
            FULL_WIDTH.get(c, c) if not text[index - 1].isascii() else c
            for index, c in enumerate(wanted)
        ]
    if font.is_common and "l" in font.drawable and rng.random() < 0.1:
        for digits in re.finditer(r"\d{3,}", text):  # some faces draw a 1 as a plain stem
            wanted[digits.start() : digits.end()] = digits[0].replace("1", "l")
    shown = [new if new in font.drawable else old for new, old in zip(wanted, text, strict=True)]
    if (dots := text.find("...")) >= 0 and "…" in font.drawable and rng.random() < 0.5:
        shown[dots : dots + 3] = "", "…", ""
    return shown


def space_width(font: Font, language: Language, style: Style, rng: Generator) -> float:
    if font.kind is Kind.BITMAP:
        return glyph(font, " ").advance
    if not language.spaced:
        return rng.uniform(0.4, 1.05) * FONT_SIZE + style.tracking
    width = min(glyph(font, " ").advance * style.space, 0.8 * FONT_SIZE)
    return max(width, LEAST_SPACE) + abs(style.tracking)


def shaped_row(text: str, font: Font, language: Language) -> Row:
    canvas = Image.new("L", (FONT_SIZE * len(text) + 2 * INDENT, ROWS))
    ImageDraw.Draw(canvas).text((INDENT, BASELINE), text, 255, font.face(shaped=True), anchor="ls")
    # With one mark for a whole line, a reader learns to fall silent on any script that is like it.
    label = reordered(text) if language.readable else regex.sub(r"(?=\p{L})\X", HIDDEN, text)
    return cut_tight(np.asarray(canvas), label, [])


def stamp(canvas: Array, ink: Array, left: int, top: int) -> None:
    """Add ink to the canvas, as far as it fits."""
    ink = ink[max(-top, 0) :, max(-left, 0) :]
    place = canvas[max(top, 0) :, max(left, 0) :][: len(ink), : ink.shape[1]]
    np.maximum(place, ink[: len(place), : place.shape[1]], out=place)


def cut_tight(canvas: Array, text: str, spans: list[tuple[float, float]]) -> Row:
    left, top, width, height = cv2.boundingRect(canvas)
    ink = canvas[top : top + max(height, 4), left : left + max(width, 4)]
    return Row(ink, text, BASELINE - top, [(start - left, end - left) for start, end in spans])


def side_by_side(rows: list[Row], gaps: list[int], joiner: str) -> Row:
    """The rows on one baseline, with a gap after each but the last."""
    baseline = max(row.baseline for row in rows)
    height = baseline + max(len(row.ink) - row.baseline for row in rows)
    ink = np.zeros((height, sum(row.ink.shape[1] for row in rows) + sum(gaps)), np.uint8)
    x = 0
    for row, gap in zip(rows, [*gaps, 0], strict=True):
        stamp(ink, row.ink, x, baseline - row.baseline)
        x += row.ink.shape[1] + gap
    return Row(ink, joiner.join(row.text for row in rows), baseline)
