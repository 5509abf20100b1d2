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
from linetrail.reading.languages import OTHER, UNREAD_SCRIPTS
from linetrail.reading.pairing import paired
from linetrail.reading.readings import Reading
from linetrail.reading.recogniser import Opinion, Recogniser
from linetrail.reading.scripts import main_script
from linetrail.reading.votes import Votes
from linetrail.video.frame import Frame
from linetrail.wording import same_words

VIEWS = 3  # kept of each part of a line
SAME_PART = 0.7  # the share of a view's characters that another has too
MISSING = 2  # characters that a view of the whole line may lack
SURE = 0.88  # confidence
CERTAIN = 0.995  # a line whose every character is this sure needs no second opinion
SECOND_OPINION, CLOSER_LOOK = 3.0, 0.7  # weights, against all the quick looks together
JOINS = 0.25  # other readers drop spaces more often than they invent them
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
        self._keeps_pixels = keeps_pixels
        self._foreign = 0.0  # the weight of readings which saw only letters outside the alphabet

    def add(self, cell: Cell, frame: Frame) -> None:
        self.repeat(cell)
        view = View(cell, frame.index, frame.size, None)
        self._keep([*self.views, view])
        if self._keeps_pixels and view in self.views:
            view.strip = strips.cut_in_full(frame, cell.ribbon)

    def repeat(self, cell: Cell) -> None:
        """Count a reading again, because its pixels have stood."""
        self.votes.cast(cell.reading, cell.quality, cell.ends)
        self._foreign += cell.reading.is_foreign
        if cell.reading.is_legible:
            self._remember(Counter([cell.reading.shown]))

    def absorb(self, other: Inscription) -> None:
        """Take in what is known of a line that proves to be this one."""
        self.votes.cast(other.votes.reading, other.votes.weight, (End.OPEN, End.OPEN))
        self._foreign += other._foreign
        self._remember(other.wordings)
        self._keep(self.views + other.views)

    def consult(self, recogniser: Recogniser, most: int) -> None:
        """Have up to `most` views of each part read again, until that leaves no doubt."""
        reading = self.votes.reading
        if reading.is_clear and reading.weakest > CERTAIN and not recogniser.decides_alone:
            return
        for rank, view in enumerate(self.views):
            better = [
                v for v in self.views[:rank] if v.opinion is not None and v.shows(view, reading)
            ]
            is_settled = any(_agrees(v.opinion, reading) for v in better)
            is_wanted = view.opinion is None and len(better) < most and not is_settled
            if is_wanted and view.strip is not None:
                view.opinion = recogniser.opinion(view.strip, reading)

    def reading(self, recogniser: Recogniser) -> Reading:
        """What the quick reader's votes and the second opinions say together."""
        opinions = [(view, view.opinion) for view in self.views if view.opinion]
        quick = self.votes.reading
        if not opinions:
            return Reading() if recogniser.decides_alone else quick
        votes = Votes() if recogniser.decides_alone else self.votes.copy()
        # What the quick looks would weigh if they were sure, shared among the opinions.
        share = max(votes.weight, LEAST_QUALITY) / certainty(max(quick.confidence, 0.5))
        share /= min(len(opinions), VIEWS)
        for view, (reading, is_independent) in opinions:
            weight = share * (SECOND_OPINION if is_independent else CLOSER_LOOK)
            # A view that showed less than the others has no say on what they are sure of.
            is_cut = End.OPEN in view.cell.ends or quick.confidence > SURE
            end = End.OPEN if is_cut and len(view.cell.reading) < len(quick) else End.DETECTED
            votes.cast(reading, weight * certainty(reading.confidence), (end, end), JOINS)
        return votes.reading

    def is_seconded(self, reading: Reading) -> bool:
        """Whether another reader has had its say, and is sure or agrees with the quick one."""
        others = [v.opinion.reading for v in self.views if v.opinion and v.opinion.is_independent]
        if len(reading) < 2 or not others:
            return False
        is_shared = same_words(self.votes.reading.shown, reading.shown) and reading.is_legible
        return reading.confidence > SURE or any(
            same_words(other.shown, reading.shown) and (is_shared or other.is_clear)
            for other in others
        )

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


def _agrees(opinion: Opinion | None, reading: Reading) -> bool:
    if not opinion or not opinion.reading:
        return False
    return opinion.reading.is_clear or opinion.reading.shown in reading.shown
