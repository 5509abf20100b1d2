"""Detections against the lines being followed: fresh evidence grows, joins and splits them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import reduce

from linetrail.detection import DetectedLine
from linetrail.events import Origin
from linetrail.geometry.boxes import common_area, iou, overlaps
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import reaches_beyond, share_a_row
from linetrail.geometry.transforms import IDENTITY
from linetrail.reading import Readers, TrackReader
from linetrail.tracking.alignment import Template
from linetrail.tracking.appearance import Appearance
from linetrail.tracking.cells import Cell, cell_of, joined_up, run_together
from linetrail.tracking.follower import Follower
from linetrail.tracking.keyframes import Keyframe
from linetrail.tracking.lifecycle import Lifecycle
from linetrail.tracking.looks import Sight
from linetrail.tracking.moments import Moment
from linetrail.tracking.partition import (
    Share,
    headlines,
    is_crawl,
    is_fading,
    is_fading_in_beside,
    parts_of_new,
    shared_out,
)
from linetrail.tracking.reidentification import Reidentification
from linetrail.tracking.smoother import SAME_PLACE, Past, Smoother, occupant
from linetrail.tracking.target import Observation, State, Target

SPLIT_VOTES = 2  # a line splits or shrinks only when the detector says so twice running
ON_A_LINE = 0.3  # of a drawing's area: with so much on a followed line it is no new line
SCRAP = 2.0  # thicknesses
SAME_LINE = 0.4  # IoU below which a drawing in another row or size is of another line


class Association:
    def __init__(
        self, lifecycle: Lifecycle, smoother: Smoother, appearance: Appearance, readers: Readers
    ) -> None:
        self._lifecycle, self._smoother = lifecycle, smoother
        self._appearance, self._readers = appearance, readers
        self._lost = Reidentification(lifecycle)
        self.unsettled: list[Ribbon] = []  # text that needs another look, through every stage
        self._put_off: list[Ribbon] = []  # and that is getting it now
        self._drawn: list[Ribbon] = []  # the lines that are being taken in

    @property
    def _moment(self) -> Moment:
        return self._smoother.moments[-1]

    @property
    def _seen(self) -> list[Target]:
        return self._lifecycle.seen(self._moment.time)

    def update(self, keyframe: Keyframe) -> None:
        """Take in what was detected on the newest frame."""
        moment, self._put_off, self.unsettled = self._moment, self.unsettled, []
        claims: dict[Target, list[Cell]] = defaultdict(list)
        for lines in (keyframe.lines, keyframe.redrawn):
            known = [target.shown for target in self._seen if lines and not target.stands_apart]
            joined = sorted(joined_up(lines, known), key=lambda line: -line.ribbon.length)
            self._drawn = [line.ribbon for line in joined]
            for line in joined:
                cell = cell_of(line, moment, self._appearance)
                for part, owners in self._shares(
                    replace(cell, is_verified=lines is keyframe.lines)
                ):
                    if len(owners) == 1 or (owners and part.is_verified):
                        claims[reduce(self._merge, owners)].append(part)
                    elif owners:
                        self.unsettled.append(part.ribbon)
                    else:
                        self._begin(part)
        for target, parts in claims.items():
            if target.expires > moment.time:
                self._confirm(target, run_together(parts))
        for target in keyframe.missed:
            if target.follower.look.sight is Sight.WHOLE and not any(target.outline.open_ends):
                target.vote(0.0)
        self._lost.consult_words(moment)

    def keep_only(self, line: DetectedLine) -> None:
        """Close every track but the one on this line, which is begun if there is none."""
        moment = self._moment
        kept = occupant(moment, line.ribbon, self._seen)
        for target in self._lifecycle.targets:
            if target is not kept:
                target.forget_from(moment.time)
                self._lifecycle.close(target)
        if not kept:
            self._begin(Cell(line), may_part=False)

    def _targets_on(self, ribbon: Ribbon) -> tuple[list[Target], list[Target]]:
        """Those in the ribbon's row that it touches, and any others that lie where it does."""
        seen = self._seen
        row, others = [], []
        for _, j, common in overlaps([ribbon], [target.shown for target in seen]):
            shown = seen[j].shown
            if common > ribbon.thickness**2 / 4 and share_a_row(ribbon, shown):
                row.append(seen[j])
            elif common > min(ON_A_LINE * ribbon.area, SAME_PLACE * shown.area):
                others.append(seen[j])
        return row, others

    def _shares(self, cell: Cell) -> list[Share]:
        """The parts of a detected line, each with the tracks that it belongs to."""
        on_whole = self._targets_on(cell.ribbon)
        crawls = any(is_crawl(target, cell) for target in on_whole[0])
        shares: list[Share] = []
        for part in headlines(cell) if crawls else cell.parted(cell.borders):
            row, others = on_whole if part is cell else self._targets_on(part.ribbon)
            if row:
                shares += shared_out(part, row, self._traced)
            else:
                shares.append((part, sorted(others, key=lambda t: iou(t.shown, part.ribbon))[-1:]))
        return shares

    def _merge(self, a: Target, b: Target) -> Target:
        """The older track lives on."""
        older, younger = sorted(
            (a, b),
            key=lambda t: (t.state is State.TENTATIVE, t.detected_at, t.id, -t.ribbon.length),
        )
        older.absorb(younger)
        shared = [m.time for m in self._smoother.waiting if m in older.observations]
        younger.forget_from(min(shared, default=self._moment.end))
        younger.is_absorbed = True
        self._lifecycle.close(younger)
        return older

    def _confirm(self, target: Target, cells: list[Cell]) -> None:
        """Update a track from the cells found on it."""
        moment, follower = self._moment, target.follower
        cell, *others = sorted(cells, key=lambda cell: -cell.ribbon.length)
        in_row = share_a_row(cell.ribbon, target.shown)
        is_other = not in_row and iou(cell.ribbon, target.shown) < SAME_LINE
        if not in_row and sum(c.ribbon.length for c in cells) < SAME_LINE * target.shown.length:
            return  # a few letters beside something in front, drawn askew
        is_askew = is_other or not (in_row or cell.is_verified)
        is_disputed = bool(others) or is_askew or target.would_shrink_to(cell)
        target.observations[moment] = Observation(follower.pose, Origin.DETECTED)
        if cell.is_verified and not is_other:
            target.vote(cell.line.confidence)
        grows = reaches_beyond(cell.ribbon, target.ribbon)
        if follower.amended or (grows and self._dissolves(target)):
            return
        before = self._smoother.just_before
        if follower.motion.resting and is_fading_in_beside(target.ribbon, cell, before, moment):
            self.unsettled.append(cell.ribbon)
            return
        has_paused = bool(others) and is_crawl(target, cell)
        if is_disputed and in_row and not others and target.was_fleeting:
            target.redraw(cell, moment, may_shrink=True)
        elif not is_disputed or (
            follower.look.sight is Sight.PART and not is_askew and not has_paused
        ):
            target.split_votes = 0
            target.redraw(cell, moment, may_shrink=False)
        elif not cell.is_verified:
            self.unsettled.append(target.shown)
        elif target.split_votes + 1 < SPLIT_VOTES and not has_paused:
            target.split_votes += 1
        elif has_paused:  # the track's past is that of the headline in front
            ahead = max(cells, key=lambda cell: cell.ribbon.middle @ follower.motion.velocity)
            self._split(target, ahead, cells)
        else:
            self._split(target, None if is_other else cell, cells)

    def _split(self, target: Target, kept: Cell | None, cells: list[Cell]) -> None:
        target.split_votes, target.stands_apart = 0, len(cells) > 1
        if kept:
            target.redraw(kept, self._moment, may_shrink=True)
        else:
            target.forget_from(min(m.time for m in [*self._smoother.waiting, self._moment]))
            self._lifecycle.close(target)
        for cell in cells:
            if cell is not kept and (part := self._begin(cell)):
                part.stands_apart = len(cells) > 1

    def _is_a_scrap(self, ribbon: Ribbon) -> bool:
        """Whether it is a letter or two of a known line, cut off by something in front."""
        return ribbon.length < SCRAP * ribbon.thickness and any(
            common_area(target.ribbon, ribbon) > ON_A_LINE * ribbon.area
            for target in self._seen
            if not target.follower.motion.crawls
        )

    def _dissolves(self, target: Target) -> bool:
        return target.follower.is_dissolving(self._smoother.just_before, self._moment)

    def _traced(self, cell: Cell) -> tuple[Target, Past] | None:
        """A target for a cell, followed back through the held frames."""
        moment = self._moment
        template = Template(moment.pyramid, cell.ribbon, IDENTITY)
        if template.is_blank:
            return None
        follower = Follower(template, self._appearance, IDENTITY, moment.time)
        target = Target(cell, follower, TrackReader(self._readers), moment)
        gone = [
            t for t in self._lifecycle.targets if not t.follower.seen or t.expires < moment.time
        ]
        return target, self._smoother.trace_back(target, gone)

    def _begin(self, cell: Cell, may_part: bool = True) -> Target | None:
        """Start a track, unless the cell proves to be several lines, or one that was lost."""
        moment = self._moment
        here = [t for t in self._lifecycle.lost(moment.time) if common_area(t.ribbon, cell.ribbon)]
        if not cell.is_verified or any(map(self._dissolves, here)):
            self.unsettled.append(cell.ribbon)
            return None
        if self._is_a_scrap(cell.ribbon) or not (traced := self._traced(cell)):
            return None
        target, past = traced
        before = self._smoother.just_before
        parts = parts_of_new(cell, target, past, before, self._traced) if may_part else [cell]
        is_fading_out = len(parts) > 1 and any(is_fading(part, before, moment) for part in parts)
        is_fading_in = past.is_fading_in and not overlaps([cell.ribbon], self._put_off)
        if may_part and (is_fading_in or is_fading_out):  # its template is mostly background
            self.unsettled.append(cell.ribbon)
            return None
        target.show_reader(moment)
        if len(parts) > 1 and not self._lost.only_seemed_to_change(target, moment):
            self._lost.divide([part.ribbon for part in parts], moment)
            for part in parts:
                if begun := self._begin(part, may_part=False):
                    begun.stands_apart = True
            return None
        target.came_as = past.odd.differs if past.odd else None
        if lost := self._lost.recognise(target, past, moment, self._drawn):
            lost.redraw(cell, moment, may_shrink=False)
            return lost
        self._lifecycle.add(target)
        return target
