"""The languages that are drawn, and how often."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    code: str  # as wordfreq names it
    share: float
    probe: str  # a font must have these characters to be used for it
    latin: bool = False
    square: bool = False  # characters fill a square, so they stand alone and stack in columns
    spaced: bool = True  # words have spaces between them
    shaped: bool = False  # letters join, stack or run leftwards, so a line is drawn whole
    readable: bool = True  # its script is in the readers' alphabet
    least_rows: int = 17  # px; in a lower strip, its letters can no longer be told apart
    marks: str = ",,,..:!?;"
    digits: str = ""  # its own, if it has any


def latin(code: str, share: float, probe: str = "éüçñłőş") -> Language:
    return Language(code, share, "azAZ09" + probe, latin=True, least_rows=14)


def square(code: str, share: float, probe: str) -> Language:
    return Language(code, share, probe, square=True, spaced=False, marks=",,,,、。。!?:・〜")


def unreadable(code: str, first_letter: int) -> Language:
    return Language(code, 0.12, chr(first_letter), shaped=True, readable=False)


ENGLISH = Language("en", 42, "azAZ09", latin=True, least_rows=11)
CHINESE = square("zh", 12, "这们说汉")
LANGUAGES = (
    ENGLISH,
    CHINESE,
    square("zh-Hant", 2.5, "這們說漢"),
    square("ja", 5, "あア気駅"),
    Language("ko", 4, "한글", square=True),
    latin("fr", 2.5, "éèçàêœ"),
    *(latin(code, 0.7, "éüçñã") for code in ("es", "de", "pt")),
    *(latin(code, 0.2) for code in ("it", "nl", "pl", "cs", "tr", "ro", "sv", "hu", "lt", "lv")),
    latin("id", 0.2, ""),
    Language("vi", 6, "azạếữơđ", latin=True, least_rows=19),
    Language("ru", 3, "джЯы", least_rows=14),
    Language("uk", 0.4, "джЯїє", least_rows=14),
    Language("bg", 0.2, "джЯъ", least_rows=14),
    Language("el", 3, "άωςΩ", least_rows=15),
    Language("he", 1.5, "אשם", shaped=True, least_rows=14),
    Language("ar", 3, "عبي", shaped=True, marks="،،،.:!؟؟؛", digits="٠١٢٣٤٥٦٧٨٩"),
    Language("fa", 0.4, "عپگی", shaped=True, marks="،،.:!؟"),
    Language("hi", 3, "किष्", shaped=True, marks=",,,।।:!?.", digits="०१२३४५६७८९"),
    Language("bn", 3.5, "কিষ্", shaped=True, marks=",,,।।:!?.", digits="০১২৩৪৫৬৭৮৯"),
    Language("th", 3.5, "กขำ่", spaced=False, shaped=True, least_rows=19, marks="    .!?"),
    unreadable("ta", 0xB95),
    unreadable("te", 0xC15),
    unreadable("kn", 0xC95),
    unreadable("ml", 0xD15),
    unreadable("gu", 0xA95),
    unreadable("pa", 0xA15),
    unreadable("or", 0xB15),
    unreadable("si", 0xD9A),
    unreadable("km", 0x1780),
    unreadable("lo", 0xE81),
    unreadable("my", 0x1000),
    unreadable("am", 0x1260),
    unreadable("ka", 0x10D0),
    unreadable("hy", 0x561),
)
