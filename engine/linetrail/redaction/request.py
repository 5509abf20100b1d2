"""What a redaction is asked to do, and what it reports."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from linetrail.errors import OptionError
from linetrail.options.patterns import compile_pattern

_LETTERS = r"\w\p{Latin}\p{Cyrillic}\p{Greek}"
_DOMAINS = "(?i:com|org|net|edu|gov|info|biz|app|dev)|[a-z]{2}|[A-Z]{2}"
# These are loose on purpose. A card's check digit is not tested, as a misreading would fail it.
NAMED_PATTERNS = {
    "email": rf"[{_LETTERS}.%+'-]+@[{_LETTERS}.-]+",
    "phone": r"\+?\(?\p{Nd}(?:[ ()./–-]{0,3}\p{Nd}){6,}",
    "card": r"\p{Nd}(?:[ -]{0,3}\p{Nd}){12,}",
    "url": rf"(?i:\w+://|www\.)\S+|[\w.-]*\w\w\.(?:{_DOMAINS})\b\S*",
}


class Style(StrEnum):
    FILL = "fill"  # an opaque black box
    ERASE = "erase"  # the strokes are painted over with their surroundings


@dataclass(frozen=True)
class Redaction:
    """`match`, `subtitles` and `track_ids` each add text to hide. With none, all text is hidden."""

    match: tuple[str, ...] = ()  # RE2 patterns, or the names of `NAMED_PATTERNS`
    subtitles: bool = False
    track_ids: frozenset[int] | None = None
    style: Style = Style.FILL

    def __post_init__(self) -> None:
        if self.style not in list(Style):
            raise OptionError(f"style must be one of {', '.join(Style)}")
        if "" in self.match:
            raise OptionError("a pattern to hide cannot be empty")
        for pattern in self.patterns:
            compile_pattern(pattern)

    @property
    def patterns(self) -> list[str]:
        return [NAMED_PATTERNS.get(pattern, pattern) for pattern in self.match]

    @property
    def hides_everything(self) -> bool:
        return not (self.match or self.subtitles or self.track_ids is not None)


@dataclass(frozen=True)
class Redacted:
    """What was hidden."""

    lines: int  # the tracks that were covered, wholly or in part
    unread: int  # those of them that could not be read
    frames: int  # the frames on which anything was covered
