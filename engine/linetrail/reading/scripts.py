"""Which script a text is in, and the letters that Latin, Cyrillic and Greek draw alike.

No picture can tell such letters apart. So a reader gives their Latin form, and each word is then
written in the script of its other letters, or of its line, or of the language.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from functools import cache

LATIN = "Latin"
TWINS = {
    "Cyrillic": dict(zip("ABEIJKMHOPCTXaeijopcyx", "АВЕІЈКМНОРСТХаеіјорсух", strict=True)),
    "Greek": dict(zip("ABEZHIKMNOPTYXo", "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", strict=True)),
}
LATIN_FORMS = {twin: latin for twins in TWINS.values() for latin, twin in twins.items()}
HAS_A_TWIN = set(LATIN_FORMS.values())
# By the first word of a letter's Unicode name, where that is not the script's usual name.
SCRIPT_NAMES = {"Bengali": "Bangla", "Hangul": "Korean"}


@cache
def script_of_letter(letter: str) -> str:
    name = unicodedata.name(letter, LATIN).split()[0].title()
    return SCRIPT_NAMES.get(name, name)


def main_script(text: str) -> str | None:
    """The script that most of the letters are in."""
    scripts = Counter(script_of_letter(letter) for letter in text if letter.isalpha())
    return scripts.most_common(1)[0][0] if scripts else None


def with_twins_settled(text: str, usual_script: str = LATIN) -> str:
    if usual_script not in TWINS and text.isascii():
        return text
    script = _told_by(text) or usual_script
    return "".join(
        word.translate(str.maketrans(TWINS.get(_told_by(word) or script, {})))
        for word in re.split(r"(\W+)", text)
    )


def _told_by(text: str) -> str | None:
    """The script of the letters that have no twin."""
    return main_script("".join(letter for letter in text if letter not in HAS_A_TWIN))
