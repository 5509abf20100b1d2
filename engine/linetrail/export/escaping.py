"""Text from a video, or a file's name, must stay text wherever it is written."""

import html
import re

# Control codes, line separators, direction overrides, and the bytes of an undecodable file name.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# SRT cannot escape anything, so what players would take for markup becomes its full-width twin.
_SRT_MARKUP = re.compile(r"<(?=[^<]*>)|<(?=[a-zA-Z/])|(?<=--)>|&(?=#?\w+;)")
_OVERRIDE_CODES = re.compile(r"[{}]|\\(?=[Nnh])")
_MARKDOWN = re.compile(
    r"[\\`*_\[\]<>&|~$#@{}]"  # inline markup, HTML, and the common extensions
    r"|^[-+=:]"  # lists and rules
    r"|:(?=//|[a-z_]+:)|(?<=www)\.",  # what would become a link or an emoji
    re.IGNORECASE,
)


def printable(text: str) -> str:
    """Spell out what a terminal would act on. The spelling is also valid in a JSON string."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def spreadsheet_cell(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def srt_text(text: str) -> str:
    return _SRT_MARKUP.sub(_full_width, ass_text(text))


def vtt_text(text: str) -> str:
    return html.escape(ass_text(text), quote=False)


def markdown_text(text: str) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", _UNPRINTABLE.sub(" ", text).strip())
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)  # a numbered list would renumber it


def ass_text(text: str) -> str:
    """Players of SRT and WebVTT act on these codes too."""
    return _OVERRIDE_CODES.sub(_full_width, _UNPRINTABLE.sub(" ", text))


def _full_width(match: re.Match[str]) -> str:
    return chr(ord(match[0]) + 0xFEE0)
