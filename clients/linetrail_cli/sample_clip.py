"""Draws the sample: a pan along a harbour front, under subtitles and a ticker."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from linetrail.geometry import Array

WIDTH, HEIGHT = 960, 540
RATE = 25
FRAMES = 150
PAN = 2.4  # pixels a frame
SCROLL = 5
STREET = 400  # where the houses meet the quay
SUBTITLES = (  # first frame, frame after the last, rows
    (10, 55, ("The last ferry leaves at nine.",)),
    (55, 100, ("Then we had better hurry,", "it is already getting dark.")),
    (110, 150, ("Which gate was it again?",)),
)
TICKER = (("Calm seas expected tonight", 120), ("Gate 12 is now boarding", 720))  # text, first x
HOUSES = (  # left, width, top, colour
    (20, 300, 130, "#c96f4a"),
    (330, 340, 70, "#e9d8a6"),
    (680, 290, 150, "#5e8c8a"),
    (980, 340, 100, "#b5838d"),
)
INK = "#1d2d44"


def write_sample(path: Path, muxer: str | None = None) -> None:
    with av.open(f"file:{path}", "w", muxer) as container:
        # With x264's macroblock tree, the same frames give a different file from run to run.
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "mbtree": "0"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for picture in sample_frames():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode(None))


def sample_frames() -> Iterator[Array]:
    """RGB frames."""
    street = _street()
    subtitle_font, ticker_font = _font(32), _font(24)
    for index in range(FRAMES):
        shift = np.array([[1, 0, -PAN * index], [0, 1, 0]])
        picture = Image.fromarray(cv2.warpAffine(street, shift, (WIDTH, HEIGHT)))
        draw = ImageDraw.Draw(picture)
        draw.rectangle((0, 0, WIDTH, 44), INK)
        for text, x in TICKER:
            draw.text((x - SCROLL * index, 22), text, "#ffd166", ticker_font, "lm")
        for first, end, rows in SUBTITLES:
            if not first <= index < end:
                continue
            for above, row in enumerate(reversed(rows)):
                place = WIDTH / 2, HEIGHT - 40 - 44 * above
                draw.text(
                    place, row, "white", subtitle_font, "mm", stroke_width=2, stroke_fill="black"
                )
        yield np.asarray(picture)


def _street() -> Array:
    width = WIDTH + math.ceil(PAN * FRAMES) + 2
    random = np.random.default_rng(0)
    sky = np.linspace((92, 140, 200), (250, 205, 165), HEIGHT)[:, None].repeat(width, axis=1)
    picture = Image.fromarray(sky.astype(np.uint8))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, STREET, width, HEIGHT), "#3d5a73")
    draw.rectangle((0, STREET, width, STREET + 22), "#6c6a67")
    for x, y, length in random.integers(
        (0, STREET + 30, 20), (width, HEIGHT, 90), (160, 3)
    ).tolist():
        draw.line((x, y, x + length, y), "#4d6f8c", 2)
    for left, house_width, top, colour in HOUSES:
        right, middle = left + house_width, left + house_width // 2
        draw.rectangle((left, top, right, STREET), colour)
        draw.polygon(((left - 6, top), (middle, top - 34), (right + 6, top)), "#5c4033")
        draw.rectangle((left + 30, STREET - 84, left + 76, STREET), "#4a3528")
        draw.rectangle((left + 110, STREET - 76, right - 34, STREET - 26), "#2f4858", "#f1ede4", 4)
    _sign(picture, "FISH MARKET", (170, 220), 0, "#f8f4e9", INK)
    _arch(picture, "HARBOUR  CAFE", (500, 330), 175)
    _sign(picture, "Open daily", (500, 262), 0, "#2a6f62", "white", 26)
    _sign(picture, "Ferry tickets", (825, 235), 12, "#ffd166", INK)
    _sign(picture, "Pier 7", (1150, 200), -6, INK, "white", 48)
    grain = cv2.GaussianBlur(random.normal(0, 14, (HEIGHT, width)), (0, 0), 1.5)[..., None]
    return np.asarray(np.clip(np.asarray(picture) + grain, 0, 255).astype(np.uint8))


def _sign(
    picture: Image.Image,
    text: str,
    middle: tuple[float, float],
    degrees: float,
    board: str | None,
    ink: str,
    size: int = 36,
) -> None:
    font = _font(size)
    sign = Image.new("RGBA", (round(font.getlength(text)) + size, size * 7 // 4), board or 0)
    centre = sign.width / 2, sign.height / 2
    ImageDraw.Draw(sign).text(centre, text, ink, font, "mm", stroke_width=0.6)
    sign = sign.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    corner = round(middle[0] - sign.width / 2), round(middle[1] - sign.height / 2)
    picture.paste(sign, corner, sign)


def _arch(picture: Image.Image, text: str, centre: tuple[int, int], radius: int) -> None:
    size = 42
    length = _font(size).getlength
    for i, letter in enumerate(text):
        angle = (length(text[:i]) + length(letter) / 2 - length(text) / 2) / radius * 1.08
        middle = centre[0] + radius * math.sin(angle), centre[1] - radius * math.cos(angle)
        _sign(picture, letter, middle, -math.degrees(angle), None, "#8c2f1b", size)


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
