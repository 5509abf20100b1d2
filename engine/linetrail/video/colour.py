"""Makes a decoder's picture an ordinary one: opaque, of standard range, in colours that convert."""

from __future__ import annotations

from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from linetrail.video.frame import plane_array

# Code points of ITU-T H.273.
BT_709, UNSPECIFIED, BT_601, YCGCO, BT_2020, ICTCP = 1, 2, 6, 8, 9, 14  # matrices
CONVERTIBLE = {0, BT_709, UNSPECIFIED, 4, 5, BT_601, 7, BT_2020}
PQ = 16  # a transfer function
LIMITED_RANGE, FULL_RANGE = 1, 2

GREY = 128  # shows both black and white lettering
FAINT = 40  # grey levels: lettering this near to the backdrop is lost in it
REFERENCE_WHITE, PEAK = 203.0, 10_000.0  # nits: of graphics (ITU-R BT.2408), and of PQ
KNEE = 0.5  # of reference white: brighter light is compressed
CHROMA_GAIN = 2.0  # how much steeper the mapped curve is than PQ's, in the middle tones

RGB_OF_YCGCO = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]])
LMS_OF_ICTCP = np.array([[1, 0.0086, 0.1110], [1, -0.0086, -0.1110], [1, 0.5600, -0.3206]])
RGB_OF_LMS = np.linalg.inv(np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096)
RGB_709_OF_2020 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


class Normaliser:
    """One for each video. Usual pictures pass through untouched, as PQ does with `keeps_hdr`."""

    def __init__(self, keeps_hdr: bool = False) -> None:
        self._maps_tones = not keeps_hdr
        self._scaler = VideoReformatter()
        self._backdrop = GREY
        self._uses_alpha = False
        self._layout = ""
        self._has_alpha = self._is_rgb = False

    def __call__(self, picture: av.VideoFrame) -> av.VideoFrame:
        layout = picture.format
        if layout.name != self._layout:
            self._layout = layout.name
            self._is_rgb = layout.is_rgb or layout.has_palette
            self._has_alpha = layout.has_palette or any(c.is_alpha for c in layout.components)
        matrix = picture.colorspace
        if matrix not in CONVERTIBLE:  # swscale refuses these, even to change only the size
            picture.colorspace = UNSPECIFIED if matrix < BT_2020 else BT_2020
        if self._has_alpha:
            picture = self._opaque(picture)
        elif (picture.color_trc == PQ and self._maps_tones) or (
            matrix == ICTCP and not self._is_rgb
        ):
            picture = self._standard_range(picture, matrix)
        elif matrix == YCGCO and not self._is_rgb:
            picture = self._from_ycgco(picture)
        elif picture.planes[0].line_size < 0:  # stored from the bottom up, as in AMV
            other = "yuv444p" if layout.name != "yuv444p" else "yuv422p"
            picture = self._scaler.reformat(picture, format=other, threads=1)
        return picture

    def _opaque(self, picture: av.VideoFrame) -> av.VideoFrame:
        bgra = self._scaler.reformat(picture, format="bgra", threads=1).to_ndarray()
        alpha = cv2.extractChannel(bgra, 3)
        least, most, *_ = cv2.minMaxLoc(alpha)
        # Screen recorders write 32-bit pixels and leave the fourth byte at 0.
        self._uses_alpha |= most > 0
        image = cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR)
        if self._uses_alpha and least < 255:
            self._choose_backdrop(image[::2, ::2, 1], alpha[::2, ::2])
            cover = cv2.merge([alpha] * 3)
            behind = cv2.convertScaleAbs(255 - cover, alpha=self._backdrop / 255)
            image = cv2.add(cv2.multiply(image, cover, scale=1 / 255), behind)
        return av.VideoFrame.from_ndarray(np.asarray(image, np.uint8), "bgr24")

    def _choose_backdrop(self, brightness: NDArray[Any], alpha: NDArray[Any]) -> None:
        """It changes only when it must, as a change looks like a cut."""
        ink = brightness[alpha > 127].astype(np.int16)
        if 0 < ink.size < alpha.size / 2 and np.mean(np.abs(ink - self._backdrop) < FAINT) > 0.5:
            self._backdrop = 255 if ink.mean() < GREY else 0

    def _from_ycgco(self, picture: av.VideoFrame) -> av.VideoFrame:
        planes = self._scaler.reformat(picture, format="yuv444p", threads=1).to_ndarray()
        mix = _ycbcr_of_rgb(0.299, 0.114) @ RGB_OF_YCGCO
        if picture.color_range != FULL_RANGE:
            steps = np.array([219, 224, 224])
            mix = mix * steps[:, None] / steps
        mixed = _mixed(cv2.merge(list(planes)), mix, np.array([0, 128, 128]))
        plain = av.VideoFrame.from_ndarray(np.array(cv2.split(mixed), np.uint8), "yuv444p")
        plain.colorspace, plain.color_range = BT_601, picture.color_range
        return plain

    def _standard_range(self, picture: av.VideoFrame, matrix: int) -> av.VideoFrame:
        """Brightness goes through the tone curve. Colour is mapped as if it lay near grey, which
        keeps hues at a small part of the cost of mapping each pixel's light."""
        deep = self._scaler.reformat(
            picture,
            format="yuv420p10le",
            dst_colorspace=Colorspace.BT2020 if self._is_rgb else None,
            dst_color_range=LIMITED_RANGE,
            src_color_range=picture.color_range,
            threads=1,
        )
        luma, *chroma = (plane_array(deep, index, np.uint16) for index in range(3))
        is_pq = picture.color_trc == PQ
        if matrix == ICTCP:
            to_rgb = RGB_OF_LMS @ LMS_OF_ICTCP
        else:
            to_rgb = np.linalg.inv(_ycbcr_of_rgb(0.2627, 0.0593))
        mix = (_ycbcr_of_rgb(0.2126, 0.0722) @ RGB_709_OF_2020 @ to_rgb)[1:, 1:]
        gain = CHROMA_GAIN if is_pq else 1
        colours = _mixed(cv2.merge(chroma), mix * gain, np.array([512, 512]))
        plain = av.VideoFrame(picture.width, picture.height, "yuv420p")
        plain.colorspace, plain.color_range = BT_709, LIMITED_RANGE
        np.take(_tone_curve(is_pq), luma, out=plane_array(plain, 0), mode="clip")
        for index, values in enumerate(cv2.split(cv2.convertScaleAbs(colours, alpha=1 / 4)), 1):
            plane_array(plain, index)[:] = values
        return plain


def _mixed(image: NDArray[Any], mix: NDArray[Any], zero: NDArray[Any]) -> NDArray[Any]:
    return cv2.transform(image, np.column_stack([mix, zero - mix @ zero]))


def _ycbcr_of_rgb(red: float, blue: float) -> NDArray[Any]:
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])


@cache
def _tone_curve(is_pq: bool) -> NDArray[Any]:
    """From 10-bit to 8-bit brightness, both of limited range."""
    signal = np.clip((np.arange(1024) - 64) / 876, 0, 1)
    if is_pq:
        root = signal ** (1 / 78.84375)  # the constants are those of SMPTE ST 2084
        nits = PEAK * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.27739
        light = nits / REFERENCE_WHITE
        excess = np.maximum(light - KNEE, 0) / (1 - KNEE)
        light = np.minimum(light, KNEE) + (1 - KNEE) * excess / (1 + excess)
        signal = light ** (1 / 2.4)
    return np.asarray(np.round(16 + 219 * signal).astype(np.uint8))
