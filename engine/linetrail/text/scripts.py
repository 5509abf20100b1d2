"""What differs between scripts: direction, spaces, and ruby."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

import regex

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u30ff\uff00-\uffef]")
_HAN = regex.compile(r"\p{Han}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Bopomofo}ー]")


def is_right_to_left(text: str) -> bool:
    classes = [unicodedata.bidirectional(c) for c in text]
    return classes.count("R") + classes.count("AL") > classes.count("L")


def is_unspaced(character: str) -> bool:
    """Whether its script is written without spaces between words."""
    return bool(_UNSPACED.match(character))


def unwrapped(rows: Iterable[str]) -> str:
    """Rows as one line, with a space at each wrap that stands for one."""
    text = ""
    for row in rows:
        is_hyphenated = text.endswith("-") and text[-2:-1].isalnum()
        is_closed_up = not text or is_hyphenated or (is_unspaced(text[-1]) and is_unspaced(row[0]))
        text += row if is_closed_up else f" {row}"
    return text


def could_be_ruby(text: str, base: str) -> bool:
    """Whether it is written in the signs that spell out the characters of `base`."""
    return bool(_HAN.search(base)) and 2 * len(_KANA.findall(text)) >= sum(map(str.isalnum, text))
