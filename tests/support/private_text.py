"""Drawn clips in which an address comes and goes in awkward ways, with the ink of every frame."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from linetrail.detection import outline
from linetrail.events import FrameResult, Kind, Origin, Summary, Track, TrackedLine, Word
from linetrail.geometry.ribbon import Ribbon
from tests.support.clips import RATE, encode

SIZE = 640, 240
FRAMES = 50
SECRET = "jane.doe@example.com"
LINE = f"Write to {SECRET} for tickets"
FONT = ImageFont.load_default(24)
TOP, BOTTOM = 14, 38  # of the letters, in a sprite


@dataclass(frozen=True)
class Row:
    text: str
    x: float = 80  # of its start
    y: float = 100  # of its top
    opacity: float = 1
    scale: float = 1
    degrees: float = 0
    typed: int = 999  # characters
    secret: str = SECRET

    @property
    def matrix(self):
        turn = cv2.getRotationMatrix2D(
            (FONT.getlength(self.text) / 2, 26), self.degrees, self.scale
        )
        return np.vstack([np.add(turn, [[0, 0, self.x], [0, 0, self.y - TOP]]), (0, 0, 1)])

    @property
    def ribbon(self):
        length = FONT.getlength(self.text[: self.typed])
        edges = (np.array([(0, y), (length, y)]) for y in (TOP, BOTTOM))
        return Ribbon(*edges).moved(self.matrix)

    def ink(self, is_secret):
        sprite = _sprite(self.text[: self.typed], self.text, self.secret, is_secret)
        return cv2.warpAffine(sprite, self.matrix[:2], SIZE) * np.clip(self.opacity, 0, 1)


@cache
def _sprite(shown, text, secret, is_secret):
    canvas = Image.new("L", (round(FONT.getlength(text)) + 4, 52))
    ImageDraw.Draw(canvas).text((0, 10), shown, 255, FONT, stroke_width=0.3)
    before = text.partition(secret)[0]
    columns = np.arange(canvas.width) + 0.5
    start, end = FONT.getlength(before), FONT.getlength(before + secret)
    inside = (secret in text) & (columns > start - 2) & (columns < end + 2)
    return np.asarray(canvas, np.float32) / 255 * (inside == is_secret)


# For each frame's number, its rows. In "passer-by" a pole also crosses the picture.
SCENES = {
    "cut": lambda i: [Row(LINE if 12 <= i < 35 else "Nothing private is written on this line")],
    "fade": lambda i: [Row(LINE, opacity=min(i - 4, 46 - i) / 12)],
    "dissolve": lambda i: [
        Row(LINE, opacity=(30 - i) / 8),
        Row("The office opens again on Monday", opacity=(i - 22) / 8),
    ],
    "slide": lambda i: [Row(LINE, x=560 - 20 * i)],
    "scroll": lambda i: [Row(LINE, y=256 - 6 * i), Row("or call at the office", y=292 - 6 * i)],
    "passer-by": lambda i: [Row(LINE)],
    "typed": lambda i: [Row(LINE, typed=2 + i)],
    "zoom": lambda i: [Row(LINE, scale=0.7 + i / 80, degrees=i / 5 - 5)],
    "wrapped": lambda i: [
        Row("Please send your order to jane.doe", secret="jane.doe"),
        Row("@example.com before the weekend", y=134, secret="@example.com"),
    ],
}


@dataclass(frozen=True)
class Clip:
    video: bytes
    secret_ink: np.ndarray  # (frames, height, width), from 0 to 1
    other_ink: np.ndarray
    rows: list


def draw(scene, seed=0):
    """White text over a mottled picture, which drifts for every second seed."""
    mottle = np.random.default_rng(seed).integers(20, 150, (14, 40, 3), np.uint8)
    ground = cv2.resize(mottle, (SIZE[0] + FRAMES, SIZE[1]), interpolation=cv2.INTER_CUBIC)
    rows = [SCENES[scene](i) for i in range(FRAMES)]
    inks = [np.float32([sum(row.ink(kind) for row in now) for now in rows]) for kind in (1, 0)]
    pictures = []
    for i, ink in enumerate(np.minimum(inks[0] + inks[1], 1)):
        behind = ground[:, i * (seed % 2) :][:, : SIZE[0]]
        picture = cv2.blendLinear(np.full_like(behind, 255), behind, ink, 1 - ink)
        if scene == "passer-by":
            pole = np.s_[:, max(16 * i - 150, 0) : max(16 * i - 40, 0)]
            picture[pole], inks[0][i][pole], inks[1][i][pole] = 60, 0, 0
        pictures.append(picture)
    return Clip(encode(pictures, "mp4"), *inks, rows)


def late_events(clip):
    """Those of a tracker that reads well, and has a line only while most of it is plain to see."""
    numbers, events, seen = {}, [], {}
    for i, rows in enumerate(clip.rows):
        lines = []
        for row in rows:
            inside = ((points := row.ribbon.grid(20, 4)) > 0) & (points < SIZE)
            if row.opacity > 0.7 and inside.all(2).mean() > 0.7 and row.typed > 14:
                number = numbers.setdefault(row.text, len(numbers) + 1)
                lines.append(TrackedLine(number, outline(row.ribbon, *SIZE), 1, Origin.DETECTED))
                seen.setdefault(row.text, []).append((i, lines[-1].polygon))
        events.append(FrameResult(i, i / RATE, *SIZE, tuple(lines)))
    for text, frames in seen.items():
        first, last = frames[0][0], frames[-1][0]
        span = first, last, first / RATE, (last + 1) / RATE
        best = max(frames, key=lambda seen: math.dist(*seen[1][:2]))
        events.append(Track(numbers[text], *span, *best, 1, Kind.UNKNOWN, text, words=words(text)))
    return [*events, Summary(True, FRAMES)]


def words(text):
    found, at = [], 0
    for word in text.split(" "):
        shares = (FONT.getlength(text[:end]) / FONT.getlength(text) for end in (at, at + len(word)))
        found.append(Word(word, *shares))
        at += len(word) + 1
    return tuple(found)


def faults(clip, mattes):
    """The frames on which some of the secret shows, and the share of other ink that is hidden."""
    hidden = np.array([frame.luma() > 128 for frame in mattes])
    showing = ((clip.secret_ink > 0.05) & ~hidden).sum((1, 2))
    lost = (clip.other_ink * hidden).sum() / clip.other_ink.sum()
    return np.flatnonzero(showing > 10).tolist(), float(lost)
