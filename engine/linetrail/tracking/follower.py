"""What the pixels say of a line over a step: where it went, and on which frames it showed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from linetrail.geometry import Array
from linetrail.tracking.alignment import Match
from linetrail.tracking.flow import Flow, bent
from linetrail.tracking.frames import HeldFrame, History, Step
from linetrail.tracking.motion import Motion, Path

SEARCH = 1.5, 0.7  # thicknesses along and across a line, around its likeliest place
SEARCH_TRAVEL = 0.3  # and this share of the way that the line came
GOOD_GUESS, GOOD_FIT = 0.45, 0.65  # scores before and after alignment
JUMP = 0.3  # thicknesses: a line that lands this far from its flow may not have moved smoothly


@dataclass(frozen=True, eq=False)
class Sight:
    """`match` is on the step's last frame. It is None if no pixel near the line has changed."""

    motion: Motion  # on that frame; only a guess if the line is not found
    path: Path
    match: Match | None = None
    is_found: bool = True
    blinked: bool = False  # it was away in the middle of the step


def follow(motions: Sequence[Motion], step: Step, flow: Flow) -> list[Sight]:
    """For lines that showed on the step's first frame."""
    sights = [_at_rest(motion, step) if motion.is_resting else None for motion in motions]
    moving = [i for i, sight in enumerate(sights) if sight is None]
    for i, path in zip(moving, flow.paths([motions[i] for i in moving], step), strict=True):
        sights[i] = _moving(motions[i], path, step)
    return [sight for sight in sights if sight]


def seek(motion: Motion, step: Step) -> Sight:
    """For a hidden line, whose flow would be that of whatever hides it."""
    likeliest = steady = motion.steady(step.length)
    if step.camera and not step.camera.is_still and not motion.is_resting:
        likeliest = step.camera.matrix @ motion.pose
    match = _best_match(motion, step.end, [likeliest, steady])
    pose = match.pose if match.is_found else likeliest
    return Sight(motion.at(pose), [pose] * len(step.frames), match, match.is_found)


def while_shown(motion: Motion, frames: Sequence[HeldFrame], path: Path) -> Path:
    """The start of a path, up to the first frame that does not show the line."""
    pairs = zip(frames, path, strict=True)
    matches = (
        _best_match(motion, frame, [motion.pose, pose][:: 1 if motion.is_resting else -1])
        for frame, pose in pairs
    )
    return [match.pose for match in takewhile(lambda match: match.is_found, matches)]


def trace_back(
    motions: Sequence[Motion], limits: Sequence[int], history: History
) -> list[tuple[Motion, Path]]:
    """For lines of the newest frame, how each is moving and its poses on the frames before.

    A line is followed no further back than the frame whose index is its limit.
    """
    paths: list[Path] = [[] for _ in motions]
    newest, reached = list(motions), dict(enumerate(motions))
    for step in history.steps_back(min(limits, default=history.frames[-1].index)):
        reached = {i: motion for i, motion in reached.items() if step.start.index > limits[i]}
        sights = follow(list(reached.values()), step, Flow())
        for (i, motion), sight in zip(list(reached.items()), sights, strict=True):
            if sight.is_found and not sight.blinked:
                path, reached[i] = sight.path, sight.motion
            else:
                path = while_shown(motion, step.frames, sight.path)
                del reached[i]
            if path and not paths[i]:
                frames = step.frames[len(path) - 1].index - step.start.index
                newest[i] = motion.arrived(path[-1], frames).at(motion.pose)
            kept = zip(step.frames, path, strict=False)
            paths[i] += [pose for frame, pose in kept if frame.index >= limits[i]]
    return list(zip(newest, paths, strict=True))


def _at_rest(motion: Motion, step: Step) -> Sight | None:
    """None if the line is not all where it was."""
    stays = [motion.pose] * len(step.frames)
    if not step.changed or not step.changed.touches(motion.box(step.end.size)):
        return Sight(motion, stays)
    match = _best_match(motion, step.end, [motion.pose])
    arrived = motion.arrived(match.pose, step.length)
    if not arrived.is_resting or not (match.is_whole or match.score > GOOD_FIT):
        return None
    middle = step.frames[(len(step.frames) - 1) // 2]
    blinked = middle is not step.end and not _best_match(motion, middle, [motion.pose]).is_found
    return Sight(arrived, [*stays[1:], match.pose], match, blinked=blinked)


def _moving(motion: Motion, flowed: Path, step: Step) -> Sight:
    match = _best_match(motion, step.end, [flowed[-1], motion.steady(step.length), motion.pose])
    if not match.is_whole and match.score < GOOD_FIT:
        thickness, travel = motion.ribbon.thickness, motion.distance(flowed[-1], motion.pose)
        along, across = (r * thickness + SEARCH_TRAVEL * travel for r in SEARCH)
        searched = motion.template.search(step.end.pyramid, flowed[-1], along, across)
        match = max(match, searched, key=lambda match: match.score)
    if not match.is_found:
        hidden = motion if motion.is_resting else motion.at(_likeliest(motion, flowed[-1], step))
        return Sight(hidden, flowed, match, False)
    arrived = motion.arrived(match.pose, step.length)
    if arrived.is_resting and motion.is_resting:
        return Sight(arrived, [match.pose] * len(flowed), match)
    path = bent(flowed, match.pose, step)
    if motion.distance(flowed[-1], match.pose) > JUMP * motion.ribbon.thickness:
        straight = bent([motion.pose] * len(path), match.pose, step)
        for i, frame in enumerate(step.frames[:-1]):
            between = _best_match(motion, frame, [straight[i], path[i], motion.pose, match.pose])
            path[i] = between.pose if between.is_found else straight[i]
    return Sight(arrived, path, match)


def _likeliest(motion: Motion, flowed: Array, step: Step) -> Array:
    """The flow may be that of what hides a line. The camera's motion and its own can outvote it."""
    if not step.camera:
        return flowed
    poses = flowed, step.camera.matrix @ motion.pose, motion.steady(step.length)
    return min(poses, key=lambda pose: sum(motion.distance(pose, other) for other in poses))


def _best_match(motion: Motion, frame: HeldFrame, guesses: Sequence[Array]) -> Match:
    """The first guess that fits well, or else the best, aligned."""
    matches: list[Match] = []
    for pose in guesses:
        if not any(np.array_equal(pose, match.pose) for match in matches):
            matches.append(motion.template.match(frame.pyramid, pose))
            if matches[-1].score > GOOD_GUESS:
                break
    best = max(matches, key=lambda match: match.score)
    return motion.template.aligned(best, resting=best.pose is motion.pose)
