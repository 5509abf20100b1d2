"""All that is known of one line's words: the votes of its readings, and its best views."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import TypeVar

from rapidfuzz.distance import LCSseq

from linetrail.events import Crop, Line, Track
from linetrail.geometry import Array
from linetrail.reading import strips
from linetrail.reading.cells import Cell, End, certainty
from linetrail.reading.languages import OTHER, UNREAD_SCRIPTS, stands_alone
from linetrail.reading.pairing import paired
from linetrail.reading.readings import Reading
from linetrail.reading.recogniser import Opinion, Recogniser
from linetrail.reading.scripts import main_script
from linetrail.reading.votes import Votes
from linetrail.video.frame import Frame

VIEWS = 3  # kept of each part of a line
SAME_PART = 0.7  # the share of a view's characters that another has too
MISSING = 2  # characters that a view of the whole line may lack
SURE = 0.88  # the confidence from which two readings that agree settle the words
SECOND_OPINION = 3.0  # the weight of all of them together, where the votes have 1
SECOND_LOOK = 0.7  # and that of each
WORDINGS = 24  # remembered
LEAST_QUALITY = 1e-4

Readable = TypeVar("Readable", Line, Track)


@dataclass(eq=False)
class View:
    cell: Cell
    frame: int
    size: tuple[int, int]
    strip: Array | None  # in full detail, if anything will need it
    opinion: Opinion | None = None

    @property
    def merit(self) -> float:
        """A view of the whole line is worth more than one of a part."""
        cell = self.cell
        return (cell.quality + LEAST_QUALITY * cell.ribbon.thickness) * (len(cell.reading) + 1)

    def is_partial(self, whole: Reading) -> bool:
        return End.OPEN in self.cell.ends and len(self.cell.reading) < len(whole) - MISSING

    def shows(self, other: View, whole: Reading) -> bool:
        """Whether it has the same part of the line in it."""
        ours, theirs = self.cell.reading.shown, other.cell.reading.shown
        if not self.is_partial(whole) or not theirs or not whole.is_legible:
            return True
        return LCSseq.similarity(ours, theirs) >= SAME_PART * len(theirs)


class Inscription:
    def __init__(self, keeps_pixels: bool) -> None:
        self.votes = Votes()
        self.views: list[View] = []  # the best first
        self.wordings: Counter[str] = Counter()  # what single readings said, and how often
        self.follows_a_border = False
        self._keeps_pixels = keeps_pixels
        self._foreign = 0.0  # the weight of readings which saw only letters outside the alphabet

    def add(self, cell: Cell, frame: Frame) -> None:
        self.repeat(cell)
        self.follows_a_border |= cell.ends[0] is End.BORDER and cell.reading.is_clear
        view = View(cell, frame.index, frame.size, None)
        self._keep([*self.views, view])
        if self._keeps_pixels and view in self.views:
            view.strip = strips.cut_in_full(frame, cell.ribbon)

    def repeat(self, cell: Cell) -> None:
        """Count a reading again, because its pixels have stood."""
        self.votes.cast(cell.reading, cell.quality, cell.ends)
        self.votes.forget_guesses()
        self._foreign += cell.reading.is_foreign
        if cell.reading.is_legible:
            self._remember(Counter([cell.reading.shown]))

    def afresh(self) -> Inscription:
        return Inscription(self._keeps_pixels)

    def absorb(self, other: Inscription) -> None:
        """Take in what is known of a line that proves to be this one."""
        self.votes.cast(other.votes.reading, other.votes.weight, (End.OPEN, End.OPEN))
        self._foreign += other._foreign
        self.follows_a_border |= other.follows_a_border
        self._remember(other.wordings)
        self._keep(self.views + other.views)

    @property
    def opinions(self) -> list[Opinion]:
        return [view.opinion for view in self.views if view.opinion]

    def consult(self, recogniser: Recogniser, most: int) -> None:
        """Have up to `most` views of each part read again, until that leaves no doubt."""
        reading = self.votes.reading
        for rank, view in enumerate(self.views):
            earlier = [v.opinion for v in self.views[:rank] if v.opinion and v.shows(view, reading)]
            is_wanted = len(earlier) < most and not _is_settled(earlier, reading)
            if is_wanted and view.opinion is None and view.strip is not None:
                view.opinion = recogniser.opinion(view.strip, reading)

    def reading(self, recogniser: Recogniser) -> Reading:
        """What the quick reader's votes and the second opinions say together."""
        quick = Reading() if recogniser.decides_alone else self.votes.reading
        opinions = [(view, view.opinion) for view in self.views if view.opinion]
        if not opinions:
            return quick
        votes = Votes()
        votes.cast(quick, certainty(quick.confidence), (End.DETECTED, End.DETECTED))
        for view, (reading, is_independent) in opinions:
            weight = SECOND_OPINION / min(len(opinions), VIEWS) if is_independent else SECOND_LOOK
            # A view that showed less than the others has no say on what they are sure of.
            is_short = len(view.cell.reading) < len(quick) - MISSING * (quick.weakest < SURE)
            first, last = (
                End.OPEN if is_short or end is End.OPEN else End.DETECTED for end in view.cell.ends
            )
            spacing = 1 / SECOND_OPINION if is_independent else 1  # ours is as good at that
            votes.cast(reading, weight * certainty(reading.confidence), (first, last), spacing)
        return votes.reading

    def is_backed(self, reading: Reading) -> bool:
        """In some scripts our reader is believed alone only when it is very sure."""
        return stands_alone(reading) or any(opinion.is_independent for opinion in self.opinions)

    def unread_script(self, recogniser: Recogniser) -> str | None:
        """The line's script, if it is one that nothing here can be trusted with."""
        if recogniser.decides_alone:
            return None
        if self._foreign > self.votes.weight:
            return OTHER
        script = main_script(self.votes.reading.shown)
        return script if script in UNREAD_SCRIPTS else None

    def written(self, line: Readable, recogniser: Recogniser, is_trusted: bool) -> Readable:
        """A result, with these words if they are trusted, and marked unread if not."""
        script, reading = self.unread_script(recogniser), self.reading(recogniser)
        if script or not is_trusted or not reading:
            return replace(line, unread=True, script=script)
        reading = recogniser.steer(reading)
        return replace(
            line,
            text=reading.text(recogniser.script),
            text_confidence=round(reading.confidence, 3),
            words=reading.words(recogniser.script),
        )

    def crop(self) -> Crop:
        """The best view. A small line's views are averaged, and a long line's are stitched."""
        cut = [(view, view.strip) for view in self.views if view.strip is not None]
        (best, strip), others, whole = cut[0], cut[1:], self.votes.reading
        parts = [(best, strips.stacked([strip, *(s for v, s in others if best.shows(v, whole))]))]
        parts += [(view, strip) for view, strip in others if not best.shows(view, whole)]
        starts = [self._start_of(view.cell.reading) for view, _ in parts]
        return strips.as_crop(strips.stitched([strip for _, strip in parts], starts))

    def _start_of(self, part: Reading) -> float:
        """Where a part's strip begins on the whole line."""
        whole = self.votes.reading
        if not part or not whole:
            return 0.0
        _, positions = paired(*part.symbols_and_positions, *whole.symbols_and_positions)
        middle = len(part) // 2
        return positions[middle] - part.characters[middle].position

    def _keep(self, views: list[View]) -> None:
        self.views, whole = [], self.votes.reading
        for view in sorted(views, key=lambda view: -view.merit):
            if (
                view.opinion is not None
                or sum(kept.shows(view, whole) for kept in self.views) < VIEWS
            ):
                self.views.append(view)

    def _remember(self, wordings: Counter[str]) -> None:
        self.wordings.update(wordings)
        if len(self.wordings) > 2 * WORDINGS:
            self.wordings = Counter(dict(self.wordings.most_common(WORDINGS)))


def _is_settled(opinions: list[Opinion], quick: Reading) -> bool:
    said = [quick.shown, *(opinion.reading.shown for opinion in opinions)]
    return any(
        reading.confidence > SURE and reading.shown in said[:n]
        for n, (reading, _) in enumerate(opinions, 1)
    )
