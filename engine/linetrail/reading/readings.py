"""What a reader says about a strip, character by character."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from linetrail.events import Word
from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.scripts import LATIN, with_twins_settled

LEGIBLE = 0.7  # confidence
CLEAR = 0.95  # the probability of a character that is in no doubt
LONE_WIDTH = 0.5  # strip heights
TELLING, UNEVEN = 12, 0.26  # so many steps that differ by no more than this are of one pitch
NEAR = 0.6  # strip heights from a line's start to its first character, at the most
WIDTHS = 0.3, 0.8  # the least and the most that a line's characters are taken to be wide


class Reading:
    """`characters` are in the order shown, from the left, without spaces or marks.

    `hidden` has the positions at which the reader saw a cover, or a letter that it lacks.
    """

    __slots__ = ("characters", "confidence", "hidden", "is_upside_down", "shown")

    def __init__(self, characters: Iterable[Character] = (), is_upside_down: bool = False) -> None:
        everything = tuple(characters)
        self.characters = tuple(c for c in everything if c.symbol != HIDDEN)
        self.hidden = tuple(c.position for c in everything if c.symbol == HIDDEN)
        self.is_upside_down = is_upside_down
        self.shown = "".join([c.symbol + " " * c.is_spaced for c in self.characters]).rstrip()
        self.confidence = sum([c.probability for c in self.characters]) / max(len(self), 1)

    def __len__(self) -> int:
        return len(self.characters)

    def __repr__(self) -> str:
        return f"Reading({self.shown!r}, {self.confidence:.2f})"

    @property
    def is_legible(self) -> bool:
        return self.confidence >= LEGIBLE

    @property
    def is_foreign(self) -> bool:
        """Whether it is mostly of letters outside the alphabet. A cover gives a single mark."""
        return len(self.hidden) >= max(len(self) / 2, 2)

    @property
    def symbols_and_positions(self) -> tuple[list[str], list[float]]:
        return [c.symbol for c in self.characters], [c.position for c in self.characters]

    @property
    def weakest(self) -> float:
        """The probability of its most doubtful character."""
        return min((c.probability for c in self.characters), default=0.0)

    @property
    def is_clear(self) -> bool:
        """Whether every character and every space is beyond doubt."""
        spaces = (max(c.space, 1 - c.space) for c in self.characters[:-1])
        return self.weakest >= CLEAR and min(spaces, default=1) >= LEGIBLE

    @property
    def pitch(self) -> float:
        """The usual distance from one character to the next, in strip heights."""
        steps = [b.position - a.position for a, b in pairwise(self.characters)]
        return median(steps) if steps else LONE_WIDTH

    @property
    def width(self) -> float:
        """That of its usual character."""
        return min(max(self.pitch, WIDTHS[0]), WIDTHS[1])

    @property
    def is_monospaced(self) -> bool:
        steps = [b.position - a.position for a, b in pairwise(self.characters) if not a.is_spaced]
        return len(steps) >= TELLING and max(steps) - min(steps) <= UNEVEN

    def with_borders(self, positions: Sequence[float]) -> Reading:
        """Each space that ends near one of these positions is a border."""
        if not positions or not self.characters:
            return self
        marked = [
            a._replace(border=1.0) if any(abs(b.position - at) < NEAR for at in positions) else a
            for a, b in pairwise(self.characters)
        ]
        hidden = (Character(HIDDEN, 1.0, position) for position in self.hidden)
        return Reading([*marked, self.characters[-1], *hidden], self.is_upside_down)

    def text(self, usual_script: str = LATIN) -> str:
        """As it would be typed."""
        return as_typed(self.shown, usual_script)

    def words(self, usual_script: str = LATIN) -> tuple[Word, ...]:
        """From the left. Each reaches to the middle of the spaces beside it."""
        if not self.characters:
            return ()
        start = self.characters[0].position - self.width / 2
        length = self.characters[-1].position + self.width / 2 - start
        spaces = [
            round(((a.position + b.position) / 2 - start) / length, 3)
            for a, b in pairwise(self.characters)
            if a.is_spaced
        ]
        words = with_twins_settled(self.shown, usual_script).split(" ")
        spans = pairwise([0.0, *spaces, 1.0])
        return tuple(Word(_typed(word), *span) for word, span in zip(words, spans, strict=True))


def as_typed(shown: str, usual_script: str) -> str:
    return _typed(with_twins_settled(shown, usual_script))


def reordered(text: str) -> str:
    """From the order typed to the order shown, or back: laying a line out twice undoes it."""
    classes = [] if text.isascii() else [unicodedata.bidirectional(symbol) for symbol in text]
    leftward = classes.count("R") + classes.count("AL")
    if not leftward:
        return text
    from bidi import get_display  # most lines never need it

    return str(get_display(text, base_dir="R" if leftward >= classes.count("L") else "L"))


def _typed(shown: str) -> str:
    # Composition leaves out Thai's "am", which Tesseract gives in two parts.
    return unicodedata.normalize("NFC", reordered(shown)).replace("\u0e4d\u0e32", "\u0e33")
