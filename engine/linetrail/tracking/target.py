"""A line that is being followed: the hypothesis behind a track."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from enum import Enum, auto
from statistics import fmean

import numpy as np

from linetrail.events import Origin
from linetrail.geometry import Array, Span
from linetrail.geometry.boxes import iou, visible_span, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import CHARACTER, reaches_beyond
from linetrail.reading import TrackReader
from linetrail.tracking.cells import Cell
from linetrail.tracking.follower import Follower
from linetrail.tracking.kinds import MotionRecord
from linetrail.tracking.looks import Sight
from linetrail.tracking.moments import Moment
from linetrail.tracking.outline import SAME_END, Outline

VOTES_REMEMBERED, LOOKS_WHEN_IN_DOUBT = 6, 3
# Mean confidence over the detector's looks at a line, a miss counting as 0.
SURE = 0.85  # no extra look is needed
BELIEVED_ONCE = 0.7  # a line is reported on the strength of one look
BELIEVED = 0.5  # or of several
DISBELIEVED = 0.25  # a reported line is given up
BRIEFEST_CAPTION = 0.1  # seconds
AMPLE_THICKNESS = 36.0  # pixels; larger text reads no better
YOUTH = 0.5  # seconds in which views count for less: they may hold a trace of what was replaced
ROOM_TO_GROW = 2.0  # thicknesses
FULL_STOP = 1.0  # thicknesses that a later drawing may leave out, and a view keep
DRIFT, MOST_DRIFT = 0.08, 0.25  # shares of its length by which perspective moves a line's ends
NEARER = 1.3  # a line that has come to look so much longer can be drawn better
RECEDED = 0.5  # and one that looks so much shorter, only worse
NEW_TEMPLATE_IOU = 0.8


class State(Enum):
    TENTATIVE = auto()
    ACTIVE = auto()
    LOST = auto()
    ENDED = auto()


@dataclass(frozen=True)
class Observation:
    pose: Array
    origin: Origin = Origin.CARRIED


class Target:
    """Its own coordinates are those of the frame on which it was first detected."""

    def __init__(self, cell: Cell, follower: Follower, reader: TrackReader, moment: Moment) -> None:
        self.state, self.id = State.TENTATIVE, 0
        self.expires = math.inf  # when it is no longer sought
        self.follower, self.fullest_template, self.reader = follower, follower.template, reader
        follower.arbiter = self._says_otherwise
        self.outline, self.guide = Outline(cell.ribbon, cell.open_ends), cell.line
        self.record = MotionRecord()
        self.observations = {moment: Observation(follower.pose, Origin.DETECTED)}
        self.first, self.detected_at = (moment.frame.index, moment.time), moment.time
        self.last_released = -1, -math.inf  # the last frame that is no longer held, and its end
        self.last_pose = follower.pose  # where it was last seen
        self.votes, self.split_votes = [cell.line.confidence], 0
        self.wants_detection = False
        self.stands_apart = False  # it has changed or moved without its neighbours
        self.is_label = False  # a crawl has run beside it
        self.has_past = False  # whether the frames before its detection told how it moves
        self.came_into_view = False  # whether one of them was without it
        self.was_switched_on = False  # and it came at once, from behind nothing
        self.came_as: Span | None = None  # where it differed from that one
        self.is_absorbed = False  # whether another track has taken in its text
        self._had_grown, self._drawn_length = False, cell.ribbon.length
        self._longest_drawn = cell.ribbon.length
        self._came_moving = False
        self._placed: tuple[Ribbon, Array, Ribbon] | None = None

    @property
    def ribbon(self) -> Ribbon:
        """Where it is, or is thought to be, on the last frame examined."""
        return self.placed(self.follower.pose)

    def placed(self, pose: Array) -> Ribbon:
        own, placed = self.outline.ribbon, self._placed
        if not placed or placed[0] is not own or placed[1] is not pose:
            self._placed = placed = own, pose, own.moved(pose)
        return placed[2]

    @property
    def shown(self) -> Ribbon:
        """The part of `ribbon` that is followed, less what a crawl has under its label."""
        follower, followed = self.follower, self.follower.template.ribbon
        if follower.look.sight is Sight.PART and follower.motion.crawls:
            followed = followed.stretched(*follower.look.reach)
        return self.ribbon if followed is self.outline.ribbon else followed.moved(follower.pose)

    @property
    def last(self) -> tuple[int, float]:
        """Its last frame so far, and when that ends."""
        return max(((m.frame.index, m.end) for m in self.observations), default=self.last_released)

    @property
    def confidence(self) -> float:
        return sum(self.votes) / max(len(self.votes) - self.votes.count(0), 1)

    @property
    def believed(self) -> bool:
        was_switched = self.was_switched_on or self.follower.vanished  # as no railing ever is
        if was_switched and self.last[1] - self.first[1] > BRIEFEST_CAPTION:
            return True
        needed = BELIEVED if len(self.votes) > 1 else BELIEVED_ONCE
        return fmean(self.votes) >= (needed if self.state is State.TENTATIVE else DISBELIEVED)

    @property
    def in_doubt(self) -> bool:
        """Whether another look could still change the verdict."""
        enough = SURE if len(self.votes) == 1 else BELIEVED_ONCE
        return len(self.votes) < LOOKS_WHEN_IN_DOUBT and BELIEVED * 0.7 < fmean(self.votes) < enough

    @property
    def was_fleeting(self) -> bool:
        """Whether its outline comes from one frame that was unlike those before and after it."""
        is_new = self.state is State.TENTATIVE and not self.has_past
        return is_new and self.follower.look.sight is Sight.PART

    @property
    def is_slipping_by(self) -> bool:
        """Whether it moves so fast that the end not yet seen could come and go unexamined."""
        motion = self.follower.motion
        is_open = any(self.outline.open_ends) and bool(motion.coasted)
        return is_open and motion.distance(motion.coasted[-1], motion.pose) > ROOM_TO_GROW

    def vote(self, confidence: float) -> None:
        """Record the detector's opinion: 0 if it looked and saw no line here."""
        self.votes = [*self.votes, confidence][-VOTES_REMEMBERED:]

    def observe(self, moment: Moment, observation: Observation) -> None:
        self.observations[moment] = observation
        self.first = min(self.first, (moment.frame.index, moment.time))

    def forget_from(self, time: float) -> None:
        self.observations = {m: o for m, o in self.observations.items() if m.time < time}

    def would_shrink_to(self, cell: Cell) -> bool:
        """Whether a true end of a cell leaves out more than it can be wrong by."""
        drawn = cell.ribbon
        start, end = drawn.span(self.shown)
        error = max(2 * CHARACTER * drawn.thickness, self._drift(drawn, MOST_DRIFT))
        ends = zip((-start, end - drawn.length), cell.open_ends, cell.runs_on, strict=True)
        return any(excess > error and not (is_open or runs_on) for excess, is_open, runs_on in ends)

    def redraw(self, cell: Cell, moment: Moment, may_shrink: bool) -> None:
        """Take the outline of a cell that was found on it."""
        follower, to_own = self.follower, np.linalg.inv(self.follower.pose)
        self._longest_drawn = max(self._longest_drawn, cell.ribbon.length)
        if cell.ribbon.length < RECEDED * self._longest_drawn and self._is_drawn_as(cell):
            return
        own = cell.line.moved(to_own)
        self.guide, drawn = own if cell.is_verified else self.guide, own.ribbon
        is_whole = may_shrink or follower.look.sight is Sight.WHOLE
        in_view = self.shown.moved(to_own) if is_whole else drawn
        if follower.motion.resting and reaches_beyond(drawn, self.outline.ribbon):
            follower.edited_at = moment.time
        drift, steady = self._drift(drawn, MOST_DRIFT), self.state is not State.TENTATIVE
        span = self.outline.add(drawn, cell.open_ends, cell.runs_on, in_view, drift, steady)
        followed, self._drawn_length = follower.template.ribbon, self.ribbon.length
        fitted = drawn if drawn.is_bent else drawn.stretched(*drawn.span(followed))
        misfits = reaches_beyond(drawn, followed) or iou(fitted, followed) < NEW_TEMPLATE_IOU
        first, last = self._clear_span(moment)
        if not is_whole:  # the drawing may run across what is in front
            ends = self.outline.ribbon.span(followed)
            first = min(first, span[0]) if first < ends[0] + SAME_END * drawn.thickness else first
            span = (
                first,
                max(last, span[1]) if last > ends[1] - SAME_END * drawn.thickness else last,
            )
        if misfits or may_shrink or follower.look.has_grown:
            self._renew(moment, (min(span[0], first), max(span[1], last)))
        self.show_reader(moment, span)

    def absorb(self, other: Target) -> None:
        """Take in another part of this line, or another track of it: its extent and its views."""
        theirs = other.ribbon.moved(np.linalg.inv(self.follower.pose))
        if not self.outline.runs_against(theirs):
            start, end = self.outline.ribbon.span(theirs)
            scale = (end - start) / other.outline.ribbon.length
            offset = self.outline.origin + start - scale * other.outline.origin
            self.reader.merge(other.reader, offset, scale, _stretch(other.outline.ribbon, theirs))
            self.outline.extend(theirs, other.outline.open_ends)

    def part(self, ribbon: Ribbon, is_heir: bool) -> Target:
        """A lost line narrowed to a part of itself: this very target, or one with the same past."""
        part = self if is_heir else copy.copy(self)
        if not is_heir:
            part.state, part.id, part.observations = State.TENTATIVE, 0, dict(self.observations)
            part.outline, part.record = copy.deepcopy((self.outline, self.record))
            part.follower, part.reader = copy.copy(self.follower), self.reader.copy()
            part.follower.motion = copy.copy(self.follower.motion)
            part.follower.arbiter = part._says_otherwise
        own = part.outline.ribbon
        part.outline.replace(own.stretched(*own.span(ribbon.moved(np.linalg.inv(self.last_pose)))))
        part.stands_apart = True
        part._fit_reader()
        return part

    def note_motion(self) -> None:
        """A line that slides in may be partly hidden, so it is drawn again when it stops."""
        if self.follower.motion.resting:
            self.wants_detection |= self._came_moving
            self._came_moving = False
        else:
            self._came_moving |= self.state is State.TENTATIVE

    def refresh(self, moment: Moment) -> None:
        """Make use of a new look at the line."""
        follower, has_grown = self.follower, self.follower.look.has_grown
        if not follower.seen:
            if follower.template.ribbon.length < 0.9 * self.fullest_template.ribbon.length:
                follower.adopt(self.fullest_template, seen=False)
            return
        if any(ends := self.outline.open_ends):
            room = ROOM_TO_GROW if follower.motion.crawls else ROOM_TO_GROW / 2
            beyond = self.ribbon.padded(room, 0).centre[[0, -1]]
            self.wants_detection |= bool((within(beyond, (0, 0, *moment.size)) & ends).any())
        self.wants_detection |= has_grown or self.ribbon.length > NEARER * self._drawn_length
        self.wants_detection |= self.was_fleeting and follower.motion.resting
        if follower.is_pure:
            self.show_reader(moment)
            if self._had_grown if has_grown else follower.is_aged:
                self._renew(moment, self._clear_span(moment))
        self._had_grown = has_grown

    def show_reader(self, moment: Moment, span: Span | None = None) -> None:
        """Offer the reader a `span` of the outline on this frame, or all that shows."""
        self._fit_reader()
        outline, follower = self.outline, self.follower
        own, (start, end) = outline.ribbon, outline.snapped(span or self._clear_span(moment))
        if start < end:
            whole = end - start >= own.length
            ribbon = self.ribbon if whole else own.stretched(start, end).moved(follower.pose)
            settled = min(0.65 + 0.35 * (moment.time - follower.edited_at) / YOUTH, 1)
            size = min(ribbon.thickness * _stretch(self.ribbon, own), AMPLE_THICKNESS)
            quality = size * follower.sharpness * settled
            first, last = outline.open_ends
            is_cut = (first and not start) or (last and end == own.length)
            places = outline.origin + start, outline.origin + end
            self.reader.see(moment.frame, ribbon, places, quality, is_cut)

    def _is_drawn_as(self, cell: Cell) -> bool:
        """Whether only perspective and distance can account for the difference."""
        start, end = cell.ribbon.span(self.ribbon)
        error = max(abs(start), abs(end - cell.ribbon.length))
        return not any(self.outline.open_ends) and error < self._drift(cell.ribbon, MOST_DRIFT)

    def _drift(self, ribbon: Ribbon, share: float) -> float:
        return share * ribbon.length * self.record.has_perspective

    def _fit_reader(self) -> None:
        own = self.outline.ribbon
        slack = max(SAME_END * own.thickness, self._drift(own, DRIFT))
        excess = max(FULL_STOP * own.thickness, self._drift(own, MOST_DRIFT))
        self.reader.fit(*self.outline.span, own.thickness, slack, excess)

    def _renew(self, moment: Moment, span: Span) -> None:
        own, (start, end) = self.outline.ribbon, self.outline.snapped(span)
        if end - start >= min(own.length, own.thickness / 2):
            self.follower.renew(
                moment, own.stretched(start, end) if end - start < own.length else own
            )
            if end - start > 0.9 * min(self.fullest_template.ribbon.length, own.length):
                self.fullest_template = self.follower.template

    def _says_otherwise(self, moment: Moment, pose: Array) -> bool:
        is_cut = any(self.outline.open_ends)
        return not is_cut and self.reader.is_contradicted(moment.frame, self.placed(pose))

    def _clear_span(self, moment: Moment) -> Span:
        """The part of the outline that is in the picture, and that nothing hides."""
        own, follower = self.outline.ribbon, self.follower
        scale = own.length / self.ribbon.length
        start, end = (scale * place for place in visible_span(self.ribbon, moment.size))
        first, last = own.span(follower.template.ribbon)
        if follower.look.sight is Sight.PART:
            first, last = (first + place for place in follower.look.shown)
        else:
            first, last = self.outline.snapped((first, last), slack=1.0)
        return max(start, first), min(end, last)


def _stretch(ribbon: Ribbon, foreshortened: Ribbon) -> float:
    """How much more of a line one view shows than another as thick."""
    return math.sqrt(ribbon.aspect / foreshortened.aspect)
