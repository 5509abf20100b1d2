"""Tesseract as a recogniser, for the scripts that PaddleOCR has no model for."""

from __future__ import annotations

import glob
import os
import sys
import threading
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from linetrail.errors import ModelError
from linetrail.geometry import Array
from linetrail.geometry.pixels import at_height
from linetrail.reading.characters import Character
from linetrail.reading.ink import as_print
from linetrail.reading.readings import Reading, reordered
from linetrail.reading.scripts import LATIN_FORMS

if TYPE_CHECKING:
    from tesserocr import PyTessBaseAPI

NOT_INSTALLED = "Tesseract is not installed: pip install 'linetrail[tesseract]'"
DATA_FOLDERS = (
    f"{glob.escape(sys.prefix)}/share/tessdata",
    "/usr/share/tesseract-ocr/*/tessdata",
    "/usr/share/tesseract/tessdata",
    "/usr/share/tessdata",
    "/usr/local/share/tessdata",
    "/opt/homebrew/share/tessdata",
)
HEIGHT = 48  # pixels
DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200e\u200f"))
BORDER = 5  # pixels of paper around the ink; in a wider one it imagines dots and dashes
TRUSTED = 85  # the mean confidence of its words, out of 100, from which a reading is not doubted
GOOD_ENOUGH = 0.9  # from this confidence on, nothing else is tried


class Tesseract:
    """Thread-safe. `language` is one of Tesseract's own codes, such as `heb`."""

    def __init__(self, language: str, is_latin: bool) -> None:
        folder = _data_folder(language)
        self._engines = [_engine(folder, language)]
        # Latin names turn up in every script. Asked first, English would claim other words too.
        if not is_latin and (folder / "eng.traineddata").is_file():
            self._engines.append(_engine(folder, f"{language}+eng"))
        self._lock = threading.Lock()

    def spells(self, text: str) -> bool:
        return True

    def read(self, strip: Array) -> Reading:
        best = Reading()
        for page, engine in product(as_print(at_height(strip, HEIGHT)), self._engines):
            with self._lock:
                best = max(best, _read(engine, page), key=lambda reading: reading.confidence)
            if best.confidence >= GOOD_ENOUGH:
                break
        return best


def _engine(folder: Path, languages: str) -> PyTessBaseAPI:
    try:
        from tesserocr import OEM, PSM, PyTessBaseAPI
    except ImportError:
        raise ModelError(NOT_INSTALLED) from None
    try:
        engine = PyTessBaseAPI(str(folder), languages, PSM.RAW_LINE, oem=OEM.LSTM_ONLY)
    except RuntimeError:
        raise ModelError(f"Tesseract cannot load {languages} from {folder}") from None
    engine.SetVariable("invert_threshold", "0")  # pages are never white on black
    engine.SetVariable("debug_file", os.devnull)
    return engine


def _read(engine: PyTessBaseAPI, page: Array) -> Reading:
    """Tesseract's places for characters are rough, so they are spread evenly over the ink."""
    left, top, wide, high = cv2.boundingRect((page < 200).astype(np.uint8))
    padded = np.pad(page[top : top + high, left : left + wide], BORDER, constant_values=255)
    height, width = padded.shape
    engine.SetImageBytes(padded.tobytes(), width, height, 1, width)
    shown = reordered(" ".join(engine.GetUTF8Text().translate(DIRECTION_MARKS).split()))
    probability = min(engine.MeanTextConf() / TRUSTED, 1)
    return Reading(
        Character(
            LATIN_FORMS.get(symbol, symbol),
            probability,
            position=(left + wide * (i + 0.5) / len(shown)) / len(page),
            space=float(shown[i + 1 : i + 2] == " "),
        )
        for i, symbol in enumerate(shown)
        if symbol != " "
    )


def _data_folder(language: str) -> Path:
    named = os.environ.get("TESSDATA_PREFIX")
    for pattern in [glob.escape(named)] if named else DATA_FOLDERS:
        for path in sorted(glob.glob(f"{pattern}/{language}.traineddata"), reverse=True):
            return Path(path).parent
    package = f"tesseract-ocr-{language.replace('_', '-')}"
    raise ModelError(
        f"Tesseract has no {language}.traineddata: install it (on Debian, {package}), "
        "or name its folder in TESSDATA_PREFIX"
    )
