"""A look beside a known line. The words say where they differ, and the ink there says when."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from linetrail.geometry.lazy import lazy
from linetrail.geometry.ribbon import unit
from linetrail.reading import strips
from linetrail.reading.cells import End
from linetrail.tracking.checks import Check
from linetrail.tracking.conflicts import conflicts
from linetrail.tracking.frames import HeldFrame, Step
from linetrail.tracking.looks import Look
from linetrail.tracking.strokes import Difference, progress
from linetrail.wording import same_words

OTHER_INK = 0.15  # the least difference between two texts
SURE, NEW_INK, SAME_GROUND, ABRUPT = 0.96, 0.35, 0.1, 0.9  # all of which make other words plain
AT_ONCE = 0.55  # of a changeover, in one frame
MANY = 3  # sure characters that differ, which no blur explains
CORE = 4  # characters that tell a line
REMNANT = 0.3  # of a line's length
CHARACTER_REACH = 0.6  # thicknesses each way from a character's position


class Pair:
    def __init__(self, look: Look, check: Check, common: float, step: Step) -> None:
        """`common` is the area that their outlines share."""
        self.look, self.check, self.common, self.step = look, check, common, step
        self._known = check.target.inscription.votes.reading
        self._conflicts = conflicts(self._known, check.target.last_look.ends, look.cell)

    @lazy
    def changeover(self) -> dict[HeldFrame, float]:
        """For each frame since the line was checked, how far its ink has come to the look's.

        It is empty if the ink is the same where the words differ.
        """
        if self._difference.ink < OTHER_INK:
            return {}
        series = self.check.series
        shares = progress(self.check.strokes_before, list(series.values()), self._columns)
        return dict(zip(series, shares, strict=True))

    @property
    def progress(self) -> dict[HeldFrame, float]:
        """The changeover, without the stir of the picture behind words that changed at once."""
        jumps = np.diff([0.0, *self.changeover.values()])
        if not len(jumps) or jumps.max() < AT_ONCE:
            return self.changeover
        return {frame: float(n >= jumps.argmax()) for n, frame in enumerate(self.changeover)}

    @property
    def abruptness(self) -> float:
        """The greatest share of the changeover that one frame made."""
        if way_out := self.check.target.exit:
            return way_out.abruptness
        return max((b - a for a, b in pairwise([0.0, *self.changeover.values()])), default=0.0)

    @property
    def gradualness(self) -> float:
        return max(1 - self.abruptness, 0.0) if self.changeover else 0.0

    @property
    def fair_look(self) -> Look:
        """If the pair is one text, then characters whose ink has gone are only hidden."""
        if not self._conflicts.missing or self._difference.ink < OTHER_INK:
            return self.look
        return replace(self.look, cell=replace(self.look.cell, ends=(End.OPEN, End.OPEN)))

    @property
    def is_rewritten(self) -> bool:
        """Whether the readings differ within the part that both show."""
        return len(self._conflicts.swapped + self._conflicts.inner) > 1

    @property
    def is_remnant(self) -> bool:
        """Whether the look is the little that still shows of a line at rest."""
        is_small = self.look.ribbon.length < REMNANT * self.check.ribbon.length
        return bool(self.common) and is_small and self.check.is_resting

    @lazy
    def is_plainly_same(self) -> bool:
        """The same words in the same place: all, a part if it was hidden, or more if it moves."""
        shown, way_out = self.look.cell.reading.shown, self.check.target.exit
        if not self.common or not shown:
            return False
        core = shown[1:-1]  # the edge of what hides the rest may cut a letter
        is_part = CORE <= len(core) < len(self._known.shown) - 2 and core in self._known.shown
        was_hidden = way_out is not None and not (way_out.was_switched_off or way_out.was_replaced)
        has_joined = not self.check.is_resting and f" {self._known.shown} " in f" {shown} "
        return (is_part and was_hidden) or has_joined or same_words(self._known.shown, shown)

    @lazy
    def is_plainly_other(self) -> bool:
        """Many sure characters differ. Or, at rest, one changed in a frame on the same ground."""
        found, target = self._conflicts, self.check.target
        resized = [*found.added, *found.missing] if target.is_firm else []
        is_sure = max([0, *found.swapped, *found.inner, *resized]) > SURE
        swaps = sum(lead > SURE for lead in found.swapped)
        if swaps >= MANY or (swaps and target.is_fleeting and self._known.is_clear):
            return True
        is_at_rest = target.is_seen and target.motion.is_resting and self.check.is_resting
        if not is_sure or not is_at_rest:
            return False
        least = OTHER_INK if max(resized, default=0) > SURE else NEW_INK  # a minus is faint
        has_new_ink = self._difference.ink > least and self._difference.ground < SAME_GROUND
        return has_new_ink and self.abruptness > ABRUPT

    def measurements(self) -> list[float]:
        was_missed = self.look.score == 0
        return [*self._place(), *self._history(), *self._words(), *self._pixels(), was_missed]

    @lazy
    def _columns(self) -> slice:
        """Of the known line's strip, from the first character that differs to the last."""
        positions, seen, known = self._conflicts.positions, self.look.ribbon, self.check.ribbon
        if not self.common or not positions:
            return slice(None) if self.common and not self._known else slice(0)
        reach = np.multiply([min(positions), max(positions)], strips.HEIGHT)
        part = seen.stretched(*(reach + np.array([-1, 1]) * CHARACTER_REACH) * seen.thickness)
        start, end = known.span(part)
        return self.check.sight.motion.template.grid.between(
            start / known.length, end / known.length
        )

    @lazy
    def _difference(self) -> Difference:
        return self.check.strokes.against(self.check.strokes_before, self._columns)

    def _place(self) -> list[float]:
        seen, known = self.look.ribbon, self.check.ribbon
        heading, other = (unit(r.centre[-1] - r.centre[0]) for r in (known, seen))
        offset = (seen.middle - known.middle) / known.thickness
        across = abs(heading[0] * offset[1] - heading[1] * offset[0])
        return [
            self.common / max(seen.area, 1),
            self.common / max(known.area, 1),
            math.log1p(across),
            math.log1p(math.hypot(*offset)),
            abs(math.log(seen.thickness / known.thickness)),
            1 - abs(float(heading @ other)),
            math.log(min(seen.thickness, 40)),
        ]

    def _history(self) -> list[float]:
        target, step = self.check.target, self.step
        speed = math.hypot(*target.motion.travel(step.length)) / self.check.ribbon.thickness
        return [
            target.is_seen,
            0 if target.is_seen else step.end.time - target.trail.last.time,
            1 / len(step.frames),
            step.cut,
            target.motion.is_resting and self.check.is_resting,
            math.log1p(speed),
            math.log1p(min(target.record.excursion, 3)),
            math.log(min(target.evidence.looks + target.evidence.repeats, 6)),
            target.is_firm,
            not self.look.score,
        ]

    def _words(self) -> list[float]:
        found, cell, last_look = self._conflicts, self.look.cell, self.check.target.last_look
        readings = self._known, cell.reading
        kinds = found.swapped, found.inner, found.added, found.missing
        return [
            same_words(self._known.shown, cell.reading.shown),
            math.log1p(min(found.equal, 12)),
            found.equal / max(found.equal + len(found.swapped) + len(found.inner), 1),
            found.equal / max(*map(len, readings), 1),
            *(sureness(max(odds, default=0)) for odds in kinds),
            *(math.log1p(sum(odds)) for odds in kinds),
            found.unseen > 0,
            *(sureness(reading.confidence) for reading in readings),
            *(sureness(reading.weakest) for reading in readings),
            *(math.log1p(min(len(reading), 12)) for reading in readings),
            End.OPEN in cell.ends,
            End.BORDER in cell.ends,
            cell.shown * last_look.shown,
        ]

    def _pixels(self) -> list[float]:
        check, match, found = self.check, self.check.sight.match, self._conflicts
        ink, ground = self._difference.ink, min(self._difference.ground, 0.6) ** 0.5
        abruptness = min(self.abruptness, 1) * bool(found.positions)
        rewritten = sureness(max([0, *found.swapped, *found.inner])) * ink
        resized = sureness(max([0, *found.added, *found.missing])) * ink
        return [
            check.sight.is_found,
            match.score if match else 1,
            min(match.cells, default=0) if match else 1,
            check.difference.ink,
            check.difference.extent,
            ink,
            ground,
            abruptness,
            *(
                words * share
                for words in (rewritten, resized)
                for share in (1, abruptness**2, ground, check.is_resting * check.target.is_firm)
            ),
        ]


def sureness(probability: float) -> float:
    """Most of what a reader's probability says lies in how near it is to 1."""
    return -math.log(1.005 - min(probability, 1))
