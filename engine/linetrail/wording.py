"""The one definition of "the same words". Two readings that are not the same are two texts.

These do not tell texts apart: spaces, letter case, width forms, letters that several scripts draw
alike, the strokes I, l and |, and commas, stops, quotes and brackets. Everything else does:
accents, digits, symbols, ? and !, and the sign, point or colon before a digit.
"""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import regex

_DASHES = dict.fromkeys("‐‒–—―−", "-")
# Cyrillic and Greek capitals, and their Latin twins. Each small letter follows its capital.
_CAPITALS = dict(zip("АВЕЅІЈКМНОРСТХУΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABESIJKMHOPCTXYABEZHIKMNOPTYX", strict=True))
_SMALL = {letter.lower(): twin.lower() for letter, twin in _CAPITALS.items()}
_TWINS = str.maketrans(_DASHES | _CAPITALS | _SMALL)
_SPACES = regex.compile(r"[\s\p{Cf}]+")
_PUNCTUATION = regex.compile(r"(?![-.,:/٫٬]\d|[%‰#&@*?!؟])\p{P}")
_STROKE_LETTERS = regex.compile(r"[IiLl|]")
_PLAIN_STROKES = "Il|"
_ONE_STROKE = str.maketrans("i|", "ll")


def same_words(a: str, b: str) -> bool:
    """True of "Exit 4" and "EXlT4". False of "-8.7" and "8.7", and of "fail" and "fall"."""
    if a == b:
        return True
    if wording_key(a) != wording_key(b):
        return False
    strokes = zip(*(_STROKE_LETTERS.findall(_plain(text)) for text in (a, b)), strict=False)
    return all(
        x.lower() == y.lower() or (x in _PLAIN_STROKES and y in _PLAIN_STROKES) for x, y in strokes
    )


@lru_cache(maxsize=4096)
def wording_key(text: str) -> str:
    """Equal for texts with the same words, so it can index them or measure their distance.

    An I is both an i and an l, so the key cannot tell those two apart. `same_words` can.
    """
    return _plain(text).casefold().translate(_ONE_STROKE)


def _plain(text: str) -> str:
    closed_up = _SPACES.sub("", unicodedata.normalize("NFKC", text))
    return _PUNCTUATION.sub("", closed_up.translate(_TWINS))
