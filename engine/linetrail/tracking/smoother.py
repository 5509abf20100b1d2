"""The held frames: outlines between those examined, and a line's exact first and last."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from linetrail.events import Origin
from linetrail.geometry import Array
from linetrail.geometry.boxes import bounds, common_area, overlaps
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import IDENTITY
from linetrail.tracking.follower import Follower
from linetrail.tracking.looks import HIDDEN, Look, Sight
from linetrail.tracking.moments import Moment
from linetrail.tracking.motion import LONG_FRAME, CameraMotion, Step, coast
from linetrail.tracking.target import Observation, Target

SECONDS_KEPT = 0.5
FEWEST_KEPT = 2  # frames
MOST_KEPT, MOST_PIXELS = 32, 16 * 3840 * 2160  # bound the memory of fast or huge video
STEP_FRAMES = 5  # so that text shown for five frames is always seen
STEP_SECONDS = 0.195  # or sooner, at low frame rates
CORNER_ERROR = 0.02  # of the longer side: a corner this near to text may be its own
FAINT, BRIGHTENING = 0.13, 0.8  # a template's sharpness, and its contrast on the frame before
SAME_PLACE = 0.5  # share of the smaller ribbon that two ribbons on the same text have in common


@dataclass
class Past:
    """What came before a line's first frame."""

    met: Target | None = None  # the track that it ran into
    from_met: Array = field(default_factory=lambda: IDENTITY)  # that one's coordinates to ours
    was_taken: bool = False  # whether another line stood in its place
    is_fading_in: bool = False  # it is faint, and was fainter a moment ago
    odd: Look | None = None  # the latest look at it that differed


class Smoother:
    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self._examined = 0  # the index of the last moment that was

    @property
    def waiting(self) -> list[Moment]:
        return [moment for moment in self.moments if not moment.reported]

    @property
    def unexamined(self) -> Step:
        """The way from the last frame examined to the newest."""
        return Step(self.moments[self._examined :])

    @property
    def just_before(self) -> Moment:
        """The latest frame that differs from the newest, if there is one."""
        pyramid = self.moments[-1].pyramid
        return next((m for m in self.moments[::-1] if m.pyramid is not pyramid), self.moments[0])

    def restart(self, targets: Sequence[Target]) -> None:
        while self.moments:
            self.release(targets)
        self._examined = 0

    def is_overdue(self) -> bool:
        """Whether the oldest moment has to go."""
        moments = self.moments
        if len(moments) <= FEWEST_KEPT or not self._examined:
            return False
        most = min(MOST_KEPT, MOST_PIXELS / math.prod(moments[0].size))
        return len(moments) > most or moments[-1].time - moments[0].time > SECONDS_KEPT

    def release(self, targets: Sequence[Target]) -> None:
        moment = self.moments.pop(0)
        self._examined -= 1
        for target in targets:
            if target.observations.pop(moment, None):
                target.last_released = moment.frame.index, moment.end

    def coast(self, targets: Sequence[Target]) -> None:
        """Put each line where it should be on the newest frame, without looking."""
        motions = [target.follower.motion for target in targets]
        coast([motion for motion in motions if not motion.resting], Step(self.moments[-2:]))
        for target, motion in zip(targets, motions, strict=True):
            pose = motion.pose if motion.resting else motion.coasted[-1]
            target.observations[self.moments[-1]] = Observation(pose)

    def carry(self, targets: Sequence[Target], step: Step) -> None:
        """Look for each line on the newest frame, and settle the frames since the last look."""
        self._examined, size = len(self.moments) - 1, step.end.size
        text = [t.ribbon.polygon for t in targets if t.follower.seen]
        boxes = [bounds(polygon, size, CORNER_ERROR * max(size)) for polygon in text]
        camera = step.camera if boxes else None
        background = camera if camera and camera.shows_background(boxes) else None
        looked_at = [target for target in targets if _carry(target, step, background)]
        seen = [target for target in targets if target.follower.seen]
        jumped = [target for target in seen if target.follower.jumped]
        for i, j, common in overlaps([t.shown for t in jumped], [t.shown for t in seen]):
            target, twin = jumped[i], seen[j]
            is_rival = twin is not target and twin.follower.seen and target.follower.seen
            if is_rival and common > SAME_PLACE * target.shown.area:
                _keep_off(target, twin, step)
        for target in looked_at:
            target.refresh(step.end)

    def trace_back(self, target: Target, others: Sequence[Target]) -> Past:
        """Follow a new line into the past, until it goes or meets another track."""
        newest, past = target.follower, Past()
        follower = Follower(newest.template, newest.appearance, newest.pose, newest.edited_at)
        for step in self._steps_back():
            before, was_first = follower.pose, step.start is self.moments[-1]
            poses = follower.advance(step)
            look = follower.look if follower.seen else follower.parting
            past.odd = past.odd or (look if look.differs else None)
            if was_first and -step.seconds < LONG_FRAME and newest.template.sharpness < FAINT:
                is_new = look.sight is not Sight.WHOLE or follower.contrast < BRIGHTENING
                past.is_fading_in = is_new and follower.motion.resting and not step.cut
            if follower.seen:
                target.record.add(follower.motion, before, step, None)
            if follower.seen and (was_first or newest.motion.resting):
                newest.motion = replace(follower.motion, pose=newest.pose, coasted=[])
                target.has_past = True
            for moment, pose in zip(step.moments[1:], poses, strict=True):
                place = target.outline.ribbon.moved(before if pose is None else pose)
                met = occupant(moment, place, others)
                if pose is None or met:
                    target.came_into_view, past.was_taken = True, bool(met)
                    target.was_switched_on = follower.vanished
                    if met and pose is not None:
                        past.met, past.from_met = (
                            met,
                            np.linalg.inv(pose) @ met.observations[moment].pose,
                        )
                    return past
                target.observe(moment, Observation(pose, Origin.CARRIED))
                if follower.look.sight is Sight.WHOLE:
                    newest.edited_at = moment.time
        return past

    def _steps_back(self) -> Iterator[Step]:
        """One frame first, to learn how the line moves."""
        way, start = self.moments[::-1], 0
        for end in range(1, len(way)):
            step = Step(way[start : end + 1])
            if not start or is_long_enough(step) or end == len(way) - 1:
                yield step
                start = end


def _carry(target: Target, step: Step, background: CameraMotion | None) -> bool:
    """False if nothing near the line had changed."""
    follower = target.follower
    before, was_seen = follower.pose, follower.seen
    poses = dict(zip(step.moments[1:], follower.advance(step), strict=True))
    if not was_seen and next((m.time for m in poses if poses[m] is not None), 0) > target.expires:
        follower.look = HIDDEN
        return False
    for moment, pose in poses.items():
        if pose is None:
            target.observations.pop(moment, None)
        else:
            target.observations[moment], target.last_pose = Observation(pose), pose
    if follower.amended and not follower.seen:
        target.forget_from(follower.amended.time)
    if was_seen and follower.seen:
        target.record.add(follower.motion, before, step, background)
        target.note_motion()
    target.wants_detection |= was_seen and not follower.seen and not step.cut
    return follower.has_looked


def _keep_off(target: Target, twin: Target, step: Step) -> None:
    """A line that has gone was taken for its twin, or has been found anew meanwhile."""
    for moment in step.moments[1:]:
        seen = target.observations.get(moment)
        if seen and occupant(moment, target.placed(seen.pose), [twin]):
            del target.observations[moment]
    target.follower.look = target.follower.parting = HIDDEN


def is_long_enough(step: Step) -> bool:
    """Whether to examine the step's last frame."""
    return len(step.moments) > STEP_FRAMES or abs(step.seconds) >= STEP_SECONDS


def occupant(moment: Moment, ribbon: Ribbon, targets: Sequence[Target]) -> Target | None:
    """The target, if any, that was seen where this ribbon lies."""
    for target in targets:
        if seen := target.observations.get(moment):
            placed = target.placed(seen.pose)
            common = common_area(ribbon, placed)
            if common and common > SAME_PLACE * min(ribbon.area, placed.area):
                return target
    return None
