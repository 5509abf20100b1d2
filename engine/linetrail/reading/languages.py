"""Which recogniser reads which language, and how far ours is believed in each."""

from __future__ import annotations

import re
from dataclasses import dataclass

from linetrail.reading.readings import Reading
from linetrail.reading.scripts import LATIN, main_script

# By ISO 15924 code: the script's name, and that of PaddlePaddle's model for it, if there is one.
SCRIPTS = {
    "Cyrl": ("Cyrillic", None),
    "Grek": ("Greek", None),
    "Kore": ("Korean", "korean"),
    "Hang": ("Korean", "korean"),
    "Hebr": ("Hebrew", None),
    "Arab": ("Arabic", "arabic"),
    "Thai": ("Thai", "th"),
    "Deva": ("Devanagari", "devanagari"),
    "Beng": ("Bangla", None),
    "Taml": ("Tamil", "ta"),
    "Telu": ("Telugu", "te"),
} | dict.fromkeys(("Latn", "Hans", "Hant", "Hani", "Jpan", "Hira", "Kana"), (LATIN, None))
OTHER = "other"
# Our readers lack the letters of these, or get too many of them wrong to be believed.
UNREAD_SCRIPTS = {"Arabic", "Thai", "Devanagari", "Bangla", "Tamil", "Telugu", OTHER}
# In these, our reader gets 98% of characters right only in lines that it is this sure of.
LEAST_CONFIDENCE = {"Chinese": 0.94, "Japanese": 0.97, "Korean": 0.93, "Vietnamese": 0.93}
KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
VIETNAMESE = re.compile("[ơƠưƯ\u1ea0-\u1ef9]")  # letters that other languages lack
# Letters without which a recogniser cannot spell a script.
TELLING_LETTERS = {
    "Cyrillic": "дж",
    "Greek": "άώς",
    "Korean": "한글",
    "Vietnamese": "ệữ",
    "Arabic": "عب",
    "Hebrew": "אש",
    "Thai": "กข",
    "Devanagari": "कि",
    "Bangla": "কি",
    "Tamil": "கி",
    "Telugu": "కి",
}
# Tesseract's names are ISO 639-2/T codes, but for these.
TESSERACT_NAMES = {
    "zh": "chi_sim",
    "zh-Hant": "chi_tra",
    "sr-Latn": "srp_latn",
    "az-Cyrl": "aze_cyrl",
    "uz-Cyrl": "uzb_cyrl",
    "nb": "nor",
}


@dataclass(frozen=True)
class Needs:
    """What it takes to read a language. The default is for no language in particular."""

    script: str = LATIN
    repository: str | None = None  # on the Hugging Face Hub
    tesseract: str = "eng"

    @classmethod
    def of(cls, code: str | None) -> Needs:
        """`code` comes from `standard_code`."""
        if code is None:
            return cls()
        import langcodes  # slow to import

        language = langcodes.Language.get(code)
        script, model = SCRIPTS.get(language.maximize().script or "", (OTHER, None))
        repository = model and f"PaddlePaddle/{model}_PP-OCRv5_mobile_rec_onnx"
        return cls(script, repository, TESSERACT_NAMES.get(code) or language.to_alpha3())


def needs_own_recogniser(code: str) -> bool:
    needs = Needs.of(code)
    return needs.script in UNREAD_SCRIPTS or needs.repository is not None


def writing_of(text: str) -> str | None:
    """Its main script, or the language where the letters tell that."""
    script = main_script(text)
    if script in ("Cjk", "Hiragana", "Katakana"):
        return "Japanese" if KANA.search(text) else "Chinese"
    return "Vietnamese" if script == LATIN and VIETNAMESE.search(text) else script


def stands_alone(reading: Reading) -> bool:
    """Whether our reader is sure enough of it, for its writing, to need nobody's support."""
    return reading.confidence >= LEAST_CONFIDENCE.get(writing_of(reading.shown) or "", 0)
