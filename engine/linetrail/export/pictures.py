"""Saves a picture in the format of its extension, with none of its source's tags."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from linetrail.errors import OptionError
from linetrail.export.files import replacing
from linetrail.geometry import Array

QUALITY = 95
WRITTEN = {"AVIF", "BMP", "GIF", "JPEG", "JPEG2000", "PDF", "PNG", "PPM", "TIFF", "WEBP"}


def picture_format(path: Path) -> str | None:
    name = Image.registered_extensions().get(path.suffix.lower())
    return name if name in WRITTEN else None


@contextmanager
def saving_picture(image: Array, path: Path, profile: bytes | None = None) -> Iterator[None]:
    """A grey or BGR picture, which gets its name only if the block ends well."""
    if not (format := picture_format(path)):
        raise OptionError(f"the extension of {path} names no picture format that can be written")
    quality = {"quality": QUALITY} if format in ("AVIF", "JPEG", "WEBP") else {}
    with replacing(path) as draft:
        pixels = image[..., ::-1] if image.ndim == 3 else image
        Image.fromarray(pixels).save(draft, format, icc_profile=profile, **quality)
        yield


def save_picture(image: Array, path: Path) -> None:
    with saving_picture(image, path):
        pass
