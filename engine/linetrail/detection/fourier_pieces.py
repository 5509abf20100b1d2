"""Stages 1 and 3 without a model: pieces from the Fourier masks at every scale (Sain 3.1)."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np
import shapely

from linetrail.detection.fourier_mask import DIRECTIONS, differences, text_levels
from linetrail.detection.pieces import MOST_CELLS, MOST_PIECES, Piece, along_axes
from linetrail.detection.skeletons import branches, open_holes
from linetrail.geometry import Array
from linetrail.geometry.nearest import nearest
from linetrail.geometry.pixels import resized
from linetrail.geometry.ribbon import Ribbon

LONGEST_SIDE, LARGEST_ZOOM = 1200, 1.5  # px and scale of the finest level
SCALE_STEP = 1.5
THICKNESSES = (8.5, 30.0)  # px at one scale; thinner or thicker text is another scale's business
LEAST_LENGTH = 1.4  # thicknesses
SOLID_BAR = 0.7  # a blob that fills this much of its bar is straight, and needs no thinning
ASKEW = 0.35  # the sine of the angle by which a bar may differ from its window
BENT_LENGTH = 4.0  # thicknesses; a shorter blob is not worth thinning
MOST_BENT = 4  # blobs thinned at a scale, the largest first
MARGIN = 0.05  # thicknesses; a mask leaves out part of each ascender and descender
SAME_ENDS = 0.3  # thicknesses by which two masks may differ about one piece


def pyramid(image: Array) -> Iterator[tuple[Array, float]]:
    """The picture in grey at each scale, with the picture pixels that one of its own spans."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = min(LONGEST_SIDE / max(grey.shape), LARGEST_ZOOM)
    while min(grey.shape) * scale > 2 * THICKNESSES[0]:
        width, height = (round(side * scale) for side in grey.shape[::-1])
        yield resized(grey, (width, height)), 1 / scale
        scale /= SCALE_STEP


def fourier_pieces(image: Array, sigma: float) -> list[Piece]:
    """Pieces overlap, as the masks do. Verification chooses among them."""
    ribbons: list[Ribbon] = []
    for grey, cell in pyramid(image):
        for angle, difference in zip(DIRECTIONS, differences(grey, sigma), strict=True):
            masks = [(difference > level).view(np.uint8) for level in text_levels(difference)]
            for mask in masks:
                ribbons += bars(mask, angle, cell)
            if not angle:
                ribbons += bends(masks[len(masks) // 2], cell)
    return merged(ribbons)


def outlines(mask: Array) -> Iterator[tuple[Array, float]]:
    """The (n, 2) outline and the area of each blob, also of one inside another's hole."""
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if (area := -cv2.contourArea(outline, oriented=True)) > THICKNESSES[0] ** 2:
            yield outline[:, 0], area


def spread_of(moments: dict[str, float]) -> tuple[float, float, float]:
    """The angle, length and breadth of the bar that has a blob's spread."""
    area, xx, xy, yy = (moments[name] for name in ("m00", "mu20", "mu11", "mu02"))
    excess = math.hypot(2 * xy, xx - yy)
    length, breadth = (math.sqrt(6 * max(xx + yy + e, 0) / area) for e in (excess, -excess))
    return math.atan2(2 * xy, xx - yy) / 2, length, breadth + 1


def bars(mask: Array, direction: float, cell: float) -> Iterator[Ribbon]:
    """The straight blobs that lie along the mask's own window."""
    for outline, area in outlines(mask):
        angle, length, breadth = spread_of(moments := cv2.moments(outline))
        if (
            THICKNESSES[0] < breadth < min(THICKNESSES[1], length / LEAST_LENGTH)
            and area > SOLID_BAR * (breadth - 1) * length
            and abs(math.sin(angle - direction)) < ASKEW
        ):
            heading = np.array([math.cos(angle), math.sin(angle)])
            middle = np.array([moments["m10"], moments["m01"]]) / area
            along = (outline - middle) @ heading
            ends = middle + 0.5 + np.outer([along.min() + 1, along.max() - 1], heading)
            yield Ribbon.around(ends * cell, breadth * cell)


def bends(mask: Array, cell: float) -> Iterator[Ribbon]:
    """The skeleton branches of blobs that are as wide as text, and bend or fork."""
    bent = []
    for outline, area in outlines(mask):
        width = 2 * area / cv2.arcLength(outline, closed=True)
        if THICKNESSES[0] * 0.8 < width < THICKNESSES[1] and area > BENT_LENGTH * width**2:
            _, length, breadth = spread_of(cv2.moments(outline))
            if area < (SOLID_BAR + 0.1) * (breadth - 1) * length:
                bent.append((area, outline))
    for _, outline in sorted(bent, key=lambda pair: -pair[0])[:MOST_BENT]:
        x, y, width, height = cv2.boundingRect(outline)
        blob = np.zeros((height, width), np.uint8)
        cv2.fillPoly(blob, [outline], 1, offset=(-x, -y))
        place = np.array([[cell, 0, cell * (x - 1)], [0, cell, cell * (y - 1)], [0, 0, 1]])
        for ribbon in skeleton_ribbons(np.pad(blob & mask[y : y + height, x : x + width], 1)):
            if THICKNESSES[0] < ribbon.thickness < min(THICKNESSES[1], ribbon.length / 2):
                yield ribbon.moved(place)


def skeleton_ribbons(blob: Array) -> list[Ribbon]:
    depth = cv2.distanceTransform(blob, cv2.DIST_L2, 3)
    solid = open_holes(blob, depth, 8 * float(depth.max()) ** 2)
    depth = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
    points = np.argwhere(solid)[:, ::-1] + 0.5
    points = points[:: len(points) // MOST_CELLS + 1]
    axes, widths = [], []
    for axis in branches(solid):
        radii = depth[axis[:, 1].astype(int), axis[:, 0].astype(int)]
        radius = np.percentile(radii, 75)
        # Where the blob thins out at its ends, the skeleton is running into a corner.
        first, last = np.flatnonzero(radii >= 0.7 * radius)[[0, -1]]
        if last > first:
            axes.append(axis[first : last + 1])
            widths.append(np.full(last + 1 - first, 2.0 * radius))
    if not axes:
        return []
    thickness = np.concatenate(widths)[nearest(np.concatenate(axes), points)[:, 0]]
    return [ribbon for ribbon, _ in along_axes(axes, points, thickness)]


def _alike(corners: Array, reach: Array) -> list[list[int]]:
    """For each row, those in which no coordinate differs by more than its reach."""
    firsts, margins = corners[:, :2], reach[:, None]
    around = shapely.box(*(firsts - margins).T, *(firsts + margins).T)
    rows, others = shapely.STRtree(shapely.points(firsts)).query(around)
    is_alike = np.abs(corners[rows] - corners[others]).max(1) <= reach[rows]
    groups: list[list[int]] = [[] for _ in corners]
    for row, other in zip(rows[is_alike].tolist(), others[is_alike].tolist(), strict=True):
        groups[row].append(other)
    return groups


def merged(ribbons: list[Ribbon]) -> list[Piece]:
    """One piece for those that differ little. Text stands in many masks, so they are its score."""
    if not ribbons:
        return []
    ribbons = [ribbon.from_left_or_top() for ribbon in ribbons]
    corners = np.array([[r.top[0], r.top[-1], r.bottom[0], r.bottom[-1]] for r in ribbons])
    corners = corners.reshape(-1, 8)
    reach = SAME_ENDS * np.array([ribbon.thickness for ribbon in ribbons])
    groups = _alike(corners, reach)
    pieces, taken = list[Piece](), set[int]()
    for index in sorted(range(len(ribbons)), key=lambda index: -len(groups[index])):
        if index not in taken and len(pieces) < MOST_PIECES:
            group, ribbon = groups[index], ribbons[index]
            taken.update(group)
            if len(ribbon.top) == 2:
                ribbon = Ribbon(*corners[group].mean(0).reshape(2, 2, 2))
            pieces.append(Piece(ribbon.padded(0, MARGIN), (len(group) + 2) / (len(group) + 3)))
    return pieces
