"""Settles characters that look alike from their neighbours and the recogniser's other choices."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from linetrail.reading.characters import Character

POSSIBLE = 0.01  # odds from which neighbours on both sides may overrule the best choice
PLAUSIBLE = 0.05  # and those on one side
LIKELY = 0.2
CERTAIN = 0.0

# What is rewritten where, given the odds. Each pattern matches one character.
RULES = [
    (re.compile(pattern), symbol, odds)
    for pattern, symbol, odds in (
        (r"(?<=\d)[Oo](?=[.,:-]?\d)|(?<=\d[.,:-])O(?=\d)", "0", POSSIBLE),
        (r"(?<=\d)[Il|](?=[.,:-]?\d)", "1", POSSIBLE),
        (r"(?<=\d\d)O\b|\bO(?=\d\d)", "0", PLAUSIBLE),
        (r"I(?=\d)", "1", LIKELY),
        (r"(?<=[A-Z])0(?=[A-Z])", "O", POSSIBLE),
        (r"(?<=[A-Z]{2})0\b|\b0(?=[A-Z]{2,}\b)", "O", PLAUSIBLE),
        (r"(?<=[A-Z])l(?=l*[A-Z])|\bl(?=[A-Z]{2})", "I", POSSIBLE),
        (r"(?<=[A-Z]{2})l(?![a-z])", "I", POSSIBLE),
        (r"(?<![\w'’/])(?<!\d )l(?![\w'’])|(?<=\b[A-Z])l\b(?!['’])", "I", POSSIBLE),
        # In the middle of a sentence, and before no surname, a capital and a bar is an acronym.
        (r"(?<=[a-z,] [A-Z])l\b(?!['’-]| [A-Z])", "I", CERTAIN),
        # These letters differ from their capitals only in size, and most lines begin with one.
        *((rf"^{small}(?=[a-z])", small.upper(), LIKELY / 2) for small in "cosuvwxz"),
        (r"(?<=[a-z])I(?![A-Z])", "l", POSSIBLE),
        (r"(?<=[A-Z])I(?=[a-z]{2})", "l", PLAUSIBLE),
    )
]
HAN = re.compile("[\u4e00-\u9fff]")
KANA = re.compile("[\u3040-\u30ff]")


def respelt(characters: Sequence[Character]) -> list[Character]:
    result = list(characters)
    text = "".join(c.symbol[0] + " " * c.is_spaced for c in characters)
    indices = [i for i, c in enumerate(characters) for _ in range(1 + c.is_spaced)]

    def rewrite(at: int, symbol: str, odds: float) -> str:
        if result[indices[at]].odds(symbol) < odds:
            return text
        result[indices[at]] = result[indices[at]].written_as(symbol)
        return text[:at] + symbol + text[at + 1 :]

    for pattern, symbol, odds in RULES:
        for match in pattern.finditer(text):
            text = rewrite(match.start(), symbol, odds)
    for twin in _chinese(text, characters, indices):
        text = rewrite(*twin)
    return result


def _chinese(
    text: str, characters: Sequence[Character], indices: list[int]
) -> Iterator[tuple[int, str, float]]:
    """One traditional or rare character among simplified ones is likely its simplified twin."""
    han = [] if KANA.search(text) else list(HAN.finditer(text))
    odd = [match.start() for match in han if not _is_simplified(match[0])]
    if len(odd) == 1 and len(han) > 3:
        choices = (symbol for symbol, _ in characters[indices[odd[0]]].choices)
        if twin := next((s for s in choices if HAN.match(s) and _is_simplified(s)), None):
            yield odd[0], twin, LIKELY


@lru_cache(maxsize=8192)
def _is_simplified(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))
