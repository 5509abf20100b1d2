"""Carries lines from frame to frame along the optical flow, all in one call.

Points are complex numbers here, so a line's move is `point * turn + offset`.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import interpolate
from linetrail.tracking.camera import optical_flow
from linetrail.tracking.frames import HeldFrame, Step
from linetrail.tracking.motion import Motion, Path

ALONG = np.linspace(0.1, 0.9, 5)  # shares of a line's length at which its flow is measured
STRAY, STRAY_SHARE = 0.7, 0.08  # a point is off the line: thumbnail pixels, and of its distance
SHORTEST_ARM = 5.0  # thumbnail pixels; points nearer to the middle say little about turning


class Flow:
    """For one step. A line that has been carried over some of its frames goes on from there."""

    def __init__(self) -> None:
        self._moves: dict[Motion, list[tuple[complex, complex]]] = {}  # turn and offset, by frame

    def paths(self, motions: Sequence[Motion], step: Step) -> list[Path]:
        moves = [self._moves.setdefault(motion, []) for motion in motions]
        if not motions:
            return []
        points = np.array([_points(motion) for motion in motions])
        for done, (before, after) in enumerate(pairwise([step.start, *step.frames])):
            if behind := [i for i, own in enumerate(moves) if len(own) == done]:
                self._carry([motions[i] for i in behind], points[behind], before, after)
        turns, offsets = np.array(moves).transpose(2, 0, 1)
        matrices = np.zeros((*turns.shape, 3, 3))
        matrices[..., 0, :] = np.stack([turns.real, -turns.imag, offsets.real], -1)
        matrices[..., 1, :] = np.stack([turns.imag, turns.real, offsets.imag], -1)
        matrices[..., 2, 2] = 1
        return [list(path) for path in matrices @ np.array([m.pose for m in motions])[:, None]]

    def _carry(
        self, motions: list[Motion], points: Array, before: HeldFrame, after: HeldFrame
    ) -> None:
        histories = [[(1, 0j), *self._moves[motion]] for motion in motions]
        turn, offset = np.array([history[-1] for history in histories]).T[..., None]
        if before.grey is not after.grey:
            now = points * turn + offset
            if len(histories[0]) > 1:
                last_turn, last_offset = np.array([h[-2] for h in histories]).T[..., None]
                expected = now - (points * last_turn + last_offset)
            else:
                frames = after.index - before.index
                expected = np.array([[complex(*m.travel(frames))] for m in motions]) + 0 * now
            more, further = _fitted_move(before, after, now, expected)
            turn, offset = turn * more, offset * more + further
        for motion, move in zip(motions, np.hstack([turn, offset]).tolist(), strict=True):
            self._moves[motion].append(tuple(move))


def bent(path: Path, last: Array, step: Step) -> Path:
    """A path, corrected little by little so that it ends in the pose `last`."""
    error = last - path[-1]
    shares = step.shares
    return [*(pose + share * error for pose, share in zip(path[:-1], shares, strict=False)), last]


def _points(motion: Motion) -> Array:
    centre, (start, end) = motion.ribbon.centre, motion.template.shown
    at = (start + ALONG * (end - start)) * (len(centre) - 1)
    return interpolate(at, np.arange(len(centre)), centre).view(complex)[:, 0]


def _fitted_move(
    before: HeldFrame, after: HeldFrame, points: Array, expected: Array
) -> tuple[Array, Array]:
    """The turn and offset of each row of points. A line that is not found goes on as expected."""
    scale = before.grey.shape[1] / before.size[0]
    starts, guesses = (
        (places * scale).astype(np.complex64).reshape(-1, 1).view(np.float32) - 0.5
        for places in (points, points + expected)
    )
    ends, found = optical_flow(before.grey, after.grey, starts, guesses)
    found = found.reshape(points.shape)
    moved = np.where(
        found, (ends - starts).view(np.complex64).reshape(points.shape) / scale, expected
    )
    disagreement = (abs(moved[:, :, None] - moved[:, None]) * found[:, None]).sum(2) + 1e6 * ~found
    usual = np.arange(len(points)), disagreement.argmin(1)
    leeway = STRAY / scale + STRAY_SHARE * abs(points - points[usual][:, None])
    weights = (abs(moved - moved[usual][:, None]) < leeway) * (found + 1e-6)
    weights /= weights.sum(1, keepdims=True)
    middle, travel = ((weights * values).sum(1, keepdims=True) for values in (points, moved))
    arms = points - middle
    spread = (weights * abs(arms) ** 2).sum(1, keepdims=True) + (SHORTEST_ARM / scale) ** 2
    twist = (weights * arms.conj() * (moved - travel)).sum(1, keepdims=True) / spread
    return 1 + twist, travel - twist * middle
