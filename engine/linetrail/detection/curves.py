"""Smooth ribbons through points: x(s) and y(s) over arc length (Sain 3.2.1)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon, arc_lengths, unit

DEGREE = 4
STRAIGHT = 0.13  # thicknesses that a line may stray from its chord and keep four corners
RULED = 0.01  # thicknesses; points that stray less from a straight line need no fit
DESCENDER = 0.25  # thicknesses of tilt or taper that a "p" at one end gives a level line
POINT_SPACING = 0.3  # radians of turn between a curved outline's points


def extent(values: Array) -> float:
    return float(values.max() - values.min())


def direction(angle: float) -> Array:
    return np.array([math.cos(angle), math.sin(angle)])


def straight_ribbon(points: Array, heading: Array, thickness: Array) -> Ribbon:
    """The ribbon through the points' mean that spans them along `heading`."""
    count, span = len(points), extent(points @ heading)
    middle, mean = points.sum(0) / count, float(thickness.sum()) / count
    if span > 2 * mean and abs(heading[1]) * span < DESCENDER * mean:
        heading = np.array([np.sign(heading[0]), 0.0])
    along = points @ heading - middle @ heading
    ends = np.array([[along.min() - 0.01], [along.max() + 0.01]])
    # Perspective shows only over a length; on a short line a slope is noise.
    taper = (along @ thickness) / (along @ along + count * mean**2 / 2)
    if abs(taper) * span < DESCENDER * mean:
        taper = 0.0
    centre = middle + ends * heading
    up = np.maximum(mean + taper * ends, mean / 2) * (heading[1] / 2, -heading[0] / 2)
    return Ribbon(centre + up, centre - up)


def principal_axis(points: Array) -> Array:
    x, y = (points - points.sum(0) / len(points)).T
    return direction(math.atan2(2 * (x @ y), x @ x - y @ y) / 2)


def fit_ribbon(points: Array, along: Array, thickness: Array) -> Ribbon:
    """Fit a curve to points whose distance along it is known. It is straight if it can be."""
    span, typical = extent(along), float(thickness.mean())
    heading = principal_axis(points)
    if extent(points @ (heading[1], -heading[0])) < RULED * typical:
        return straight_ribbon(points, heading, thickness)
    position = 2 * (along - along.min()) / max(span, 1e-6) - 1
    degree = int(np.clip(span / typical / 1.1, 1, DEGREE))
    if degree >= DEGREE:
        # Past a half circle a quartic cuts corners, so each further quarter turn earns a degree.
        chord = np.hypot(*(points[along.argmax()] - points[along.argmin()]))
        degree += int(np.interp(chord / span, [0, 0.3, 0.64], [4, 2, 0]))
    basis = chebvander(position, degree)
    steady = np.diag([0, 0, *[1e-4 * len(points)] * (degree - 1)])  # sparse points cannot swing it
    fitted = np.linalg.solve(basis.T @ basis + steady + 1e-9 * np.eye(degree + 1), basis.T @ points)
    trace = chebvander(np.linspace(-1, 1, 17), degree) @ fitted
    heading = principal_axis(trace)
    if extent(trace @ (heading[1], -heading[0])) < 2 * STRAIGHT * typical:
        return straight_ribbon(points, heading, thickness)
    steps = unit(np.diff(trace, axis=0))
    turn = np.arccos((steps[1:] * steps[:-1]).sum(1).clip(-1, 1)).sum()
    samples = chebvander(np.linspace(-1, 1, int(np.clip(3 + turn / POINT_SPACING, 4, 24))), degree)
    widths = np.linalg.lstsq(basis[:, :2], thickness)[0]
    return Ribbon.around(samples @ fitted, (samples[:, :2] @ widths).clip(0.5 * typical))


def join(ribbons: Sequence[Ribbon]) -> Ribbon:
    """One ribbon through several that follow each other, end to start."""
    if len(ribbons) == 1:
        return ribbons[0]
    step = np.mean([ribbon.thickness for ribbon in ribbons]) / 3
    parts = [ribbon.resampled(int(ribbon.length / step) + 2) for ribbon in ribbons]
    along: list[Array] = []
    for before, part in zip([None, *parts], parts, strict=False):
        start = 0.0
        if before:
            heading = unit(before.centre[-1] - before.centre[-2] + part.centre[1] - part.centre[0])
            start = along[-1][-1] + (part.centre[0] - before.centre[-1]) @ heading
        along.append(start + arc_lengths(part.centre))
    centres = np.concatenate([part.centre for part in parts])
    return fit_ribbon(
        centres, np.concatenate(along), np.concatenate([p.thicknesses for p in parts])
    )
