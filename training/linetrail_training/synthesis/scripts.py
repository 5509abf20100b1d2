"""Strings in many writing systems, and the installed fonts that can draw them."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from numpy.random import Generator

ENGLISH_LETTERS = (
    "eeeeeeeettttttaaaaaaoooooiiiiinnnnnssssshhhhrrrrddddllllccuuummwwffggyyppbbvkjxqz"
)
DIGITS = "0123456789"
CAPITALS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # a lone I is any upright bar
# These families claim Latin but hold pictures, or repeat Latin glyphs for hundreds of scripts.
NOT_LETTERS = ("D050000L", "Symbol", "Math", "DSEGWeather", "Hairline", "Thin")


def span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def pick(letters: str, count: int, rng: Generator) -> str:
    return "".join(letters[index] for index in rng.integers(len(letters), size=count))


def alphabetic(letters: str) -> Callable[[Generator], str]:
    return lambda rng: pick(letters, int(rng.integers(2, 9)), rng)


def syllabic(consonants: str, signs: str, joiner: str) -> Callable[[Generator], str]:
    def word(rng: Generator) -> str:
        tails = [pick(signs, 1, rng), "", joiner + pick(consonants, 1, rng)]
        count = int(rng.integers(2, 6))
        picks = rng.choice(3, count, p=[0.6, 0.3, 0.1])
        return "".join(pick(consonants, 1, rng) + tails[tail] for tail in picks)

    return word


def number(rng: Generator) -> str:
    form = str(rng.choice(["#", "##", "###", "##:##", "##:##:##", "####-##-##", "$#.##", "##%"]))
    return "".join(pick(DIGITS, 1, rng) if mark == "#" else mark for mark in form)


def latin(rng: Generator) -> str:
    if rng.random() < 0.15:
        return number(rng)
    return alphabetic(ENGLISH_LETTERS)(rng) + pick(",.!?:", int(rng.random() < 0.1), rng)


def common_hanzi() -> str:
    """The first level of GB 2312: the characters of everyday Chinese."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF))
    return b"".join(codes).decode("gb2312")


@dataclass(frozen=True)
class Script:
    language: str  # as fontconfig names it
    share: float
    word: Callable[[Generator], str]
    square: bool = False  # characters fill a square, so they stand alone and stack in columns


SCRIPTS = (
    Script("en", 0.47, latin),
    Script("zh-cn", 0.18, alphabetic(common_hanzi()), square=True),
    Script("ja", 0.03, alphabetic(span(0x3042, 0x3093) + span(0x30A2, 0x30F3)), square=True),
    Script("ko", 0.03, alphabetic(span(0xAC00, 0xD7A3)), square=True),
    Script("hi", 0.11, syllabic(span(0x915, 0x928) + "पबभमयरलवशसह", "ािीुूेैों", "्")),
    Script("bn", 0.08, syllabic(span(0x995, 0x9A8) + "পবভমযরলশসহ", "ািীুূেো", "্")),
    Script("ru", 0.05, alphabetic(span(0x430, 0x44F))),
    Script("ar", 0.04, alphabetic(span(0x627, 0x63A) + span(0x641, 0x64A))),
    Script("th", 0.01, syllabic(span(0xE01, 0xE23), "ัาิีุู", "")),
)


PICTOGRAMS = {
    "DejaVu Sans:style=Book": span(0x2190, 0x2199) + span(0x2600, 0x262F) + span(0x2794, 0x27BE),
    "FontAwesome": span(0xF000, 0xF030) + span(0xF03D, 0xF07E) + span(0xF170, 0xF1D0),
}


@cache
def font_families(pattern: str) -> list[list[str]]:
    """Font files that fontconfig matches, grouped so that a large family crowds out no other."""
    command = ["fc-list", pattern, "--format", "%{family[0]}\t%{file}\n"]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    families: dict[str, list[str]] = {}
    for family, file in sorted(row.split("\t") for row in set(rows)):
        drawable = Path(file).suffix in (".ttf", ".otf", ".ttc")
        if drawable and not any(name in file for name in NOT_LETTERS):
            families.setdefault(" ".join(family.split()[:2]), []).append(file)
    return list(families.values())


def choose_script(rng: Generator) -> Script:
    return SCRIPTS[rng.choice(len(SCRIPTS), p=[script.share for script in SCRIPTS])]


def choose_font(script: Script, rng: Generator) -> str:
    families = font_families(f":lang={script.language}")
    if not families:
        raise ValueError(f"no font covers '{script.language}': install Noto's core and CJK fonts")
    family = families[rng.integers(len(families))]
    return family[rng.integers(len(family))]


def pictograms(count: int, rng: Generator) -> tuple[str, str]:
    """A font file and symbols in it, such as stand beside the text on a sign."""
    installed = [(font_families(family), symbols) for family, symbols in PICTOGRAMS.items()]
    choices = [(families[0][0], symbols) for families, symbols in installed if families]
    if not choices:
        raise ValueError(f"no font has pictograms: install {' or '.join(PICTOGRAMS)}")
    file, symbols = choices[rng.integers(len(choices))]
    return file, pick(symbols, count, rng)


def token(rng: Generator) -> str:
    """One to three characters, as on a door, a shirt, a road sign or a price tag."""
    forms = ["#"] * 6 + ["A"] * 6 + ["##"] * 4 + ["a", "AA", "A#", "#A", "###", "#)", "#.", "$##"]
    return filled(rng.choice(forms), rng)


def filled(form: str, rng: Generator) -> str:
    """The form with a digit for each #, a letter for each A or a, and a sign for each $."""
    alphabets = {"#": DIGITS, "A": CAPITALS, "a": "abdefghkmnpqrstuwyz", "$": "$£#"}
    return "".join(pick(alphabets.get(mark, mark), 1, rng) for mark in form)


def phrase(script: Script, words: int, rng: Generator) -> str:
    """Words of one script. No words means a lone character."""
    if words == 0:
        return script.word(rng)[0] if script.square else pick(DIGITS + CAPITALS, 1, rng)
    text = ("" if script.square else " ").join(script.word(rng) for _ in range(words))
    return (text, text.upper(), text.upper(), text.title(), text.capitalize())[rng.integers(5)]
