"""The exact frames on which a line came and went.

A line shows for as long as its template is found. Words that differ by a digit fit the same
template, so between those the ink itself says on which frame one became the other.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice, takewhile

import cv2

from linetrail.geometry.boxes import bounds, overlaps
from linetrail.tracking.checks import Check
from linetrail.tracking.comparison import Pair
from linetrail.tracking.follower import GOOD_FIT, while_shown
from linetrail.tracking.frames import STEP_FRAMES, HeldFrame, History, Step
from linetrail.tracking.motion import Motion, Path
from linetrail.tracking.strokes import strokes_at
from linetrail.tracking.target import Target

BLEND = 0.3  # ink that has come further than this towards other words belongs to neither
CLAIMED = 0.6  # of the smaller of two outlines
STANDS = 0.35  # the most that ink may differ, and be the same
SURROUNDINGS = 0.7, 2.0  # thicknesses from a line: clear of its panel, and still near it
COVER = 14  # grey levels by which its surroundings change when something comes in front


def departure(check: Check, step: Step, rival: Pair | None) -> tuple[Path, int]:
    """A line's poses over the step in which it went, and the first frame that is not its own."""
    path = while_shown(check.target.motion, step.frames, check.sight.path)
    stop = step.frames[min(len(path), len(step.frames) - 1)].index
    if rival and (check.sight.is_found or check.target.motion.is_resting):
        stop = min([stop, *(f.index for f, share in rival.progress.items() if share > BLEND)])
    return path, stop


def earliest(rival: Pair, motion: Motion) -> int:
    """The first frame that can show the words which have replaced a line's."""
    target = rival.check.target
    has_just_gone = rival.step.start.index - target.trail.last.frame < STEP_FRAMES
    is_in_place = has_just_gone and target.motion.is_resting and motion.is_resting
    is_comparable = rival.check.sight.is_found or is_in_place
    old = (f.index for f, share in rival.progress.items() if is_comparable and share < 1 - BLEND)
    return max([target.trail.last.frame, *old]) + 1


def last_plain(lost: Target, history: History) -> int:
    """The last frame that surely showed a line. After a jump, the next row may pass for it."""
    for frame in history.before_newest[: STEP_FRAMES - 1]:
        place = lost.trail.places.get(frame)
        if place and lost.motion.template.match(frame.pyramid, place.pose).score > GOOD_FIT:
            return frame.index
    return min(lost.trail.last.frame, history.frames[-1].index - STEP_FRAMES)


def unclaimed(path: Path, motion: Motion, others: Collection[Target], history: History) -> Path:
    """A way back in time, as far as no other line was there. Rows of one font match by chance."""
    for n, (frame, pose) in enumerate(zip(history.before_newest, path, strict=False)):
        ribbon = motion.at(pose).ribbon
        places = [t.trail.places[frame].ribbon for t in others if frame in t.trail.places]
        shared = overlaps([ribbon], places)
        if any(common > CLAIMED * min(ribbon.area, places[j].area) for _, j, common in shared):
            return path[:n]
    return path


def standing(target: Target, frames: Sequence[HeldFrame], path: Path) -> int:
    """For how many of these frames its ink is as it was at its look."""
    pairs = islice(zip(frames, path, strict=False), STEP_FRAMES - 1)
    series = (strokes_at(target.motion.template, frame, pose) for frame, pose in pairs)
    return len(list(takewhile(lambda s: s.against(target.strokes).ink < STANDS, series)))


def was_switched_off(motion: Motion, last: HeldFrame, following: HeldFrame) -> bool:
    """A line that is hidden goes bit by bit, or takes its surroundings with it."""
    if not motion.is_resting or not motion.template.match(last.pyramid, motion.pose).is_whole:
        return False
    if following.changed is None:
        return True
    change, ribbon = cv2.absdiff(last.grey, following.grey), motion.ribbon
    inner, outer = (
        following.changed.within(
            change, bounds(ribbon.polygon, last.size, reach * ribbon.thickness)
        )
        for reach in SURROUNDINGS
    )
    return bool(int(outer.sum()) - int(inner.sum()) <= COVER * (outer.size - inner.size))
