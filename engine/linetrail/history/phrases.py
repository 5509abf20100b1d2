"""The words and quoted phrases of a query, and the ways in which a folded text can hold one."""

from __future__ import annotations

import re

from rapidfuzz.distance import Levenshtein

from linetrail.history.folding import (
    MARKS,
    SHORTEST_INEXACT,
    UNSPACED,
    closed_up,
    fold,
    runs_of,
    words_of,
)

_QUOTES = '"“”„«»'
_QUOTED_OR_WORD = re.compile(rf"[{_QUOTES}][^{_QUOTES}]+[{_QUOTES}]|[^\s{_QUOTES}]+")
_NUMBER = re.compile(r"-?\d+(\.\d+)*\D*")  # with any unit
_MARKED_CHARACTER = re.compile(f"([{MARKS}]*)([^{MARKS}])")
_ANY_MARKS = f"[{MARKS}]*"


class Phrase:
    """Characters that must come together and in order.

    A *code* has digits, or is in a script without spaces. Its spaces may fall anywhere, as on a
    plate, so it can begin and end inside any word of a text.
    """

    def __init__(self, folded: str) -> None:
        self.letters = closed_up(folded)
        self.tolerance = int(len(self.letters) >= SHORTEST_INEXACT)
        self.is_code = bool(re.search(r"\d", folded) or UNSPACED.search(folded))
        loose = _spelling(folded, _ANY_MARKS)
        from_a_start = f"(?<![^ /-]){loose}"
        self._whole = re.compile(f"{from_a_start}(?![^ /])")
        self._part = re.compile(
            loose if self.is_code else f"{from_a_start}|{_spelling(folded, '/?')}"
        )
        self._near_part: re.Pattern[str] | None = None  # slow to compile, and seldom needed

    def is_all_of(self, text: str) -> bool:
        return closed_up(text) == self.letters and self.is_whole_in(text)

    def is_whole_in(self, text: str) -> bool:
        return bool(self._whole.search(text))

    def is_in(self, text: str) -> bool:
        """As whole words, or as part of them: `mail` is in `gmail`, but `newa` not in `one way`."""
        return bool(self._part.search(text))

    def is_nearly_in(self, text: str) -> bool:
        """Within its tolerance, and whatever has become of a number's point or sign."""
        if self.is_code and self.tolerance:
            self._near_part = self._near_part or re.compile(_within_one_edit(self.letters))
            return bool(self._near_part.search(closed_up(text)))
        runs = runs_of(words_of(text), len(self.letters) + self.tolerance)
        return any(Levenshtein.distance(run, self.letters) <= self.tolerance for run, _ in runs)


def phrases_of(query: str) -> list[Phrase]:
    """One for each word, or for each run of words in quotes. The longest come first."""
    folded = {fold(part) for part in _QUOTED_OR_WORD.findall(query)} - {""}
    return [Phrase(part) for part in sorted(folded, key=lambda part: (-len(part), part))]


def _spelling(folded: str, within_words: str) -> str:
    """A pattern in which only a number's point and sign must be as they were typed."""
    pattern = ""
    for word in folded.split():
        is_number = _NUMBER.fullmatch(word)
        pattern += _ANY_MARKS if pattern else ""
        for place, (mark, character) in enumerate(_MARKED_CHARACTER.findall(word)):
            if is_number and mark in (".", "-"):
                pattern += re.escape(mark)
            elif place:
                pattern += _ANY_MARKS if mark else within_words
            pattern += character
    return pattern


def _within_one_edit(letters: str) -> str:
    """A character at either end may as well be left out. Any other is wrong, lost or preceded."""
    inner = range(1, len(letters) - 1)
    edited = (f"{letters[:i]}(?:.?|.{letters[i]}){letters[i + 1 :]}" for i in inner)
    return "|".join([letters[1:], letters[:-1], *edited])
