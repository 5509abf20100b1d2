"""The right answers to the tracker's questions about a film. NaN where there is none."""

from __future__ import annotations

import math
from itertools import combinations

from rapidfuzz import fuzz

from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import on_rows
from linetrail.reading.cells import End
from linetrail.reading.readings import Reading
from linetrail.tracking.comparison import Pair
from linetrail.tracking.target import Target
from linetrail.wording import same_words, wording_key
from linetrail_training.tracking.films import Film, TrueLine

SHARED = 0.4  # of the smaller outline
DOMINANT = 0.9  # the share of the ink in a place that makes it one line's, and no blend
SCRAP = 0.5  # of a line's length: less, with under three characters, is not worth a track
NEARLY = 90  # percent alike: a long line with one wrong letter is still worth giving
LONG_PART = 20  # characters: so is this much of a line that never shows whole


class Truth:
    def __init__(self, film: Film) -> None:
        self._lines = film.lines

    def is_same(self, pair: Pair) -> float:
        known, frame = self._lines_of(pair.check.target), pair.step.end.index
        seen = self._lines_under(pair.look.ribbon, frame)
        if known == [] and seen == []:  # a pattern is itself for as long as it is followed
            return 1.0 if pair.common and pair.check.shows else math.nan
        if known and seen is None and not pair.is_rewritten:  # a blend that still reads as before
            return math.nan
        if not known or not seen:
            return math.nan if known == [] and pair.common else 0.0
        ours, theirs = ({line.identity for line in lines} for lines in (known, seen))
        if ours & theirs and ours <= {line.identity for line in self._lines[frame]}:
            return 1.0
        # A change may lie outside the picture, or outside both outlines.
        readings = pair.check.target.inscription.votes.reading, pair.look.cell.reading
        looks_the_same = same_words(*(reading.shown for reading in readings))
        are_twins = same_words(_text(known) or "?", _text(seen) or "!")
        return math.nan if (looks_the_same or are_twins) and pair.common else 0.0

    def is_text(self, target: Target) -> float:
        lines, view = self._lines_of(target), target.inscription.views[0].cell
        if not lines or _text(lines) is None:
            return float(bool(lines))
        is_part = view.ribbon.length < SCRAP * sum(line.ribbon.length for line in lines)
        return float(
            not is_part or len(view.reading) > 2 or self.is_right(target, view.reading) > 0
        )

    def is_right(self, target: Target, reading: Reading) -> float:
        """Whole words count, and so does all that shows of a long or resting line."""
        lines = self._lines_of(target)
        if not lines:
            return 0.0
        if (text := _text(lines)) is None:
            return math.nan
        said, words = _letters(reading.shown), text.split()
        is_cut = End.OPEN in target.inscription.views[0].cell.ends
        if is_cut and (len(said) >= LONG_PART or (len(said) > 2 and target.motion.is_resting)):
            return float(fuzz.partial_ratio(said, _letters(text)) > NEARLY)
        runs = ("".join(words[a:b]) for a, b in combinations(range(len(words) + 1), 2))
        return float(any(fuzz.ratio(said, _letters(run)) > NEARLY for run in runs))

    def _lines_of(self, target: Target) -> list[TrueLine] | None:
        view = target.inscription.views[0]
        return self._lines_under(view.cell.ribbon, view.frame)

    def _lines_under(self, ribbon: Ribbon, frame: int) -> list[TrueLine] | None:
        """In the order of reading. None for a blend."""
        lines = self._lines[frame]
        under = [
            (lines[j], common)
            for _, j, common in on_rows([ribbon], [line.ribbon for line in lines])
            if common > SHARED * min(ribbon.area, lines[j].ribbon.area)
        ]
        if any(not line.is_word for line, _ in under):  # what is drawn hides the photograph
            under = [(line, common) for line, common in under if not line.is_word]
        if sum(common for _, common in under) > 1.2 * ribbon.area or any(
            line.strength < 1 for line, _ in under
        ):
            inks = [line.strength * common for line, common in under]
            if max(inks) < DOMINANT * sum(inks):
                return None
            under = [under[inks.index(max(inks))]]
        return sorted((line for line, _ in under), key=lambda line: sum(ribbon.span(line.ribbon)))


def _text(lines: list[TrueLine]) -> str | None:
    texts = [line.text for line in lines if line.text]
    return " ".join(texts) if len(texts) == len(lines) else None


def _letters(text: str) -> str:
    """A plate that lacks its hyphen is still worth giving."""
    return "".join(filter(str.isalnum, wording_key(text)))
