"""Frames that the caller has decoded, in place of a container."""

from __future__ import annotations

from itertools import count

import av

from linetrail.options import Limits
from linetrail.video.colour import Normaliser
from linetrail.video.frame import Frame
from linetrail.video.picture import Picture, check_size, load_picture


class GivenFrames:
    """Numbers one video's pictures. PyAV's frames stay in YUV until a part of them is needed."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._normalise = Normaliser()
        self._numbers = count()

    def add(self, picture: Picture, time: float, duration: float) -> Frame:
        if not isinstance(picture, av.VideoFrame):
            image = load_picture(picture, self._limits)
            return Frame.from_bgr(image, next(self._numbers), time, duration)
        size = picture.width, picture.height
        check_size(*size, self._limits.picture_pixels)
        return Frame(next(self._numbers), time, duration, *size, self._normalise(picture))
