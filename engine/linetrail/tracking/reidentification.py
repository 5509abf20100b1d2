"""Is a new line one that was lost? Its place narrows the choice; its look or its words decide."""

from __future__ import annotations

import copy
import math
from dataclasses import replace

import numpy as np

from linetrail.events import Kind
from linetrail.geometry import Array
from linetrail.geometry.boxes import common_area, iou
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import alike, end_to_end, share_a_row
from linetrail.geometry.transforms import shift
from linetrail.tracking.lifecycle import Lifecycle
from linetrail.tracking.looks import DOUBTFUL, HIDDEN, Sight, look_of
from linetrail.tracking.moments import Moment
from linetrail.tracking.smoother import SAME_PLACE, Past
from linetrail.tracking.target import Observation, State, Target

CANDIDATES = 3
RECOGNISED, RECOGNISED_LATE = 0.45, 0.25  # score of alignment, and so much more after a second
HOLD_SECONDS = 0.11  # other text that stays this long has taken a line's place
OVERLAP_SECONDS = 0.25  # for which one line can have had two tracks
IN_PLACE_SECONDS = 0.4
ASTRAY = 3.0  # thicknesses that a moving line may be from where it was expected
UNMISTAKABLE = 7.0  # thicknesses: so long a line has no twin nearby, and may have gone further:
FAR = 0.4  # of the picture's longer side
MOST_ZOOM, MOST_STRETCH = 3.5, 1.7


class Reidentification:
    def __init__(self, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle

    def recognise(
        self, found: Target, past: Past, moment: Moment, drawn: list[Ribbon]
    ) -> Target | None:
        """The lost track that a new target, one of those `drawn`, is. It takes the target over."""
        candidates = self._candidates(found, moment)[:CANDIDATES]
        for lost in candidates:
            if (pose := _pose_by_look(lost, found, moment)) is not None:
                if self._divide(lost, drawn):  # only this part of it has stayed
                    return self.recognise(found, past, moment, [])
                return self._resume(lost, found, pose, moment)
        if past.met in self._lifecycle.lost(moment.time) and _went_on_as(past.met, found):
            return self._resume(past.met, found, past.from_met, moment)
        in_place = next((t for t in candidates if _is_in_place(t, found, moment)), None)
        return in_place and self._resume(in_place, found, None, moment)

    def consult_words(self, moment: Moment) -> None:
        """Join new tracks to lost ones that read the same, and end those that they replace."""
        for found in [t for t in self._lifecycle.targets if t.state is State.TENTATIVE]:
            if not found.believed and len(found.votes) > 1 and found.reader.is_surely_text():
                found.votes = [1.0, found.confidence]
            if not found.believed:
                continue
            candidates = self._candidates(found, moment) if found.follower.seen else []
            if same := next((lost for lost in candidates if _read_alike(lost, found)), None):
                self._resume(same, found, None, moment)
                self._lifecycle.drop(found)
            elif found.last[1] - found.first[1] >= HOLD_SECONDS:
                for lost in (t for t in self._lifecycle.targets if _is_replaced(t, found)):
                    self._lifecycle.close(lost)
                    lost.record.add_rewriting()
                    found.record = copy.copy(lost.record)
                    found.stands_apart |= lost.stands_apart

    def only_seemed_to_change(self, found: Target, moment: Moment) -> bool:
        """Whether a new line says just what the one did that it seems to have replaced."""
        candidates = self._candidates(found, moment)[:CANDIDATES]
        return any(_changed_at_rest(lost) and _read_alike(lost, found) for lost in candidates)

    def divide(self, parts: list[Ribbon], moment: Moment) -> None:
        """A lost line was several: each part goes on by itself, with what was seen of it."""
        for lost in self._lifecycle.lost(moment.time):
            self._divide(lost, parts)

    def _divide(self, lost: Target, parts: list[Ribbon]) -> bool:
        ours = [p for p in parts if share_a_row(p, lost.ribbon) and common_area(p, lost.ribbon)]
        if len(ours) < 2 or not _changed_at_rest(lost):
            return False
        *others, longest = sorted(ours, key=lambda part: part.length)
        for part in others:
            self._lifecycle.add(lost.part(part, is_heir=False))
        lost.part(longest, is_heir=True)
        return True

    def _candidates(self, found: Target, moment: Moment) -> list[Target]:
        gone = self._lifecycle.lost(moment.time)
        costs = {
            t: _cost(t, found, moment)
            for t in gone
            if t.last[1] <= found.first[1] + OVERLAP_SECONDS
        }
        return sorted((t for t in costs if costs[t] < math.inf), key=costs.__getitem__)

    def _resume(self, lost: Target, found: Target, pose: Array | None, moment: Moment) -> Target:
        """`pose` takes the lost line's coordinates to the found one's. None is end to end."""
        if pose is None:
            pose = end_to_end(lost.outline.ribbon, lost.ribbon, found.outline.ribbon)
        follower, motion, now = lost.follower, found.follower.motion, found.follower.pose @ pose
        if not found.has_past:
            motion = replace(follower.motion, pose=lost.last_pose)
            motion.arrive(now, max(moment.time - lost.last[1], 0) + moment.end - moment.time)
        for earlier, seen in found.observations.items():
            lost.observe(earlier, Observation(seen.pose @ pose, seen.origin))
        follower.motion, lost.last_pose = replace(motion, pose=now, coasted=[]), now
        lost.absorb(found)
        follower.adopt(follower.template)
        follower.renew(moment, found.follower.template.ribbon.moved(np.linalg.inv(pose)))
        lost.vote(found.confidence)
        self._lifecycle.note_sight(lost, moment)
        return lost


def _cost(lost: Target, found: Target, moment: Moment) -> float:
    """By place and shape. It is infinite if the lost line cannot have got there."""
    ribbon, motion, last = found.ribbon, lost.follower.motion, lost.placed(lost.last_pose)
    zoom = abs(math.log(ribbon.thickness / last.thickness))
    if zoom > math.log(MOST_ZOOM) or (motion.resting and not alike(ribbon, last)):
        return math.inf
    seconds = min(max(moment.time - lost.last[1], 0) + moment.end - moment.time, 1)
    reach = ASTRAY * ribbon.thickness + 0.7 * math.hypot(*motion.velocity) * seconds
    if min(ribbon.length, last.length) > UNMISTAKABLE * ribbon.thickness or not lost.has_past:
        reach = max(reach, FAR * max(moment.size))
    elif lost.record.kind is Kind.FIXED:
        reach = ribbon.thickness
    distance = min(ribbon.shape.distance(place.shape) for place in (last, lost.ribbon))
    unlike = zoom / 2 + abs(math.log(ribbon.length / last.length))
    return math.inf if distance > reach else distance / reach / 4 + unlike * (distance > 0)


def _pose_by_look(lost: Target, found: Target, moment: Moment) -> Array | None:
    """Where the lost line lies, if the one found shows all or part of it."""
    ribbon, follower, motion = found.ribbon, lost.follower, lost.follower.motion
    lateness = min(max(moment.time - lost.last[1], 0), 1) * (not motion.resting)
    allowed = follower.doubt_allowed
    if follower.parting.sight is Sight.CHANGED:
        allowed = min(allowed / 2, DOUBTFUL)
    templates = dict.fromkeys([follower.template, lost.fullest_template])
    for template in () if follower.amended else templates:
        own, placed = template.ribbon, template.ribbon.moved(follower.pose)
        guesses = [end_to_end(own, placed, ribbon)] if _same_shape(placed, ribbon) else []
        if abs(math.log(ribbon.length / placed.length)) > 0.05 and alike(placed, ribbon):
            guesses.append(shift(*(ribbon.middle - placed.middle)) @ follower.pose)
        for guess in guesses:
            slack = abs(own.moved(guess).length - ribbon.length) / 2 + ribbon.thickness
            match = template.search(moment.pyramid, guess, slack, ribbon.thickness / 3)
            placed = own.moved(match.pose)
            is_found = match.is_found and match.score > RECOGNISED + RECOGNISED_LATE * lateness
            if not is_found or not share_a_row(placed, ribbon):
                continue
            start, end = (place * own.length / placed.length for place in placed.span(ribbon))
            comparison = follower.appearance.compare(template, match)
            look = look_of(comparison, match, motion, HIDDEN, (start, end))
            common = min(end, look.shown[1]) - max(start, look.shown[0])
            if look.seen and look.doubt <= allowed and common > 0.6 * min(end - start, own.length):
                return match.pose
    return None


def _same_shape(a: Ribbon, b: Ribbon) -> bool:
    return 1 / MOST_STRETCH < a.aspect / b.aspect < MOST_STRETCH


def _went_on_as(lost: Target, found: Target) -> bool:
    """A new line that was followed back onto a lost one is that one, unless its words changed."""
    follower = lost.follower
    was_rewritten = follower.vanished or follower.parting.sight is Sight.CHANGED
    was_cut = any(lost.outline.open_ends) or follower.motion.crawls
    return (
        (was_cut or not was_rewritten) and not follower.amended and alike(lost.ribbon, found.ribbon)
    )


def _is_in_place(lost: Target, found: Target, moment: Moment) -> bool:
    """Text in the scene may turn too fast to be recognised, but none takes its place at once."""
    is_warped = lost.follower.parting.sight is Sight.HIDDEN or lost.follower.motion.turns_fast
    was_blurred = lost.record.has_perspective and is_warped
    is_recent = max(moment.time - lost.last[1], lost.follower.seconds_lost) < IN_PLACE_SECONDS
    return is_recent and was_blurred and iou(lost.ribbon, found.ribbon) > SAME_PLACE


def _changed_at_rest(lost: Target) -> bool:
    return lost.follower.motion.resting and lost.follower.parting.sight is Sight.CHANGED


def _read_alike(lost: Target, found: Target) -> bool:
    is_possible = not lost.follower.amended and _same_shape(lost.ribbon, found.ribbon)
    return is_possible and lost.reader.reads_like(found.reader, strictly=_changed_at_rest(lost))


def _is_replaced(lost: Target, found: Target) -> bool:
    """Whether other text has come to rest just where a line was."""
    if lost.follower.seen or lost.expires == -math.inf or lost.first >= found.first:
        return False
    a, b = lost.ribbon, found.ribbon
    at_rest = lost.follower.motion.resting and found.follower.motion.resting
    return at_rest and alike(a, b) and common_area(a, b) > SAME_PLACE * min(a.area, b.area)
