"""Pictures of text with known outlines."""

from functools import cache

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageFont

from linetrail.detection import Detector, outline
from linetrail.models import Models

PAPER, INK = (235, 235, 230), (30, 30, 30)
models = cache(Models.load)


def blank(width=640, height=360, colour=PAPER):
    return np.full((height, width, 3), colour, np.uint8)


def chinese_font(size):
    try:
        return ImageFont.truetype("NotoSansCJK-Regular.ttc", size)
    except OSError:
        pytest.skip("needs the Noto Sans CJK font")


def lettering(text, size):
    """Coverage, cut tight."""
    canvas = Image.new("L", (size * (len(text) + 2), 3 * size))
    font = ImageFont.load_default(size) if text.isascii() else chinese_font(size)
    ImageDraw.Draw(canvas).text((size, size), text, 255, font, stroke_width=size // 30)
    return np.asarray(canvas.crop(canvas.getbbox()))


def stamp(picture, coverage, x, y, colour=INK):
    height, width = coverage.shape
    area = picture[y : y + height, x : x + width]
    area[:] = area + (np.array(colour) - area) * (coverage[..., None] / 255)
    return shapely.box(x, y, x + width, y + height)


def write(picture, text, x, y, size=40, colour=INK):
    return stamp(picture, lettering(text, size), x, y, colour)


def write_arc(picture, text, centre, degrees, size=36):
    flat = lettering(text, size)
    height, width = flat.shape
    turn = np.radians(degrees)
    radius = width / turn
    y, x = np.indices(picture.shape[:2]) - np.array(centre[::-1])[:, None, None]
    along, down = np.arctan2(x, -y) * radius + width / 2, radius + height / 2 - np.hypot(x, y)
    stamp(picture, cv2.remap(flat, along.astype("f"), down.astype("f"), cv2.INTER_LINEAR), 0, 0)
    angles = np.linspace(-turn / 2, turn / 2, 60)
    spine = shapely.LineString(centre + radius * np.c_[np.sin(angles), -np.cos(angles)])
    return spine.buffer(height / 2, cap_style="flat")


def bricks():
    picture, rng = blank(colour=(190, 195, 200)), np.random.default_rng(0)
    for row, y in enumerate(range(0, 360, 24)):
        for x in range(-row % 2 * -30, 640, 60):
            colour = (np.array([50, 70, 150]) + rng.normal(0, 12)).tolist()
            cv2.rectangle(picture, (x, y), (x + 55, y + 19), colour, -1)
    return picture


def fence():
    picture = blank(colour=(90, 150, 90))
    for x in range(20, 620, 18):
        cv2.rectangle(picture, (x, 150), (x + 8, 215), (245, 245, 245), -1)
    picture[165:170, 20:620] = picture[198:203, 20:620] = 245
    return picture


def windows():
    picture = blank(colour=(170, 180, 190))
    for y in range(30, 330, 64):
        for x in range(30, 600, 44):
            cv2.rectangle(picture, (x, y), (x + 26, y + 36), (70, 50, 40), -1)
            picture[y : y + 37, x + 12 : x + 14] = picture[y + 14 : y + 16, x : x + 27] = 230
    return picture


def find(picture, method="auto", stages=None):
    height, width = picture.shape[:2]
    lines = Detector(models(), method, stages=stages).detect(picture).lines
    return [shapely.Polygon(outline(line.ribbon, width, height)) for line in lines]


def are_found(lines, expected, overlap=0.55):
    """Whether the lines are exactly the expected ones, in order."""
    return len(lines) == len(expected) and all(
        (line & truth).area >= overlap * (line | truth).area
        for line, truth in zip(lines, expected, strict=True)
    )
