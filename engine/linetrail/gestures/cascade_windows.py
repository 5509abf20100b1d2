"""Estimates the text's size and skew from edges in ever larger windows (thesis 2.2)."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import unit
from linetrail.geometry.transforms import project
from linetrail.gestures.sub_region import Estimate, ink_plane, warp
from linetrail.options import Gesture

WINDOW = 100  # pixels: every window is resized to this square
FIRST_WINDOW = 50
GROWTH = 1.5
USER_REGION = 7  # pixels of the window around the gesture
CHARACTER_SIZES = (9, 45)  # pixels of the window; anything larger is too near its border
WIDEST_STROKE = 12
PAIRED_SHARE = 0.45  # of a character's edge pixels face an opposite edge across a stroke
LEAST_GRADIENT = 40  # of the Sobel filter: below this a window is blank
SKEWS = np.radians(np.arange(-90, 90, 1.5))
LONG_SWIPE = 3.0  # characters; a swipe this long shows the direction better than they do


def estimates_from_edges(picture: Array, gesture: Gesture) -> list[Estimate]:
    """What each window makes of the text, the one with most edges of whole characters first.

    The thesis stops at the first window with any, but that is often the hole in a larger letter.
    """
    stroke = np.array([gesture.start, gesture.end or gesture.start])
    seen: list[list[Array]] = []
    side = float(FIRST_WINDOW)
    while side < 3 * max(picture.shape[:2]):
        matrix = np.diag([WINDOW / side, WINDOW / side, 1])
        matrix[:2, 2] = WINDOW / 2 - project(stroke.mean(axis=0), matrix)
        plane = ink_plane(warp(picture, matrix, (WINDOW, WINDOW)), np.s_[30:70, 30:70])
        if characters := _at_gesture(edge_characters(plane)):
            seen.append([project(character, np.linalg.inv(matrix)) for character in characters])
        side *= GROWTH
    seen.sort(key=lambda characters: -sum(map(len, characters)))
    distinct: list[Estimate] = []
    for estimate in (e for characters in seen for e in _measures(characters, stroke)):
        if not any(estimate.is_like(known) for known in distinct):
            distinct.append(estimate)
    return distinct


def edge_characters(grey: Array) -> list[Array]:
    """The (n, 2) points of each edge component that lies clear of the border and has strokes."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0.6)
    gradient = np.dstack([cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0)])
    strong = max(0.6 * float(np.percentile(np.hypot(*gradient.T), 95)), LEAST_GRADIENT)
    edges = cv2.Canny(smooth, strong / 2, strong, L2gradient=True)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(edges)
    ys, xs = np.nonzero(edges)
    points, owners = np.stack([xs, ys], axis=1), labels[ys, xs]
    paired = np.bincount(owners, _has_opposite_edge(points, unit(gradient), edges), count)
    return [
        points[owners == label] + 0.5
        for label, (x, y, width, height, area) in enumerate(boxes)
        if label
        and min(x, y) > 0
        and max(x + width, y + height) < WINDOW
        and max(width, height) >= CHARACTER_SIZES[0]
        and min(width, height) <= CHARACTER_SIZES[1]
        and paired[label] >= PAIRED_SHARE * area
    ]


def _has_opposite_edge(points: Array, normals: Array, edges: Array) -> Array:
    """Double-edge symmetry: across a stroke lies another edge, whose gradient is reversed."""
    own = normals[points[:, 1], points[:, 0]]
    steps = np.r_[-WIDEST_STROKE:-1, 2 : WIDEST_STROKE + 1]
    rays = np.rint(points[:, None] + steps[:, None] * own[:, None]).astype(int).clip(0, WINDOW - 1)
    xs, ys = rays[..., 0], rays[..., 1]
    is_reversed = (normals[ys, xs] * own[:, None]).sum(axis=2) < -0.8
    return np.asarray((is_reversed & (edges[ys, xs] > 0)).any(axis=1))


def _at_gesture(characters: list[Array]) -> list[Array]:
    """The largest character that overlaps the user's region, and the like ones chained to it."""

    def gap(a: Array, b: Array) -> float:
        return float(np.maximum(a.min(0) - b.max(0), b.min(0) - a.max(0)).max())

    def size(character: Array) -> float:
        return float(np.ptp(character, axis=0).max())

    middle = np.full((1, 2), WINDOW / 2)
    touched = [c for c in characters if gap(c, middle) <= USER_REGION]
    chain = [max(touched, key=lambda c: size(c) - 2 * max(gap(c, middle), 0))] if touched else []
    for member in chain:
        chain += [
            c
            for c in characters
            if not any(c is known for known in chain)
            and 0.5 < size(c) / size(chain[0]) < 2
            and -0.3 * size(c) < gap(c, member) < 0.35 * size(member)
        ]
    return chain


def _measures(characters: list[Array], stroke: Array) -> Iterator[Estimate]:
    """A few characters often gather about the wrong direction, so the usual one is tried too."""
    dx, dy = stroke[1] - stroke[0]
    swiped = math.atan(dy / dx) if dx else math.pi / 2 * bool(dy)
    points = np.concatenate(characters)
    is_round = len(characters) == 1 and np.ptp(points[:, 0]) < 2 * np.ptp(points[:, 1])
    is_long = math.hypot(dx, dy) > LONG_SWIPE * np.ptp(characters[0], axis=0).max()
    angles = [swiped] if is_round or is_long else [skew(points), swiped]
    x, y = (characters[0].min(axis=0) + characters[0].max(axis=0)) / 2
    for angle in angles if is_long else [*angles, 0.0]:
        normal = np.array([-math.sin(angle), math.cos(angle)])
        size = np.percentile([np.ptp(character @ normal) for character in characters], 75)
        yield Estimate((x, y), max(float(size), 4.0), angle)


def skew(points: Array) -> float:
    """The direction about which the points' projections gather most tightly (eq. 2.2)."""
    centred = points - points.mean(axis=0)
    energy = np.abs(centred @ np.stack([-np.sin(SKEWS), np.cos(SKEWS)])).sum(axis=0)
    return float(SKEWS[energy.argmin()])
