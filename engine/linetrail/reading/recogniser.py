"""Chooses who gives a second opinion on the lines that the quick reader leaves in doubt."""

from __future__ import annotations

import logging
import threading
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2

from linetrail.errors import ModelError
from linetrail.geometry import Array
from linetrail.models import Models
from linetrail.reading.languages import (
    TELLING_LETTERS,
    UNREAD_SCRIPTS,
    Needs,
    needs_own_recogniser,
    writing_of,
)
from linetrail.reading.paddle import Paddle
from linetrail.reading.reader import Reader, reader_of
from linetrail.reading.readings import Reading
from linetrail.reading.scripts import LATIN, main_script
from linetrail.reading.steering import Find, steered
from linetrail.reading.tesseract import Tesseract

log = logging.getLogger("linetrail")

TESSERACT = "tesseract"
OURS = "linetrail"
SURE_LETTER = 0.8  # probability
CERTAIN = 0.995  # two looks that are so sure of every character need no second opinion
ROOMY, MOST_STRETCH = 0.4, 1.6  # strip heights for each character, and how far to go for them
WIDER = 1.2  # so that a second look is not the first one again


class Speller(Protocol):
    """What an OCR engine must do. Any number of threads may call it."""

    def read(self, strip: Array) -> Reading: ...

    def spells(self, text: str) -> bool: ...


class Opinion(NamedTuple):
    reading: Reading
    is_independent: bool  # of the quick reader


@dataclass(frozen=True)
class Recogniser:
    """Thread-safe. `script` is the language's. `second` alone reads one that our readers cannot."""

    quick: Reader
    second: Speller | None = None
    script: str = LATIN
    patterns: tuple[Find, ...] = ()  # what the user expects to be read

    def steer(self, reading: Reading) -> Reading:
        return steered(reading, self.patterns, self.script)

    @property
    def decides_alone(self) -> bool:
        return self.script in UNREAD_SCRIPTS

    def opinion(self, strip: Array, so_far: Reading) -> Opinion:
        """The quick reader looks again, if nobody else can be asked or need be."""
        second = self.second
        if second and self.decides_alone:
            return Opinion(second.read(strip), True)
        second = second if second and second.spells(_needed_letters(so_far)) else None
        # A network answers at fixed steps, so it drops letters that stand too close.
        stretch = min(max(ROOMY / max(so_far.pitch, 0.1), 1), MOST_STRETCH)
        if second and not _is_certain(so_far):
            return Opinion(_stretched(second, strip, stretch), True)
        again = _stretched(self.quick, strip, max(stretch, WIDER))
        if second and not (_is_certain(again) and again.shown == so_far.shown):
            return Opinion(_stretched(second, strip, stretch), True)
        return Opinion(again, False)


def _stretched(speller: Speller, strip: Array, stretch: float) -> Reading:
    reading = speller.read(cv2.resize(strip, None, fx=stretch, fy=1))
    characters = [c._replace(position=c.position / stretch) for c in reading.characters]
    return Reading(characters)


def _is_certain(reading: Reading) -> bool:
    return reading.is_clear and reading.weakest > CERTAIN


def _needed_letters(reading: Reading) -> str:
    """A recogniser that lacks a line's letters is sure of wrong ones."""
    sure = [c.symbol for c in reading.characters if c.probability > SURE_LETTER]
    letters = "".join(symbol for symbol in sure if symbol.isalpha())
    writing = "Vietnamese" if writing_of(reading.shown) == "Vietnamese" else main_script(letters)
    return letters + TELLING_LETTERS.get(writing or "", "")


class Recognisers:
    """Loads each engine once. `model` is as for `Engine`, and empty for the default."""

    def __init__(self, model: str, models: Models, threads: int) -> None:
        self._model, self._models, self._threads = model, models, threads
        self._spellers: dict[Needs | None, Speller | None] = {}
        self._loading = threading.Lock()

    def of(self, language: str | None) -> Recogniser:
        needs = Needs.of(language)
        has_own = self._model == TESSERACT or (language and needs_own_recogniser(language))
        own = needs if has_own else None
        if own not in self._spellers:  # one that is loading holds up no other stream
            with self._loading:
                if own not in self._spellers:
                    self._spellers[own] = self._loaded(language, needs)
        return Recogniser(reader_of(self._models.quick), self._spellers[own], needs.script)

    def _loaded(self, language: str | None, needs: Needs) -> Speller | None:
        if needs.script in UNREAD_SCRIPTS or self._model == TESSERACT:
            return _speller_for(language, self._model, self._threads)
        if needs.repository and not self._model:  # the usual one lacks this script's letters
            try:
                return Paddle(needs.repository, self._threads)
            except ModelError:
                log.warning("%s cannot be fetched, so ours reads alone", needs.repository)
                return None
        return _usual_speller(self._model, self._models, self._threads)


def _usual_speller(model: str, models: Models, threads: int) -> Speller | None:
    ours = Reader(models.careful) if models.careful else None
    if model == OURS or (ours and not model):
        return ours
    try:
        return Paddle(model, threads)
    except ModelError:
        if model:
            raise
    log.warning("PP-OCRv6 cannot be fetched, so linetrail's own reader has no second opinion")
    return None


def _speller_for(language: str | None, model: str, threads: int) -> Speller:
    """For a script that our readers cannot read, or where Tesseract was asked for."""
    needs, failure = Needs.of(language), None
    if model not in ("", OURS, TESSERACT):
        own = Paddle(model, threads)
        if own.spells(TELLING_LETTERS.get(needs.script, "\0")):
            return own
    if model != TESSERACT and needs.repository:
        try:
            return Paddle(needs.repository, threads)
        except ModelError as error:
            failure = error
    try:
        tesseract = Tesseract(needs.tesseract, is_latin=needs.script == LATIN)
    except ModelError as error:
        hint = f"{failure}. Or read it with Tesseract. " if failure else ""
        raise ModelError(f"{language or 'text'} cannot be read: {hint}{error}") from None
    if failure:
        log.warning("%s cannot be fetched, so Tesseract reads %s", needs.repository, language)
    return tesseract
