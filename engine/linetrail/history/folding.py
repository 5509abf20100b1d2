"""The forms in which texts are searched. Changing them needs a migration that folds them again.

This is looser than `wording.same_words`, since people type without accents and punctuation.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import regex

SHORTEST_INEXACT = 4  # characters: with fewer, one edit makes another word of anything
MARKS = " /.-"  # a space, other punctuation, a number's point, and a number's minus sign

UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー]")
_SPACED = rf"(?:(?!{UNSPACED.pattern})[\p{{L}}\p{{N}}])"
_BREAK = regex.compile(
    r"[^\p{L}\p{N}\p{M}]+"
    rf"|(?<={UNSPACED.pattern})(?={_SPACED})|(?<={_SPACED})(?={UNSPACED.pattern})"
)
_WORD = re.compile(f"[^{MARKS}]+")
_POINTS = {".", ",", ":", "٫"}
# The letters whose accent or ligature Unicode does not take apart.
_PLAIN = str.maketrans(
    {"đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ł": "l", "ø": "o", "æ": "ae", "œ": "oe"}
)


def fold(text: str) -> str:
    """The text without case or accents, and with one of `MARKS` between its words.

    `Temp: -36,8°C` becomes `temp -36.8/c`.
    """
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    unaccented = "".join(part for part in parts if not unicodedata.combining(part))
    plain = unicodedata.normalize("NFKC", unaccented).translate(_PLAIN)
    return _BREAK.sub(_mark, f" {plain} ").strip()


def words_of(folded: str) -> list[str]:
    return _WORD.findall(folded)


def closed_up(folded: str) -> str:
    """Only the letters and digits."""
    return "".join(words_of(folded))


def runs_of(words: Sequence[str], longest: int) -> Iterator[tuple[str, slice]]:
    """Each run of whole words that has at most `longest` characters, closed up, and its place."""
    for first in range(len(words)):
        run = ""
        for last in range(first, len(words)):
            run += words[last]
            if len(run) > longest:
                break
            yield run, slice(first, last + 1)


def _mark(found: regex.Match[str]) -> str:
    gap, text = found[0], found.string
    is_before_digit = text[found.end() : found.end() + 1].isdigit()
    if is_before_digit and gap in _POINTS and text[found.start() - 1].isdigit():
        return "."
    if is_before_digit and gap.endswith((" -", " −")):
        return " -"
    return " " if any(map(str.isspace, gap)) else "/"
