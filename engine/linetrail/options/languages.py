"""Language codes, as BCP 47 has them."""

from __future__ import annotations

from linetrail.errors import OptionError

MAX_CODE_LENGTH = 35

# For each script that our readers leave unread, the code that most of its users want.
USUAL_LANGUAGES = {
    "Arabic": "ar",
    "Thai": "th",
    "Devanagari": "hi",
    "Bangla": "bn",
    "Tamil": "ta",
    "Telugu": "te",
}


def standard_code(code: str) -> str:
    """`RU_ru` and `rus` give `ru`. Only a script that is not the language's own is kept."""
    import langcodes  # slow to import

    if len(code) > MAX_CODE_LENGTH or not langcodes.tag_is_valid(code):
        raise OptionError(f"{code[:MAX_CODE_LENGTH]!r} is no language code, such as ru or zh-Hant")
    language = langcodes.Language.get(code).prefer_macrolanguage()
    if not language.language or not language.language.isalpha():
        raise OptionError(f"{code!r} names no language")
    script = language.maximize().script
    usual = langcodes.Language.make(language.language).maximize().script
    return language.language if script == usual else f"{language.language}-{script}"
