"""The fonts and words that lettering is made from."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from numpy.random import Generator

from linetrail_training.synthesis.chance import Lottery, pick
from linetrail_training.synthesis.fonts import Font, Kind, font_files, survey
from linetrail_training.synthesis.languages import ENGLISH, LANGUAGES, Language
from linetrail_training.synthesis.vocabulary import Weights, word_list

COMMON_WEIGHT = 6  # of a common font, beside 1 for any other
PICTOGRAMS = re.compile("[\u2196-\u2199\u2600-\u2604\u260e-\u262f\u2794-\u27be\uf000-\uf2ff]")


class Stock:
    """A language that no font can draw is left out."""

    def __init__(self, fonts: list[Font], words: Callable[[str], Weights] = word_list) -> None:
        self.fonts, self._word_list = fonts, words
        self._words: dict[str, Lottery[str]] = {}
        self._kinds = {kind: [font for font in fonts if font.kind is kind] for kind in Kind}
        lettered = self._kinds[Kind.LETTERS] + self._kinds[Kind.CAPITALS]
        self._fonts: dict[str, Lottery[Font]] = {}
        for language in LANGUAGES:
            able = [font for font in lettered if font.drawable.issuperset(language.probe)]
            if able:
                weights = {font: COMMON_WEIGHT if font.is_common else 1 for font in able}
                self._fonts[language.code] = Lottery(weights)
        if ENGLISH.code not in self._fonts:
            raise ValueError("no font has Latin letters: install some, such as Noto's or DejaVu")
        self.languages = [language for language in LANGUAGES if language.code in self._fonts]
        self.language = Lottery({language: language.share for language in self.languages})
        symbol_fonts = self._kinds[Kind.PICTOGRAMS] + [f for f in fonts if "DejaVu" in f.path.name]
        found = ((font, PICTOGRAMS.findall(font.characters)) for font in symbol_fonts)
        self._pictograms = [(font, symbols) for font, symbols in found if len(symbols) > 50]

    def font(self, language: Language, rng: Generator) -> Font:
        return self._fonts[language.code](rng)

    def display_font(self, kind: Kind, rng: Generator) -> Font:
        """A bitmap or segment font or, if there is none, an ordinary one."""
        return pick(self._kinds[kind], rng) if self._kinds[kind] else self.font(ENGLISH, rng)

    def word(self, list_name: str, rng: Generator) -> str:
        if list_name not in self._words:
            self._words[list_name] = Lottery(self._word_list(list_name))
        return self._words[list_name](rng)

    def pictograms(self, count: int, rng: Generator) -> tuple[str, Font]:
        """Symbols such as stand beside the text on a sign, and their font."""
        if not self._pictograms:
            raise ValueError("no font has pictograms: install DejaVu or Font Awesome")
        font, symbols = pick(self._pictograms, rng)
        return "".join(pick(symbols, rng) for _ in range(count)), font


@cache
def installed_stock(*font_folders: Path) -> Stock:
    return Stock(survey(font_files(font_folders)))
