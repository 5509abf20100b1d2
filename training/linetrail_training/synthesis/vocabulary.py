"""Word lists, each a weight for every entry: one for a language, and some of names and code."""

from __future__ import annotations

import gzip
import re
import sysconfig
import unicodedata
from functools import cache
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import numpy as np

from linetrail_training.synthesis.alphabet import alphabet
from linetrail_training.synthesis.chance import between, pick
from linetrail_training.synthesis.languages import LANGUAGES, Language

Weights = dict[str, float]

NAMES, SOURCE_CODE = "names", "source code"
MOST_WORDS = 60_000
FLATTENING = 0.7  # a power of the frequencies, so that rare words are met too
RARE_SHARE = 0.15  # of a square script's words, which are one of its characters at random
CHARACTER_SETS = {"zh": "gb2312", "zh-Hant": "big5", "ja": "euc_jp", "ko": "euc_kr"}
NAME_LOCALES = {"en_US": 900, "en_GB": 200, "en_IN": 200, "de_DE": 100, "fr_FR": 100, "es_ES": 100}
NAME_KINDS = (
    *("name", "company", "job", "catch_phrase", "street_address", "city", "phone_number"),
    *("license_plate", "pricetag", "email", "url", "user_name", "file_path"),
)


@cache
def word_list(name: str) -> Weights:
    if name == NAMES:
        return names()
    if name == SOURCE_CODE:
        return source_code()
    language = next(language for language in LANGUAGES if language.code == name)
    return real_words(language) if language.readable else made_up_words(language)


def real_words(language: Language) -> Weights:
    symbols = set(alphabet())
    unwanted = re.compile(r"\d" if language.latin else r"[\da-z]")
    weights = {}
    for folded, frequency in islice(frequencies(language.code).items(), MOST_WORDS):
        word = re.sub("σ$", "ς", unicodedata.normalize("NFC", folded))
        if word and symbols.issuperset(word) and not unwanted.search(word):
            weights[word] = float(f"{frequency**FLATTENING:.3g}")
    if language.square:
        codec = CHARACTER_SETS[language.code]
        block = re.compile("[가-힣]" if language.code == "ko" else "[一-鿿]")
        characters = [c for c in block.findall(alphabet()) if c.encode(codec, "ignore")]
        extra = RARE_SHARE * sum(weights.values()) / len(characters)
        weights |= {character: weights.get(character, 0) + extra for character in characters}
    return weights


def frequencies(code: str) -> Weights:
    import wordfreq

    if code == "th":  # wordfreq has no Thai, and importing pythainlp would write to the home folder
        path = package_file("pythainlp", "corpus/tnc_freq.txt")
        rows = (row.split("\t") for row in path.read_text("utf-8").splitlines()[:30_000])
        return {word: float(count) for word, count in rows}
    if code == "zh-Hant":
        table = traditional_forms()
        return {word.translate(table): share for word, share in frequencies("zh").items()}
    return dict(wordfreq.get_frequency_dict(code, "large" if code == "en" else "small"))


def package_file(package: str, name: str) -> Path:
    return Path(str(distribution(package).locate_file(f"{package}/{name}")))


def traditional_forms() -> dict[int, str]:
    """wordfreq's table for simplifying, turned round."""
    import msgpack  # type: ignore[import-untyped]

    path = package_file("wordfreq", "data/_chinese_mapping.msgpack.gz")
    table = msgpack.loads(gzip.decompress(path.read_bytes()), strict_map_key=False)
    known = set(alphabet())
    pairs = sorted(table.items(), reverse=True)
    return {ord(simple): chr(old) for old, simple in pairs if chr(old) in known - {simple}}


def made_up_words(language: Language) -> Weights:
    """Random syllables. A reader need only learn that it cannot read them."""
    first, rng = ord(language.probe), np.random.default_rng(0)
    block = [chr(code) for code in range(first, first + 57)]
    letters = [c for c in block[:37] if unicodedata.category(c).startswith("L")]
    signs = [c for c in block if unicodedata.category(c).startswith("M") and first > 0x900]
    endings = signs * 3 + [""] * (2 * len(signs) + 1)
    words = (
        "".join(pick(letters, rng) + pick(endings, rng) for _ in range(between(2, 5, rng)))
        for _ in range(2000)
    )
    return dict.fromkeys(words, 1)


def names() -> Weights:
    """People, firms, addresses, prices and the like."""
    from faker import Faker

    found: list[str] = []
    for locale, count in NAME_LOCALES.items():
        faker = Faker(locale)
        faker.seed_instance(0)
        found += (getattr(faker, kind)() for kind in NAME_KINDS for _ in range(count))
    return dict.fromkeys(filter(set(alphabet()).issuperset, found), 1)


def source_code() -> Weights:
    """Lines of Python's own library, for their brackets, underscores and operators."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:60]
    rows = (row for file in files for row in file.read_text("utf-8").splitlines())
    lines = (" ".join(row.split()) for row in rows if row.isascii())
    return {line: 1 for line in lines if len(line) > 3 and not re.search(r"(.)\1{3}", line)}
