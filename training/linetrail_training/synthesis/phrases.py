"""What drawn text says: sentences, numbers, codes and names."""

from __future__ import annotations

import string
import unicodedata

from numpy.random import Generator

from linetrail_training.synthesis.chance import Lottery, between, log_uniform, pick
from linetrail_training.synthesis.languages import ENGLISH, Language
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.vocabulary import NAMES, SOURCE_CODE

FORM_MARKS = {
    "#": string.digits,
    "5": "012345",
    "A": string.ascii_uppercase,
    "a": string.ascii_lowercase,
    "$": "$$€£¥₹",
}
TOKENS = (*["#", "A"] * 6, *["##"] * 4, "a", "AA", "A#", "#A", "###", "#)", "#.", "$##")
ORDINALS = ("1st", "2nd", "3rd", "#th", "1#th", "1ST", "2ND", "3RD", "#TH")
PLATES = (
    *("AA## AAA", "AA ## AA ####", "AA##AA####", "##-AAA-#", "AA-###-AA", "#AAA###", "AAA ####"),
    *("##A-###.##", "A AA ####", "AA A ###", "#-AAA-###", "A#A #A#", "#### AAA", "AA-##-AA"),
    *("AAA-####", "AA ###AA", "AAAA ###### #", "AA ##", "AA ####"),
)
TIMES = ("#:5#", "1#:5#", "5#:5#", "0#:5#:5#", "1#:5#:5#", "#:5# PM", "1#:5# AM", "#:5#am", "5#.#")
DATES = ("20##-0#-1#", "2#/0#/20##", "1#.1#.19##", "0#-2#-20##", "20##/1#/0#", "19##", "20##")
SCORES = ("#-#", "# - #", "##-##", "#:#", "##/#", "#,#", "###/#", "#½", "§ ##", "##¢")
READINGS = ("##:5#", "##:5#:5#", "#.##", "###", "##.#", "####", "##", "#", "###.##", "-#.#", "-##")
UNITS = ("%", " kg", "kg", " km/h", " km", "m", "°C", "°", " V", "g", " ml", "k", "M", "x", " m²")
SIGNS = ("", "", "", "", "-", "-", "-", "+", "$", "$", "€", "£", "¥", "₹", "#", "±")
# Words in which only the neighbours tell an I from an l, or an O from a zero.
LOOKALIKES = (
    *("I", "I", "I", "I'm", "I'll", "I've", "I'd", "It", "It's", "If", "In", "Is", "a", "AI"),
    *("II", "III", "ill", "all", "All", "will", "Illinois", "Italy", "ID", "OK", "Oh", "10", "100"),
)
BRACKETS = ("()", "()", '""', '""', "[]", "''", "«»", '„"')
SQUARE_BRACKETS = ("「」", "《》", "【】", "『』", '""', "()")
JOINERS = ("...", " -", " -", " &", " /", " •", " |")
OPENINGS = ("- ", "- ", "-", "♪ ", "♫ ", "• ", "...", "1. ", '"', "> ")
ENDINGS = (".", ".", ".", ",", "?", "!", "...", ":")
ODD_SYMBOLS = string.ascii_letters + string.digits * 2 + string.punctuation + "©®°±·«»×÷•→←♪™    "


def filled(form: str, rng: Generator) -> str:
    """The form with each of its marks replaced, as FORM_MARKS lists them."""
    return "".join(pick(FORM_MARKS.get(mark, mark), rng) for mark in form)


def token(rng: Generator) -> str:
    """One to three characters, as on a door, a shirt, a road sign or a price tag."""
    return filled(pick(TOKENS, rng), rng)


def number(rng: Generator) -> str:
    kind = rng.random()
    if kind < 0.35:
        return filled(pick(pick((TIMES, TIMES, DATES, SCORES, ORDINALS), rng), rng), rng)
    if kind < 0.6:
        return str(int(log_uniform(1, pick((100, 100, 1e6), rng), rng)) - 1)
    grouping, decimals = pick(("", ","), rng), between(0, 3, rng)
    amount = f"{log_uniform(0.1, pick((100, 1e5), rng), rng):{grouping}.{decimals}f}"
    if rng.random() < 0.1:
        amount = amount.translate(str.maketrans(".,", ",."))
    return pick(SIGNS, rng) + amount + (pick(UNITS, rng) if rng.random() < 0.4 else "")


def serial(rng: Generator) -> str:
    """Groups of letters and of digits, as on a part, a wagon or a ticket."""
    kinds = pick(("#", "#A", "#A"), rng)
    groups = (
        "".join(pick(kinds, rng) * between(1, 4, rng) for _ in range(between(1, 2, rng)))
        for _ in range(between(1, 3, rng))
    )
    return filled(pick(("", " ", " ", "-", "-", "/", ".", "_"), rng).join(groups), rng)


def handle(stock: Stock, rng: Generator) -> str:
    """A user's name, a tag, a site or a file."""
    case = pick((str.title, str.lower, str.lower, str.upper), rng)
    words = [case(stock.word("en", rng)) for _ in range(between(1, 3, rng))]
    name = pick(("", "", "_", "_", ".", "-"), rng).join(words)
    ending = pick(("", "", "", ".com", ".org", ".txt", "_", filled("_##", rng)), rng)
    return pick(("@", "#", "www.", "", "", "_"), rng) + name + ending


DATA_KINDS = Lottery(
    {"numbers": 36, "serial": 16, "symbols": 4, "handle": 9, "code": 12, "name": 23}
)


def data(stock: Stock, length: int, rng: Generator) -> str:
    """Latin text that is not prose."""
    match DATA_KINDS(rng):
        case "numbers":
            return " ".join(number(rng) for _ in range(1 + length // 9))
        case "serial":
            return serial(rng)
        case "symbols":
            return "".join(pick(ODD_SYMBOLS, rng) for _ in range(length))
        case "handle":
            return handle(stock, rng)
        case "code":
            return part_of(stock.word(SOURCE_CODE, rng), length + 4, rng)
    name = part_of(stock.word(NAMES, rng), length + 8, rng)
    return name.upper() if rng.random() < 0.35 else name


def part_of(text: str, length: int, rng: Generator) -> str:
    start = between(0, max(len(text) - length, 0), rng)
    start = text.rfind(" ", 0, start + 1) + 1
    return text[start : start + length].strip()


def word(stock: Stock, language: Language, rng: Generator) -> str:
    """A word as it stands in a sentence, or a number or a Latin name in its place."""
    kind = rng.random()
    if kind < 0.04:
        if language.digits and rng.random() < 0.5:
            return "".join(pick(language.digits, rng) for _ in range(between(1, 4, rng)))
        return number(rng)
    if kind < 0.08 and language is ENGLISH:
        return pick(LOOKALIKES, rng)
    if kind < 0.08 and not language.latin and language.readable:
        return pick((str.upper, str.title, str.lower), rng)(stock.word("en", rng))
    if kind < 0.05 and language.code in ("es", "pt", "it"):
        return filled(pick(("#º", "#ª", "nº #"), rng), rng)
    text = stock.word(language.code, rng)
    if language is ENGLISH and (text == "i" or text.startswith("i'")):
        return text.capitalize()
    if rng.random() < 0.08:
        text = text.capitalize() if rng.random() < 0.75 else capitals(text)
    if language.code in ("fr", "it") and text[0] in "aeéiouAEÉIO" and rng.random() < 0.35:
        return pick(("l'", "l'", "L'", "d'", "qu'", "n'", "s'", "j'", "c'"), rng) + text
    return text


def capitals(text: str) -> str:
    """Greek drops its accents in capitals."""
    return unicodedata.normalize("NFC", text.upper()).translate(str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ"))


def sentence(stock: Stock, language: Language, length: int, rng: Generator) -> str:
    """Words and their punctuation, up to the first word that reaches `length` characters."""
    text = ""
    while len(text) < length:
        part, mark = word(stock, language, rng), rng.random()
        if rng.random() < 0.025 and not language.shaped:
            part = part.join(pick(BRACKETS if language.spaced else SQUARE_BRACKETS, rng))
        if mark < 0.1:
            part += pick(language.marks, rng)
        elif mark < 0.125 and language.spaced:
            part += pick(JOINERS, rng)
        gap = " " if language.spaced or rng.random() < 0.07 else ""
        text += part + ("-" if mark > 0.985 and language.spaced else gap)
    text = text.strip(" -")
    if not language.square:
        sentence_case = text[:1].upper() + text[1:]
        cases = text, text, sentence_case, sentence_case, string.capwords(text), capitals(text)
        text = capitals(text) if language is ENGLISH and rng.random() < 0.2 else pick(cases, rng)
    if rng.random() < 0.04:
        text = pick(OPENINGS, rng) + text
    elif language.code == "es" and rng.random() < 0.15:
        text = pick("¿¡", rng) + text
    if rng.random() < 0.15 and text[-1:].isalnum():
        text += pick(ENDINGS if language.latin else language.marks, rng)
    return text


def phrase(stock: Stock, language: Language, length: int, rng: Generator) -> str:
    """Whatever a line in this language may say, about as wide as `length` Latin letters."""
    if language is ENGLISH and rng.random() < 0.33:
        return data(stock, length, rng)
    return sentence(stock, language, (length + 1) // 2 if language.square else length, rng)
