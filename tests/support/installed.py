"""Fonts and data that a bare machine lacks. A test that needs one is skipped, by its name."""

from pathlib import Path

import pytest
from PIL import ImageFont

from linetrail.errors import ModelError
from linetrail.reading.tesseract import Tesseract


def font_file(name):
    """The path of an installed font, such as `NotoSans-Regular` or `NotoSansCJK-Regular`."""
    try:
        return Path(ImageFont.truetype(name).path)
    except OSError:
        pytest.skip(f"the font {name} is not installed; see docs/contributing.md")


def needs_tesseract(*languages):
    """`languages` are Tesseract's own codes, such as `rus`."""
    for language in languages:
        try:
            Tesseract(language, is_latin=True)
        except ModelError:
            pytest.skip(f"Tesseract's {language} data is not installed; see docs/contributing.md")
