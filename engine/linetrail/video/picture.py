"""Still pictures, however they were saved, as upright 8-bit BGR."""

from __future__ import annotations

import io
import os
from typing import IO, Any

import av
import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from linetrail.errors import InputError, LimitError
from linetrail.options import Limits
from linetrail.sources.files import open_file
from linetrail.video.colour import Normaliser

Picture = str | os.PathLike[str] | bytes | NDArray[Any] | Image.Image | av.VideoFrame

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "JPEG2000", "PPM")
SUBFILE_TYPE, IS_THUMBNAIL = 254, 1  # a TIFF tag, and its bit
LIGHT_INK = 190  # on a transparent picture, ink this bright would vanish against white

pi_heif.register_heif_opener()


def load_picture(picture: Picture, limits: Limits | None = None) -> NDArray[Any]:
    """Load a path, a file's bytes, a Pillow image, a PyAV frame, or a grey, RGB or RGBA array."""
    max_pixels = (limits or Limits()).picture_pixels
    if isinstance(picture, np.ndarray):
        return _from_array(picture, max_pixels)
    if isinstance(picture, Image.Image):
        return _to_bgr(picture, max_pixels)
    if isinstance(picture, av.VideoFrame):
        check_size(picture.width, picture.height, max_pixels)
        return Normaliser()(picture).to_ndarray(format="bgr24").copy()
    with io.BytesIO(picture) if isinstance(picture, bytes) else open_file(picture) as file:
        return _decode(file if file.seekable() else io.BytesIO(file.read()), max_pixels)


def _decode(file: IO[bytes], max_pixels: int) -> NDArray[Any]:
    if not file.read(1):
        raise InputError("it is empty")
    try:
        return _to_bgr(_only_page(Image.open(file, formats=FORMATS)), max_pixels)
    except UnidentifiedImageError:
        raise InputError("it is not a picture in a format that linetrail reads") from None
    except Image.DecompressionBombError:
        raise _too_large("the picture", max_pixels) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"the picture is damaged: {error}".strip()) from None


def _only_page(image: Image.Image) -> Image.Image:
    """Taking just the first page of a scan would lose the others unnoticed."""
    if isinstance(image, TiffImageFile) and image.is_animated:
        image.seek(1)
        if not image.tag_v2.get(SUBFILE_TYPE, 0) & IS_THUMBNAIL:
            raise InputError("it has several pages; save each as a picture of its own")
        image.seek(0)
    return image


def _from_array(array: NDArray[Any], max_pixels: int) -> NDArray[Any]:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if not is_picture or not array.size or array.dtype.kind not in "buif":
        raise InputError(f"an array of shape {array.shape} is not a grey, RGB or RGBA picture")
    check_size(array.shape[1], array.shape[0], max_pixels)
    if array.shape[2:] == (3,):  # every frame of a caller's video comes this way
        if array.strides[2] < 0:  # a view of BGR, which is slow to read backwards
            return _to_8_bits(array[..., ::-1]).copy()
        return cv2.cvtColor(_to_8_bits(array), cv2.COLOR_RGB2BGR)
    return _to_bgr(Image.fromarray(_to_8_bits(array)), max_pixels)


def _to_bgr(image: Image.Image, max_pixels: int) -> NDArray[Any]:
    check_size(image.width, image.height, max_pixels)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these instead of scaling them
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = _on_a_background(image.convert("RGBA"))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def _to_8_bits(array: NDArray[Any]) -> NDArray[Any]:
    """Scale by the depth in use: 0 to 1, or 8 to 32 bits. Cameras put 12 bits in 16."""
    if array.dtype == np.uint8:
        return array
    values = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
    brightest = float(values.max())
    white = 1 if brightest <= 1 else 2 ** max(int(brightest).bit_length(), 8) - 1
    return np.asarray(np.clip(values * (255 / white) + 0.5, 0, 255).astype(np.uint8))


def _on_a_background(image: Image.Image) -> Image.Image:
    visible = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    is_light = visible.count[0] > 0 and visible.mean[0] > LIGHT_INK
    is_mostly_clear = visible.count[0] < image.width * image.height / 2
    colour = "black" if is_light and is_mostly_clear else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image)


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise _too_large(f"a picture of {width}x{height}", max_pixels)


def _too_large(what: str, max_pixels: int) -> LimitError:
    return LimitError(f"{what} is past the limit of {max_pixels:,} pixels; scale it down")
