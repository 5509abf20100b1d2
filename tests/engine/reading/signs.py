"""Drawn text with known outlines."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from linetrail import Engine
from linetrail.events import Line
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading import Recogniser, reader_of
from linetrail.reading.characters import Character
from linetrail.reading.readings import Reading
from linetrail.reading.stills import read_line
from linetrail.video import Frame
from tests.support.installed import font_file


@cache
def engine():
    return Engine()


def sign(text, middle=(240, 135), degrees=0, size=32, canvas=(480, 270), onto=None):
    """A picture with dark text turned counter-clockwise, and its ribbon in reading direction."""
    font = ImageFont.load_default(size)
    ink = Image.new("L", canvas)
    left, top, right, bottom = ImageDraw.Draw(ink).textbbox(middle, text, font, "mm")
    ImageDraw.Draw(ink).text(middle, text, 255, font, "mm", stroke_width=size / 60)
    turn = np.vstack([cv2.getRotationMatrix2D(middle, degrees, 1), (0, 0, 1)])
    cover = cv2.warpAffine(np.asarray(ink), turn[:2], canvas)[..., None] / 255
    paper = np.full((canvas[1], canvas[0], 3), 225) if onto is None else onto
    edges = (np.array([(left, y), (right, y)], float) for y in (top, bottom))
    return (paper * (1 - cover) + 25 * cover).astype(np.uint8), Ribbon(*edges).moved(turn)


def arch(text, centre=(240, 250), radius=170, size=36):
    font, picture = ImageFont.load_default(size), None
    half = font.getlength(text) / 2

    def at(distance):
        angle = (distance - half) / radius * 1.1
        return centre[0] + radius * np.sin(angle), centre[1] - radius * np.cos(angle), angle

    for i, letter in enumerate(text):
        x, y, angle = at(font.getlength(text[:i]) + font.getlength(letter) / 2)
        picture, _ = sign(letter, (x, y), -np.degrees(angle), size, onto=picture)
    centre_line = np.array([at(distance)[:2] for distance in np.linspace(0, 2 * half, 9)])
    return picture, Ribbon.around(centre_line, size * 0.8)


def captioned(captions, count):
    """Frames that show each (first frame, frame after the last, text, y) over a plain wall."""

    @cache
    def draw(showing):
        picture = np.full((270, 480, 3), 225, np.uint8)
        for _, _, text, y in showing:
            picture, _ = sign(text, (240, y), size=28, onto=picture)
        return picture

    return [draw(tuple(c for c in captions if c[0] <= i < c[1])) for i in range(count)]


def spelt(text, probability=0.9, start=0.0, **doubts):
    """A reading of `text`. `at3={"7": 0.5, "1": 0.4}` gives its character 3 those choices."""
    characters = []
    for i, symbol in enumerate(text):
        best, *rivals = doubts.get(f"at{i}", {symbol: probability}).items()
        space = float(text[i + 1 : i + 2] == " ")
        if symbol != " ":
            characters.append(Character(*best, start + 0.45 * i, space, rivals=tuple(rivals)))
    return Reading(characters)


def caption(text, family="NotoSans", weight="Regular", size=30, seed=0):
    """White outlined text over a mottled picture, in an installed font, and its ribbon."""
    font, mottle = (
        ImageFont.truetype(font_file(f"{family}-{weight}"), size),
        np.random.default_rng(seed).integers(30, 200, (5, 12, 3), np.uint8),
    )
    picture = Image.fromarray(cv2.resize(mottle, (720, 160), interpolation=cv2.INTER_CUBIC))
    pen = ImageDraw.Draw(picture)
    pen.text((360, 80), text, "white", font, "mm", stroke_width=2, stroke_fill="black")
    left, top, right, bottom = pen.textbbox((360, 80), text, font, "mm", stroke_width=1)
    edges = (np.array([(left, y), (right, y)], float) for y in (top, bottom))
    return np.asarray(picture), Ribbon(*edges)


def read(picture, ribbon, recogniser=None, crops=False):
    """The line with its words. By default, our own reader reads alone."""
    frame, quick = Frame.from_bgr(picture, 0, 0.0, 0.0), reader_of(engine().models.quick)
    return read_line(Line((), 1.0), ribbon, frame, quick, recogniser or Recogniser(quick), crops)


def read_caption(text, *font, recogniser=None, **look):
    return read(*caption(text, *font, **look), recogniser)
