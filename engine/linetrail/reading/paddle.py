"""A level strip in, its text out: a PaddleOCR recognition network with CTC decoding."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from linetrail.errors import ModelError
from linetrail.geometry import Array
from linetrail.models.network import Network
from linetrail.reading.characters import CHOICES, Character
from linetrail.reading.direction import in_logical_order
from linetrail.reading.ink import as_print
from linetrail.reading.model_files import find_model
from linetrail.reading.readings import STRIP_HEIGHT, Reading
from linetrail.reading.spacing import with_measured_spaces
from linetrail.reading.stems import with_measured_capitals

WIDTH_STEP = 16  # the network answers once for every 8 columns
MAX_WIDTH = 4000  # longer strips are squeezed, which bounds the time and memory of one reading
CHARACTER_REACH = 4  # steps each way: a character accounts for the ink this near to it
EXPLAINED = 0.85  # the share of a strip's ink that a full reading accounts for
CROWDED = 17  # pixels a character: with fewer, thin letters and spaces must share an answer
ROOMY = 20
TWO_DOTS = re.compile(r"(?<!\.)\.\.(?!\.)")  # the network is sure of these where there are three
NO_FLUKE = 8  # characters, however unsure
CLEAR = 0.95  # the probability of a character that is in no doubt
SPACE_ODDS = 7.3  # the network is this slow to call a gap a space
WORTH_KEEPING = 0.002  # the probability from which a symbol is among a character's choices


class Paddle:
    """Thread-safe. `model` is as for `find_model`."""

    def __init__(self, model: str | None = None, threads: int = 1) -> None:
        files = find_model(model)
        try:
            self._network = Network(files.network, threads)
            classes = self._probabilities(np.zeros((STRIP_HEIGHT, 64, 3), np.uint8), 64).shape[1]
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"{files.network} is not a text recognition model") from error
        listed = self._network.metadata.get("character", "")
        characters = files.characters or listed.removesuffix("\n").split("\n")
        self._symbols = ["", *characters, " "]
        self._spaces = [i for i, symbol in enumerate(self._symbols) if symbol.isspace()]
        if len(self._symbols) != classes:
            raise ModelError(
                f"{files.network} needs a list of its {classes - 2} characters, in "
                f"{files.network.stem}.yml beside it or in its `character` metadata"
            )

    def spells(self, letters: str) -> bool:
        return set(letters) <= set(self._symbols)

    def read(self, strip: Array) -> Reading:
        reading = self._read(strip, strip.shape[1])
        pitch = strip.shape[1] / (len(reading.text) + 1)
        is_text = reading.is_legible or len(reading.characters) >= NO_FLUKE
        is_crowded = is_text and pitch < CROWDED and not all(map(_is_clear, reading.characters))
        if is_crowded or TWO_DOTS.search(reading.text):
            stretched = self._read(strip, round(strip.shape[1] * ROOMY / min(pitch, CROWDED)))
            has_more = stretched.is_sure and len(stretched.characters) > len(reading.characters)
            if has_more or stretched.confidence > reading.confidence - 0.01:
                reading = stretched
        if reading.is_sure and any(map(_has_doubtful_space, reading.characters)):
            return self._with_spaces_of_print(reading, strip)
        return reading

    def _with_spaces_of_print(self, reading: Reading, strip: Array) -> Reading:
        """The outlines of small letters close the gaps between words."""
        for page in as_print(strip)[:1]:
            other = self._read(cv2.cvtColor(page, cv2.COLOR_GRAY2BGR), strip.shape[1])
            if other.text.replace(" ", "") == reading.text.replace(" ", "") and other.is_sure:
                return replace(other, confidence=reading.confidence)
        return reading

    def _read(self, strip: Array, width: int) -> Reading:
        probabilities = self._probabilities(strip, width)
        best = probabilities.argmax(axis=1)
        best[np.isin(best, self._spaces)] = 0  # spaces are judged by their own probability
        edges = np.flatnonzero(np.diff(best, prepend=-1, append=-1)).tolist()
        runs = [(start, end) for start, end in pairwise(edges) if best[start]]
        if not runs:
            return Reading()
        gaps = probabilities[:, self._spaces].sum(axis=1)
        gaps = SPACE_ODDS * gaps / (1 + (SPACE_ODDS - 1) * gaps)
        spaces = np.maximum.reduceat(gaps, [start for start, _ in runs]).tolist()
        characters = []
        for (start, end), space in zip(runs, spaces, strict=True):
            peak = start + probabilities[start:end, best[start]].argmax()
            position = (start + end) / 2 / len(best)
            characters.append(Character(self._choices(probabilities[peak]), position, space))
        characters = with_measured_spaces(characters, strip.shape[1])
        explained = min(_explained_share(strip, best > 0) / EXPLAINED, 1)
        return Reading.of(in_logical_order(with_measured_capitals(characters, strip)), explained**2)

    def _choices(self, step: Array) -> tuple[tuple[str, float], ...]:
        symbols = step[1:-1]
        likely = np.flatnonzero(symbols >= min(WORTH_KEEPING, symbols.max()))
        likely = likely[np.argsort(-symbols[likely])[:CHOICES]]
        return tuple((self._symbols[i + 1], float(symbols[i])) for i in likely.tolist())

    def _probabilities(self, strip: Array, width: int) -> Array:
        """(steps, classes)"""
        width = min(math.ceil(width / WIDTH_STEP) * WIDTH_STEP, MAX_WIDTH)
        pixels = cv2.resize(strip, (width, STRIP_HEIGHT)).transpose(2, 0, 1)[None]
        batch = pixels.astype(np.float32, order="C") / 127.5 - 1
        return np.asarray(self._network(batch)[0])


def _is_clear(character: Character) -> bool:
    return character.probability >= CLEAR and not _has_doubtful_space(character)


def _has_doubtful_space(character: Character) -> bool:
    return abs(character.space - 0.5) < 0.3


def _explained_share(strip: Array, has_character: Array) -> float:
    """The network skips the letters of scripts that it does not know, and is sure of the rest."""
    middle = cv2.cvtColor(strip[STRIP_HEIGHT // 4 : -STRIP_HEIGHT // 4], cv2.COLOR_BGR2GRAY)
    edges = np.square(cv2.Sobel(middle, cv2.CV_32F, 1, 0))
    ink = cv2.resize(edges, (len(has_character), 1), interpolation=cv2.INTER_AREA)[0]
    near = np.ones((1, 2 * CHARACTER_REACH + 1), np.uint8)
    is_explained = cv2.dilate(has_character[None].astype(np.uint8), near)[0]
    return float((ink @ is_explained + 1e-6) / (ink.sum() + 1e-6))
