"""Draws small clips, encodes them as H.264 with B-frames, and tracks them."""

import io
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from linetrail.events import FrameResult, Track
from linetrail.options import Options
from linetrail.pipeline.stream import tracker_for
from linetrail.video import open_video
from tests.engine.reading.signs import engine

WIDTH, HEIGHT = 480, 272
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def models():
    return engine().models


@cache
def landscape(seed):
    """Soft, overlapping shapes with corners for the camera to follow, and no text."""
    rng = np.random.default_rng(seed)
    size = 3 * WIDTH, 3 * HEIGHT
    picture = cv2.resize(rng.integers(30, 200, (6, 9, 3), np.uint8), size, None, 0, 0, 2)
    for _ in range(150):
        corners = rng.uniform(0, size) + rng.normal(0, 45, (3, 2))
        cv2.fillPoly(picture, [corners.astype(np.int32)], rng.integers(20, 200, 3).tolist())
    return cv2.GaussianBlur(picture, (0, 0), 1.2)


def scenery(seed=0, x=0, y=0):
    """A view of a landscape, from a camera that has moved by (x, y)."""
    return landscape(seed)[HEIGHT + y : 2 * HEIGHT + y, WIDTH + x : 2 * WIDTH + x].copy()


def plain(level=30):
    return np.full((HEIGHT, WIDTH, 3), level, np.uint8)


@cache
def font(size):
    return ImageFont.load_default(size)


def write(picture, text, x, y, size=28, fill=WHITE, edge=2, opacity=1.0):
    """The picture with text on it, whose left end is at x and whose middle is at y."""
    canvas = Image.fromarray(picture)
    draw = ImageDraw.Draw(canvas)
    if edge:
        draw.text((x, y), text, BLACK, font(size), "lm", stroke_width=edge + 0.5)
    draw.text((x, y), text, fill, font(size), "lm", stroke_width=size / 56)
    return cv2.addWeighted(np.asarray(canvas), opacity, picture, 1 - opacity, 0)


def sign(picture, text, x, y, size=28):
    """Dark text on a light board."""
    picture = picture.copy()
    right = x + round(font(size).getlength(text))
    cv2.rectangle(picture, (x - 16, y - size), (right + 16, y + size), (215, 225, 230), -1)
    return write(picture, text, x, y, size, fill=(30, 20, 20), edge=0)


def panel(picture, text, x, y, size=22, ink=WHITE, paper=(107, 48, 18)):
    """Text on a panel whose left edge is at x. Returns the picture, and the panel's right edge."""
    right = x + round(font(size).getlength(text) + 0.7 * size)
    picture = cv2.rectangle(
        picture.copy(), (x, y - size * 4 // 5), (right, y + size * 4 // 5), paper, -1
    )
    return write(picture, text, x + 0.35 * size, y, size, ink, edge=0), right


def arc(picture, text, centre, radius, size=30):
    """Text along the top of a circle."""
    height, width = picture.shape[:2]
    length = font(size).getlength(text)
    flat = write(np.zeros((2 * size, round(length) + 20, 3), np.uint8), text, 10, size, size)
    y, x = (np.mgrid[:height, :width] - np.reshape(centre[::-1], (2, 1, 1))).astype(np.float32)
    along = np.arctan2(x, -y) * radius + length / 2 + 10
    return cv2.max(picture, cv2.remap(flat, along, size + radius - np.hypot(x, y), 1))


def noisy(picture, sigma, seed):
    grain = np.random.default_rng(seed).standard_normal(picture.shape[:2], np.float32) * sigma
    return (picture + grain[..., None]).clip(0, 255).astype(np.uint8)


def encode(pictures, rate=25, ticks=None):
    """An MP4. Frame n shows at ticks[n] / rate seconds."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as video:
        options = {"crf": "23", "preset": "superfast", "bf": "3", "threads": "1"}
        stream = video.add_stream("libx264", rate=rate, options=options)
        for n, picture in enumerate(pictures):
            if n == 0:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts, frame.time_base = ticks[n] if ticks else n, 1 / Fraction(rate)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return file.getvalue()


def decode(clip):
    with open_video(io.BytesIO(clip)) as video:
        yield from video


@dataclass
class Result:
    events: list

    @property
    def tracks(self):
        return sorted((e for e in self.events if isinstance(e, Track)), key=lambda t: t.track_id)

    @property
    def frames(self):
        return [event for event in self.events if isinstance(event, FrameResult)]

    @property
    def texts(self):
        return [track.text for track in self.tracks]

    @property
    def spans(self):
        return [(track.first_frame, track.last_frame) for track in self.tracks]

    def lines(self, track):
        """Frame number -> the track's line on it."""
        return {
            frame.frame: line
            for frame in self.frames
            for line in frame.lines
            if line.track_id == track.track_id
        }


def new_tracker(**options):
    options = Options(**options)
    return tracker_for(options, models(), engine().reader() if options.read else None)


def run(frames, tracker=None, **options):
    tracker = tracker or new_tracker(**options)
    events = [event for frame in frames for event in tracker.update(frame)]
    return Result(events + tracker.finish())


def track(pictures, rate=25, **options):
    return run(decode(encode(pictures, rate)), **options)
