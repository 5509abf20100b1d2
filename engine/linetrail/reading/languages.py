"""Which recogniser reads which language."""

from __future__ import annotations

from dataclasses import dataclass

from linetrail.reading.scripts import LATIN

# By ISO 15924 code: the script's name, and that of PaddlePaddle's model for it, if there is one.
SCRIPTS = {
    "Cyrl": ("Cyrillic", None),
    "Grek": ("Greek", None),
    "Kore": ("Korean", None),
    "Hang": ("Korean", None),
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
# Letters without which a recogniser cannot spell a script.
TELLING_LETTERS = {
    "Cyrillic": "дж",
    "Greek": "άώς",
    "Korean": "한글",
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
    return Needs.of(code).script in UNREAD_SCRIPTS
