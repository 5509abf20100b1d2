"""Where each line should be now: with the camera, along the optical flow, or at its own speed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import or_

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, bounds
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import IDENTITY, magnification, project, scaling, shift
from linetrail.tracking.changes import Change
from linetrail.tracking.moments import Moment

CORNERS = 60
FEWEST_CORNERS = 8
FLOW_WINDOW = 8  # thumbnail pixels; OpenCV is fastest on multiples of 8
FLOW_REACH = 64  # pixels around a line in which its flow is sought
FLOW_ERROR = 16.0  # mean grey levels between a point's window and its match
INLIER_DISTANCE = 0.8  # thumbnail pixels
STILL_DISTANCE = 0.06  # thumbnail pixels
PLANE_ERROR, PLANE_POINTS = 2.0, 16  # thumbnail pixels, and the fewest points that make a plane
LONG_FRAME = 0.06  # seconds, in which things can move further than the flow reaches
LINE_POINTS = np.array([[0.2], [0.5], [0.8]])  # shares of a line's length
SLOWEST = 0.6  # thicknesses a second: a slower line is at rest
JITTER = 0.12  # thicknesses that a line at rest may shake by
LARGE = 40.0  # pixels: thicker lines may move no further than one this thick
FAST_TURN = 0.3  # a second: radians, or the share by which a line stretches
SHORTEST_CRAWL = 8.0  # thicknesses
REST_SECONDS = 0.15  # a repeated frame does not stop a ticker

Path = list[Array]  # a pose for each frame of a step but its first


@dataclass(frozen=True, eq=False)
class CameraMotion:
    """An affine 3x3 matrix over a step, and the points of its first frame that moved so."""

    matrix: Array
    witnesses: Array
    is_still: bool = False

    def shows_background(self, text: Sequence[Box]) -> bool:
        """False if it may be only the text that moved so."""
        boxes, points = np.reshape(text, (-1, 4)), self.witnesses[:, None]
        on_text = ((points >= boxes[:, :2]) & (points <= boxes[:, 2:])).all(axis=2)
        off_text = len(points) - int(np.count_nonzero(np.any(on_text, axis=1)))
        return off_text >= max(FEWEST_CORNERS / 2, len(points) / 3)


class Step:
    """The way over some frames, forwards or backwards in time."""

    def __init__(self, moments: Sequence[Moment]) -> None:
        self.moments, self.start, self.end = moments, moments[0], moments[-1]
        self.seconds = self.end.time - self.start.time
        self._crossed = moments[:-1] if self.seconds < 0 else moments[1:]
        self.cut = any(moment.cut for moment in self._crossed)

    @cached_property
    def parts(self) -> list[Step]:
        """The same way, a frame at a time."""
        return [Step(pair) for pair in pairwise(self.moments)]

    @cached_property
    def shares(self) -> list[float]:
        """How far along the way each frame after the first lies."""
        times = (moment.time - self.start.time for moment in self.moments[1:])
        return [time / self.seconds if self.seconds else 1.0 for time in times]

    @cached_property
    def changed(self) -> Change | None:
        changes = [moment.changed for moment in self._crossed if moment.changed]
        return reduce(or_, changes) if changes else None

    @cached_property
    def camera(self) -> CameraMotion | None:
        """None where no one motion explains the picture."""
        if self.changed is None:
            return CameraMotion(IDENTITY, np.empty((0, 2)), is_still=True)
        grey = self.start.grey
        corners = None if self.cut else _corners(grey)
        if corners is None or len(corners) < FEWEST_CORNERS:
            return None
        moved, found = _flow(grey, self.end.grey, corners, corners.copy())
        before, after = corners[found], moved[found]
        enlarge = scaling(grey.shape[::-1], self.end.size) @ shift(0.5, 0.5)
        places = before * enlarge.diagonal()[:2]
        still = np.abs(after - before).max(axis=1, initial=0) < STILL_DISTANCE
        if still.sum() > max(0.5 * len(before), len(corners) / 5):
            return CameraMotion(IDENTITY, places[still], is_still=True)
        if len(before) < FEWEST_CORNERS:
            return None
        affine, inliers = cv2.estimateAffine2D(
            before, after, ransacReprojThreshold=INLIER_DISTANCE, maxIters=60, refineIters=1
        )
        agree = inliers.ravel() == 1
        if agree.sum() < max(FEWEST_CORNERS, len(corners) / 5):
            return None
        matrix = enlarge @ np.vstack([affine, (0, 0, 1)]) @ np.linalg.inv(enlarge)
        return CameraMotion(matrix, places[agree]) if 0.6 < magnification(affine) < 1.6 else None

    @cached_property
    def plane(self) -> Array | None:
        """The homography of the largest flat thing that moved, however far: a lorry's side, say."""
        if not self.changed or min(self.end.grey.shape) < 4 * FLOW_WINDOW:
            return None
        (before, ours), (after, theirs) = self.start.features, self.end.features
        if ours is None or theirs is None:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(ours, theirs)
        pairs = np.array([(before[m.queryIdx], after[m.trainIdx]) for m in matches])
        pairs = pairs[np.ptp(pairs, axis=1).max(axis=1) > PLANE_ERROR] / self.changed.scale
        if len(pairs) < PLANE_POINTS:
            return None
        error = PLANE_ERROR / self.changed.scale
        matrix, agree = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, error, None, 300)
        return matrix if matrix is not None and agree.sum() >= PLANE_POINTS else None

    @cached_property
    def scroll(self) -> Array:
        """The one shift that explains most of what changed, however far that is."""
        assert self.changed is not None
        moved = cv2.dilate(self.changed.pixels, np.ones((3, 3), np.uint8)) > 0
        edges = [cv2.Laplacian(m.grey, cv2.CV_32F) * moved for m in (self.start, self.end)]
        if min(moved.shape) < FLOW_WINDOW:
            return IDENTITY
        return shift(*np.divide(cv2.phaseCorrelate(*edges)[0], self.changed.scale))


@dataclass(eq=False)
class Motion:
    """A line's pose, and how it has been moving."""

    ribbon: Ribbon  # in the line's own coordinates
    pose: Array
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # pixels a second
    turning: Array = field(default_factory=lambda: np.zeros((2, 2)))  # and zooming, a second
    flow: Array = field(default_factory=lambda: np.zeros(2))  # the same, on the latest frame
    seconds_still: float = math.inf
    coasted: Path = field(default_factory=list)  # over the frames since it was last examined

    @property
    def resting(self) -> bool:
        return self.seconds_still >= REST_SECONDS

    @property
    def thickness(self) -> float:
        return self.ribbon.thickness * magnification(self.pose)

    @property
    def turns_fast(self) -> bool:
        return bool(abs(self.turning).max() > FAST_TURN)

    @property
    def crawls(self) -> bool:
        """Whether it runs level along itself, as a ticker does."""
        x, y = np.abs(self.velocity)
        run, rise = np.abs(self.pose[:2, :2] @ (self.ribbon.centre[-1] - self.ribbon.centre[0]))
        return bool(x > self.thickness and y < 0.04 * x and rise < 0.04 * run)

    def centre(self, pose: Array) -> Array:
        return np.asarray(pose[:2, :2] @ self.ribbon.middle + pose[:2, 2])

    def distance(self, a: Array, b: Array) -> float:
        """How far apart two poses put the line's ends, in thicknesses."""
        if a is b:
            return 0.0
        ends = cv2.transform(self.ribbon.centre[None, :: len(self.ribbon.top) - 1], (a - b)[:2])
        return cv2.norm(ends, cv2.NORM_INF) / self.thickness

    def steady(self, step: Step) -> Path:
        seconds = [part.seconds for part in step.parts]
        poses = accumulate(
            seconds, lambda pose, s: self.moved(pose, self.velocity * s, s), initial=self.pose
        )
        return list(poses)[1:]

    def carried(self, step: Step, matrix: Array) -> Path:
        return bent([self.pose] * len(step.shares), matrix @ self.pose, step)

    def on_plane(self, step: Step) -> Path | None:
        if abs(step.seconds) < LONG_FRAME * len(step.shares) or step.plane is None:
            return None
        corners = project(self.ribbon.polygon, self.pose)
        return self._carried_to(step, corners, project(corners, step.plane), self.thickness)

    def flowed(self, step: Step) -> Path | None:
        """Along the flow around the line, which also shows how it turns and stretches."""
        around = self.ribbon.moved(self.pose).padded(0.5, 0.7)
        count = min(max(round(around.length / around.thickness * 2), 3), 9)
        pixel = max(
            self.thickness / FLOW_WINDOW, math.hypot(*self.velocity) * abs(step.seconds) / 30
        )
        (before, to_level), (after, _) = (m.pyramid.level(0, pixel) for m in (step.start, step.end))
        points = project(around.grid(count, 3).reshape(-1, 2), to_level)
        guesses = points + to_level[:2, :2] @ self.velocity * step.seconds
        left, top, right, bottom = bounds(
            np.vstack([points, guesses]), before.shape[::-1], FLOW_REACH
        )
        if min(right - left, bottom - top) < FLOW_WINDOW:
            return None
        to_window = shift(-left, -top) @ to_level
        points, guesses = ((p - (left, top)).astype(np.float32) for p in (points, guesses))
        before, after = (image[top:bottom, left:right].copy() for image in (before, after))
        moved, found = _flow(before, after, points, guesses, 2 * FLOW_WINDOW, levels=2)
        if found.sum() < 4:
            return None
        before, after = (project(p[found], np.linalg.inv(to_window)) for p in (points, moved))
        return self._carried_to(step, before, after, 1.5 / magnification(to_window))

    def _carried_to(self, step: Step, before: Array, after: Array, error: float) -> Path | None:
        affine, _ = cv2.estimateAffine2D(before, after, None, cv2.RANSAC, error, 40)
        if affine is None or not 0.6 < magnification(affine) < 1.6:
            return None
        return self.carried(step, np.vstack([affine, (0, 0, 1)]))

    def moved(self, pose: Array, offset: Array, seconds: float) -> Array:
        """A pose, shifted by `offset` and turned for so long."""
        moved = pose.copy()
        turn = self.turning * seconds
        turn = (turn + turn @ turn / 2) @ pose[:2, :2]
        moved[:2, :2] += turn
        moved[:2, 2] += offset - turn @ self.ribbon.middle
        return moved

    def arrive(self, pose: Array, seconds: float) -> None:
        """Take the pose in which the line was found after so long."""
        travel = self.centre(pose) - self.centre(self.pose)
        distance = self.distance(pose, self.pose) * max(self.thickness / LARGE, 1)
        least = JITTER / REST_SECONDS if self.resting else SLOWEST
        if distance <= min(least * abs(seconds), JITTER):
            self.seconds_still += abs(seconds)
            if self.resting:
                self.velocity, self.turning = np.zeros(2), np.zeros((2, 2))
        elif seconds:
            turn = pose[:2, :2] @ np.linalg.inv(self.pose[:2, :2])
            turning = (turn - np.linalg.inv(turn)) / (2 * seconds)
            weight = min(abs(seconds) / 0.2, 0.9)  # over a short step it is mostly noise
            self.turning = self.turning + weight * (turning - self.turning)
            self.velocity, self.seconds_still = travel / seconds, 0.0
            self.flow = self.flow if self.coasted else self.velocity
        self.pose = pose


def bent(path: Path, last: Array, step: Step) -> Path:
    """A path, corrected little by little so that it ends in the pose `last`."""
    if last is path[-1]:
        return path
    error = last - path[-1]
    return [
        *(pose + share * error for pose, share in zip(path, step.shares[:-1], strict=False)),
        last,
    ]


def coast(motions: Sequence[Motion], step: Step) -> None:
    """Add one frame to each line's `coasted` path, with one call of the optical flow."""
    if not motions:
        return
    poses = [motion.coasted[-1] if motion.coasted else motion.pose for motion in motions]
    if step.changed is None or not step.seconds:
        for motion, pose in zip(motions, poses, strict=True):
            motion.coasted.append(pose)
        return
    scale, matrices = step.changed.scale, np.array(poses)
    ends = np.array([motion.ribbon.centre[[0, -1]] for motion in motions])
    own = ends[:, :1] + LINE_POINTS * (ends[:, 1:] - ends[:, :1])
    points = (own @ matrices[:, :2, :2].swapaxes(1, 2) + matrices[:, None, :2, 2]) * scale - 0.5
    expected = np.array([motion.flow for motion in motions]) * step.seconds
    before = points.astype(np.float32).reshape(-1, 2)
    guesses = (points + expected[:, None] * scale).astype(np.float32).reshape(-1, 2)
    after, found = _flow(step.start.grey, step.end.grey, before, guesses, levels=2)
    found &= not step.cut
    shifts = np.where(found[:, None], (after - before) / scale, np.nan).reshape(points.shape)
    counts = found.reshape(points.shape[:2]).sum(1)
    ordered, lines = np.sort(shifts, axis=1), np.arange(len(motions))
    medians = (ordered[lines, (counts - 1) // 2] + ordered[lines, counts // 2]) / 2
    offsets = np.where(counts[:, None] > 0, medians, expected)
    for motion, pose, offset in zip(motions, poses, offsets, strict=True):
        motion.coasted.append(motion.moved(pose, offset, step.seconds))
        motion.flow = offset / step.seconds if offset.any() else motion.flow


def _corners(grey: Array) -> Array | None:
    """Found at half size, which is a quarter of the work and near enough."""
    if min(grey.shape) < 2 * FLOW_WINDOW:
        return None
    small = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    corners = cv2.goodFeaturesToTrack(small, CORNERS, 0.005, max(small.shape) / 20)
    return None if corners is None else corners[:, 0] * 2


def _flow(
    before: Array,
    after: Array,
    points: Array,
    guesses: Array,
    window: int = FLOW_WINDOW,
    levels: int = 3,
) -> tuple[Array, Array]:
    """Where the points went, and which of them were found."""
    moved, status, error = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        guesses,
        winSize=(window, window),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return moved, (status.ravel() == 1) & (error.ravel() < FLOW_ERROR)
