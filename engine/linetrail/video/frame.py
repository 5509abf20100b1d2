"""One frame of video, converted to upright pixels only when somebody asks for them."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from linetrail.geometry import Size
from linetrail.geometry.boxes import Box
from linetrail.geometry.pixels import resized
from linetrail.geometry.transforms import project, shift

# 8-bit formats with a plane for each channel.
PLANAR = {f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (411, 420, 422, 440, 444)}
FROM_BGR = {"yuv": cv2.COLOR_BGR2YUV, "luma": cv2.COLOR_BGR2GRAY}
# Windows are converted in a few sizes, as each new size needs a scaler of its own.
TILE = 128, 32
WINDOW_OVERHEAD = 120_000  # the pixels that could be converted while a window is set up


def thumbnail_size(size: Size) -> Size:
    """Small enough to compare in a tenth of a millisecond, large enough to show a digit change."""
    step = 1
    while max(size) >= 400 * step + 200 * (step - 1):
        step *= 2
    return max(size[0] // step, 1), max(size[1] // step, 1)


@dataclass(frozen=True)
class Orientation:
    """How stored pixels become upright: transpose first, then flip."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def apply(self, image: NDArray[Any]) -> NDArray[Any]:
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_x:
            image = cv2.flip(image, 1)
        return cv2.flip(image, 0) if self.flip_y else image

    def stored_box(self, box: Box, size: Size) -> Box:
        """Where a box of an upright picture of this size lies before `apply`."""
        left, top, right, bottom = box
        if self.flip_x:
            left, right = size[0] - right, size[0] - left
        if self.flip_y:
            top, bottom = size[1] - bottom, size[1] - top
        return (top, left, bottom, right) if self.transpose else (left, top, right, bottom)


@dataclass(frozen=True, eq=False)
class Frame:
    """A frame as a player shows it: `width` and `height` are after rotation and pixel aspect.

    `duration` is the container's word or a guess; the next frame's `time` is what counts. The
    arrays from its methods are cached and shared, so never write to them.
    """

    index: int
    time: float
    duration: float
    width: int
    height: int
    pixels: av.VideoFrame | NDArray[Any] = field(repr=False)  # a decoder's frame, or BGR
    orientation: Orientation = Orientation()
    wall_time: float | None = None  # when a live frame arrived, in Unix seconds
    _cache: dict[tuple[str, Size], NDArray[Any]] = field(
        default_factory=dict, init=False, repr=False
    )
    _cropped: list[int] = field(default_factory=list, init=False, repr=False)  # windows' costs

    @classmethod
    def from_bgr(cls, image: NDArray[Any], index: int, time: float, duration: float) -> Frame:
        """Wrap an upright (height, width, 3) uint8 array, without copying it."""
        return cls(index, time, duration, image.shape[1], image.shape[0], image)

    @property
    def size(self) -> Size:
        return self.width, self.height

    def bgr(self, size: Size | None = None) -> NDArray[Any]:
        """(height, width, 3) uint8."""
        return self._converted("bgr24", size or self.size)

    def crop(self, box: Box) -> NDArray[Any]:
        """The same as `bgr()[top:bottom, left:right]`, for a box inside the frame.

        Only that window is converted, until the windows have cost as much as the whole frame.
        """
        left, top, right, bottom = box
        pixels = self.pixels
        self._cropped.append((right - left) * (bottom - top) + WINDOW_OVERHEAD)
        if (
            isinstance(pixels, np.ndarray)
            or pixels.format.name not in PLANAR
            or self._stored(self.size) != (pixels.width, pixels.height)
            or (pixels.width | pixels.height) & 1  # swscale then stretches the colour planes
            or ("bgr24", self.size) in self._cache
            or left >= right
            or top >= bottom
            or sum(self._cropped) > self.width * self.height
        ):
            return self.bgr()[top:bottom, left:right]
        left, top, right, bottom = self.orientation.stored_box(box, self.size)
        x, y = max(min(left, pixels.width - TILE[0]), 0) // 4 * 4, top // 4 * 4
        width = min(-((x - right) // TILE[0]) * TILE[0], pixels.width - x)
        height = min(-((y - bottom) // TILE[1]) * TILE[1], pixels.height - y)
        part = _part(pixels, (x, y, x + width, y + height))
        image = _scale(part, "bgr24", (part.width, part.height))
        return self.orientation.apply(image[top - y : bottom - y, left - x : right - x])

    def luma(self) -> NDArray[Any]:
        """(height, width) uint8 brightness, on no fixed scale. Mostly the decoder's own memory."""
        return self._converted("luma", self.size)

    def planes(self) -> list[NDArray[Any]]:
        """Y, U and V as they are stored, on no fixed scale: mostly the decoder's own memory."""
        pixels = self.pixels
        if isinstance(pixels, np.ndarray):
            return list(cv2.split(cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV)))
        if pixels.format.name not in PLANAR:
            scaler = _scaler(threading.get_ident(), (pixels.width, pixels.height), "yuv", (0, 0))
            pixels = scaler.reformat(pixels, format="yuv420p", threads=1)
        return [plane_array(pixels, index) for index in range(3)]

    def to_stored(self, size: Size) -> NDArray[Any]:
        """The 3x3 matrix from display pixels to those of a stored plane of this size."""
        turn, matrix = self.orientation, np.diag([1 / self.width, 1 / self.height, 1])
        for axis in np.flatnonzero([turn.flip_x, turn.flip_y]):
            matrix[axis] = matrix[2] - matrix[axis]
        return np.asarray(np.diag([*size, 1]) @ (matrix[[1, 0, 2]] if turn.transpose else matrix))

    def thumbnail(self, size: Size) -> NDArray[Any]:
        """(height, width, 3) uint8: brightness and two colour differences, on no fixed scale.

        This is for comparing frames, and costs a small part of what `bgr` does.
        """
        return self._converted("yuv", size)

    def window(self, points: NDArray[Any]) -> tuple[Frame, NDArray[Any]]:
        """A copy of the stored pixels around (n, 2) points, and the matrix from display to it."""
        pixels = self.pixels
        if isinstance(pixels, np.ndarray) or pixels.format.name not in PLANAR:
            left, top, right, bottom = _grown(points, self.size)
            image = self.bgr()[top:bottom, left:right].copy()
            return Frame.from_bgr(image, self.index, self.time, self.duration), shift(-left, -top)
        size = pixels.width, pixels.height
        matrix = self.to_stored(size)
        left, top, right, bottom = _grown(project(points, matrix), size)
        part = _part(pixels, (left, top, right, bottom))
        frame = Frame(self.index, self.time, self.duration, part.width, part.height, part)
        return frame, shift(-left, -top) @ matrix

    def _converted(self, layout: str, size: Size) -> NDArray[Any]:
        if (layout, size) not in self._cache:
            image = _scale(self.pixels, layout, self._stored(size))
            self._cache[layout, size] = self.orientation.apply(image)
        return self._cache[layout, size]

    def _stored(self, size: Size) -> Size:
        return (size[1], size[0]) if self.orientation.transpose else size


def _part(pixels: av.VideoFrame, box: Box) -> av.VideoFrame:
    """A copy of a box of a planar picture. The box begins where a sample of each plane does."""
    left, top, right, bottom = box
    part = av.VideoFrame(right - left, bottom - top, pixels.format.name)
    part.colorspace, part.color_range = pixels.colorspace, pixels.color_range
    for index in range(3):
        whole, plane = plane_array(pixels, index), plane_array(part, index)
        x = left // round(pixels.width / whole.shape[1])
        y = top // round(pixels.height / whole.shape[0])
        plane[:] = whole[y : y + plane.shape[0], x : x + plane.shape[1]]
    return part


def _grown(points: NDArray[Any], size: Size) -> list[int]:
    """A box around points that is never empty, and begins where a sample of each plane does."""
    first = (points.min(0) - 2).clip(0, np.subtract(size, 1)) // 4 * 4
    last = np.minimum(np.maximum(points.max(0) + 2, first) // 4 * 4 + 4, size)
    return [*map(int, first), *map(int, last)]


def _scale(pixels: av.VideoFrame | NDArray[Any], layout: str, size: Size) -> NDArray[Any]:
    if isinstance(pixels, np.ndarray):
        image = resized(pixels, size)
        return image if layout == "bgr24" else cv2.cvtColor(image, FROM_BGR[layout])
    if layout != "bgr24" and pixels.format.name not in PLANAR:
        return cv2.cvtColor(_scale(pixels, "bgr24", size), FROM_BGR[layout])
    if layout == "luma":
        return resized(plane_array(pixels, 0), size)
    if layout == "yuv":
        return cv2.merge([resized(plane_array(pixels, index), size) for index in range(3)])
    scaler = _scaler(threading.get_ident(), (pixels.width, pixels.height), layout, size)
    interpolation = "AREA" if size[0] < pixels.width else "BILINEAR"
    scaled = scaler.reformat(pixels, *size, layout, interpolation=interpolation, threads=1)
    return np.ascontiguousarray(scaled.to_ndarray())


def plane_array(pixels: av.VideoFrame, index: int, dtype: Any = np.uint8) -> NDArray[Any]:
    """A plane's own memory, without its padding."""
    plane = pixels.planes[index]
    return np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)[:, : plane.width]


@lru_cache(maxsize=256)
def _scaler(thread: int, source: Size, layout: str, size: Size) -> VideoReformatter:
    """Setting a scaler up costs more than running it, and threads cannot share one."""
    return VideoReformatter()
