"""Draws displays, and reads them as fields from an H.264 file."""

import cv2
import numpy as np

from linetrail.events import FieldValue
from linetrail.options import Field, Options, Region
from tests.engine.reading.signs import engine
from tests.engine.tracking.clips import encode, write

RATE = 25
SIZE = 256, 96
PLACE = Region(16, 12, 240, 84)
LEFT, MIDDLE = 44, 48

# Each bar's ends, in widths and half heights of a digit.
BARS = {
    "a": (0, 0, 1, 0),
    "b": (1, 0, 1, 1),
    "c": (1, 1, 1, 2),
    "d": (0, 2, 1, 2),
    "e": (0, 1, 0, 2),
    "f": (0, 0, 0, 1),
    "g": (0, 1, 1, 1),
}
LIT = "abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"


def blank(colour=(20, 20, 20)):
    return np.full((*SIZE[::-1], 3), colour, np.uint8)


def printed(text, x=LEFT, y=MIDDLE, size=28):
    return write(blank(), text, x, y, size, edge=0)


class Segments:
    """A seven-segment LED or LCD, whose unlit bars may show faintly."""

    def __init__(self, draw, is_led=None):
        self.is_led = draw.pick(True, False) if is_led is None else is_led
        lamps = draw.pick((50, 60, 255), (70, 255, 90), (40, 190, 255), (255, 240, 230))
        self.ink, self.paper = (
            (lamps, (18, 14, 20)) if self.is_led else ((35, 40, 35), (150, 175, 160))
        )
        self.height, self.slant = draw.between(22, 40), draw.pick(0, 0.06, 0.12)
        self.unlit = draw.pick(0, 0.04, 0.08)

    def __call__(self, text):
        zoom = 3
        cover = np.zeros((SIZE[1] * zoom, SIZE[0] * zoom), np.uint8)
        height = self.height * zoom
        width, stroke, x = 0.48 * height, round(height / 9), LEFT * zoom
        top = MIDDLE * zoom - height / 2
        for symbol in text:
            if symbol == ".":
                centre = round(x - 0.17 * height), round(top + height)
                cv2.circle(cover, centre, round(0.7 * stroke), 255, -1)
                continue
            for name, bar in BARS.items():
                ends = np.reshape(bar, (2, 2)) * (width, height / 2)
                ends += np.sign(ends[::-1] - ends) * 0.8 * stroke
                ends[:, 0] += self.slant * (height - ends[:, 1])
                level = 255 if name in LIT[int(symbol)] else 255 * self.unlit
                cv2.line(cover, *(ends + np.array([x, top])).astype(int).tolist(), level, stroke)
            x += 0.85 * height
        share = cv2.resize(cover, SIZE, interpolation=cv2.INTER_AREA)[..., None] / 255
        return (share * self.ink + (1 - share) * self.paper).astype(np.uint8)


class Drums:
    """A meter's wheels. At 41.5, the last one is half way from 1 to 2."""

    def __init__(self, draw, digits=5):
        self.digits, self.size = digits, draw.between(22, 30)
        self.pitch = round(self.size * draw.pick(0.8, 0.95, 1.1))
        self.ink, self.paper = draw.pick(((235,) * 3, (25,) * 3), ((25,) * 3, (225,) * 3))

    def __call__(self, count):
        picture, whole = blank((120, 120, 125)), int(count)
        height, width = round(1.25 * self.size), self.pitch - 3
        shown = (f"{number:0{self.digits}}" for number in (whole, whole + 1))
        for place, (now, then) in enumerate(zip(*shown, strict=True)):
            wheel = np.full((height, width, 3), self.paper, np.uint8)
            turn = (count - whole) * (now != then) * 1.1 * self.size
            for digit, y in (now, -turn), (then, 1.1 * self.size - turn):
                x = width / 2 - 0.29 * self.size
                wheel = write(wheel, digit, x, height / 2 + y, self.size, self.ink, edge=0)
            left, top = LEFT + place * self.pitch, MIDDLE - height // 2
            picture[top : top + height, left : left + width] = wheel
        return picture


def events_of(pictures, pattern, region=PLACE, **options):
    options = Options(fields=(Field("x", region, pattern),), **{"only_fields": True, **options})
    return list(engine().track(encode(pictures, RATE), options))


def changes(pictures, pattern, region=PLACE, **options):
    """(frame, value) for each event of one field."""
    events = events_of(pictures, pattern, region, **options)
    return [(round(e.time * RATE), e.value) for e in events if isinstance(e, FieldValue)]
