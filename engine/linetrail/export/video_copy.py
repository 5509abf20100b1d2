"""A copy of a video that keeps its sound, timing, rotation and colour, and nothing else.

Each picture is copied out of the decoder's frame, which leaves its closed captions behind.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from itertools import chain, takewhile
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from linetrail.errors import InputError
from linetrail.export import sound
from linetrail.export.encoder import Encoder, copy_colours
from linetrail.export.files import replacing
from linetrail.export.formats import muxer_for
from linetrail.geometry import Array
from linetrail.options import Limits
from linetrail.video import Frame, open_video
from linetrail.video.colour import BT_709, FULL_RANGE, LIMITED_RANGE
from linetrail.video.frame import Orientation, plane_array

PRESET, CRF = "veryfast", 18  # as good as the original, to the eye
KEPT_FORMATS = {f"yuv{sampling}p{depth}" for sampling in (420, 422, 444) for depth in ("", "10le")}
ONE, HOMOGENEOUS_ONE = 1 << 16, 1 << 30  # in a display matrix


class VideoCopy:
    """Get one from `writing_video`. Take `picture_of` each frame, change it, and `add` it."""

    def __init__(self, output: av.container.OutputContainer, first: Frame) -> None:
        self._scaler = VideoReformatter()
        self._first = pixels = cast(av.VideoFrame, first.pixels)
        self.size = pixels.width, pixels.height  # as stored, before any odd side is evened
        layout = pixels.format.name.replace("yuvj", "yuv")
        is_deep = pixels.format.components[0].bits > 8 and not pixels.format.is_rgb
        usual_layout = "yuv420p10le" if is_deep else "yuv420p"
        self._layout = layout if layout in KEPT_FORMATS else usual_layout
        self.encoder = Encoder(output, first, self.picture_of(first), PRESET, CRF)
        shown_width = first.height if first.orientation.transpose else first.width
        if shown_width != pixels.width:
            aspect = Fraction(shown_width, pixels.width).limit_denominator(200)
            self.encoder.stream.codec_context.sample_aspect_ratio = aspect
        if first.orientation != Orientation():
            self.encoder.stream.set_display_matrix(_display_matrix(first.orientation))

    def picture_of(self, frame: Frame) -> av.VideoFrame:
        """Its pixels as they are stored, fitted to the first frame, in memory of their own."""
        pixels, first = cast(av.VideoFrame, frame.pixels), self._first
        is_rgb = first.format.is_rgb
        is_full = first.color_range == FULL_RANGE and not is_rgb
        fitted = self._scaler.reformat(
            pixels,
            first.width,
            first.height,
            self._layout,
            dst_colorspace=Colorspace.ITU709 if is_rgb else None,
            src_color_range=pixels.color_range,
            dst_color_range=FULL_RANGE if is_full else LIMITED_RANGE if is_rgb else None,
            threads=1,
        )
        # Encoders need even sizes, so an odd one repeats its last row or column.
        width, height = (side + side % 2 for side in (first.width, first.height))
        picture = av.VideoFrame(width, height, self._layout)
        copy_colours(first, picture)
        if is_rgb:
            picture.colorspace, picture.color_range = BT_709, LIMITED_RANGE
        for source, plane in zip(planes_of(fitted), planes_of(picture), strict=True):
            rows, columns = source.shape
            plane[:rows, :columns] = source
            plane[:rows, columns:] = source[:, -1:]
            plane[rows:] = plane[rows - 1]
        return picture

    def add(self, picture: av.VideoFrame, frame: Frame) -> None:
        self.encoder.add(picture, frame)


def planes_of(picture: av.VideoFrame) -> list[Array]:
    dtype = np.uint16 if picture.format.components[0].bits > 8 else np.uint8
    return [plane_array(picture, index, dtype) for index in range(3)]


@contextmanager
def writing_video(path: Path, first: Frame) -> Iterator[VideoCopy]:
    """A video without sound. After a failure there is no file, not even a partial one."""
    with _writing(path, first) as (copy, _):
        yield copy
        copy.encoder.finish()


@contextmanager
def copying(
    source: Path,
    path: Path,
    start: float = 0.0,
    end: float = math.inf,
    limits: Limits | None = None,
) -> Iterator[tuple[Iterator[Frame], VideoCopy]]:
    """The frames that show from `start` to `end`, and the copy with sound to add them to."""
    with ExitStack() as stack:
        video = stack.enter_context(open_video(source, limits, start, keeps_hdr=True))
        decoded = stack.enter_context(closing(iter(video)))
        later = (frame for frame in decoded if frame.time + frame.duration > start + 1e-4)
        frames = takewhile(lambda frame: frame.time < end, later)
        if (first := next(frames, None)) is None:
            raise InputError(f"it has no frame at {start:g} s")
        copy, output = stack.enter_context(_writing(path, first))
        copy.encoder.add_sound(sound.all_tracks(source, video.origin + first.time, output, stack))
        yield chain([first], frames), copy
        copy.encoder.finish(with_later_sound=end == math.inf)


def write_excerpt(source: Path, path: Path, start: float, end: float) -> None:
    with copying(source, path, start, end) as (frames, copy):
        for frame in frames:
            copy.add(copy.picture_of(frame), frame)


@contextmanager
def _writing(path: Path, first: Frame) -> Iterator[tuple[VideoCopy, av.container.OutputContainer]]:
    with replacing(path) as draft, av.open(f"file:{draft}", "w", muxer_for(path)) as output:
        yield VideoCopy(output, first), output


def _display_matrix(turn: Orientation) -> list[int]:
    x, y = -ONE if turn.flip_x else ONE, -ONE if turn.flip_y else ONE
    a, b, c, d = (0, y, x, 0) if turn.transpose else (x, 0, 0, y)
    return [a, b, 0, c, d, 0, 0, 0, HOMOGENEOUS_ONE]
