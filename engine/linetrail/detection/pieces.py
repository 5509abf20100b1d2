"""Stage 3: from a text map to pieces of line, each with two ends and a direction."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.detection.curves import (
    direction,
    extent,
    fit_ribbon,
    principal_axis,
    straight_ribbon,
)
from linetrail.detection.skeletons import branches, open_holes
from linetrail.detection.text_map import CORE_HALF_WIDTH, CORE_SETBACK, TextMap
from linetrail.geometry import Array
from linetrail.geometry.nearest import nearest
from linetrail.geometry.ribbon import Ribbon, arc_lengths, unit

CORE_THRESHOLD = 0.5
LEAST_CORE = 0.04  # square thicknesses; a lone "1" has about 0.08
SKELETON_CELLS = 12  # a thickness; blobs are thinned at this resolution
MOST_PIECES = 1000  # a picture, the largest first; bounds the work on noise
MOST_CELLS = 3000  # of a blob, used to fit its curve


@dataclass(frozen=True, eq=False)
class Piece:
    ribbon: Ribbon
    score: float
    mapped_thickness: float = 0.0  # px, as the text map saw it
    is_cut: bool = False  # by the edge of a window
    sample: Ribbon | None = None  # the part that is searched and verified, if not all of it


def blobs(mask: Array, least_area: int) -> list[tuple[Array, tuple[slice, slice]]]:
    """Each connected part of a mask, cut to its box, with that box."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return []
    marked = mask[top : top + height, left : left + width]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marked, connectivity=4)
    largest_first = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")
    found = []
    for label in largest_first[:MOST_PIECES].tolist():
        x, y, width, height, area = stats[label].tolist()
        if area < least_area:
            break
        blob = (labels[y : y + height, x : x + width] == label).view(np.uint8)
        found.append((blob, np.s_[top + y : top + y + height, left + x : left + x + width]))
    return found


def pieces_of_map(text_map: TextMap, least_score: float = 0.0) -> list[Piece]:
    pieces, cell_area = [], text_map.cell.prod()
    log_thickness, cosine, sine = text_map.geometry
    for blob, box in blobs((text_map.core > CORE_THRESHOLD).view(np.uint8), 3):
        y, x = np.divmod(np.flatnonzero(blob.view(bool)), blob.shape[1])
        area = len(x) * cell_area
        every = len(x) // MOST_CELLS + 1
        x, y = x[::every] + box[1].start, y[::every] + box[0].start
        strength = text_map.core[y, x]
        if strength.sum() < least_score * len(x):
            continue
        coarse = y >> 1, x >> 1
        thickness = np.exp(log_thickness[coarse], dtype=float)
        typical = float(thickness.sum()) / len(x)
        if area < LEAST_CORE * typical**2:
            continue
        points = (np.array([x, y]).T + 0.5) * text_map.cell  # by column, which sums far faster
        heading = principal_axis(points)
        if extent(points @ heading) <= 2 * typical:  # too short to show its own direction
            heading = direction(math.atan2(sine[coarse].sum(), cosine[coarse].sum()) / 2)
        cores = []
        if not is_straight(points, heading, typical):
            zoom = min(SKELETON_CELLS * text_map.cell[0] / typical, 2)
            axes = axes_of(blob, text_map.core[box], zoom)
            corner = np.array([box[1].start, box[0].start])
            cores = along_axes(
                [(axis + corner) * text_map.cell for axis in axes], points, thickness
            )
        parts = [(core, strength[members]) for core, members in cores]
        for core, strengths in parts or [(straight_ribbon(points, heading, thickness), strength)]:
            reach = (core.length + text_map.cell[0]) / core.thickness
            # A line shorter than it is thick had its core set back by less.
            whole = min(reach + 2 * CORE_SETBACK, reach / (1 - 2 * CORE_SETBACK))
            ribbon = core.padded((whole - core.length / core.thickness) / 2, 0)
            pieces.append(Piece(ribbon.from_left_or_top(), float(strengths.sum()) / len(strengths)))
    return pieces


def is_straight(points: Array, heading: Array, thickness: float) -> bool:
    """A core no wider than one line's has a straight skeleton, so thinning it can be skipped."""
    across = points @ (heading[1], -heading[0])
    across -= across.sum() / len(across)
    is_narrow = across @ across < len(across) * (0.8 * CORE_HALF_WIDTH * thickness) ** 2
    return bool(is_narrow or extent(points @ heading) < 1.2 * thickness)


def axes_of(blob: Array, strength: Array, zoom: float) -> list[Array]:
    """Skeleton branches of a core, in the blob's own cells."""
    size = [max(round(side * zoom), 1) for side in blob.shape[::-1]]
    small = (cv2.resize(blob * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 110).view(
        np.uint8
    )
    small = open_holes(
        np.pad(small, 1), np.pad(cv2.resize(strength, size), 1), SKELETON_CELLS**2 / 4
    )
    found = [(axis - 1) * blob.shape[::-1] / size for axis in branches(small, 0.8 * SKELETON_CELLS)]
    return [axis for axis in found if len(axis) > 0.5 * SKELETON_CELLS]


def along_axes(axes: list[Array], points: Array, thickness: Array) -> list[tuple[Ribbon, Array]]:
    """Give each point to the nearest axis, and fit a curve to each axis's points."""
    if not axes:
        return []
    smooth = [cv2.blur(axis, (1, 9), borderType=cv2.BORDER_REPLICATE) for axis in axes]
    stations = np.concatenate(smooth)
    # Tangents are taken over a stretch, because a skeleton's tips bend into the blob's corners.
    tangents = unit(
        np.concatenate([cv2.blur(np.gradient(axis, axis=0), (1, 15)) for axis in smooth])
    )
    owners = np.repeat(np.arange(len(axes)), [len(axis) for axis in axes])
    closest = nearest(stations, points)[:, 0]
    along = np.concatenate([arc_lengths(axis) for axis in smooth])[closest]
    along += ((points - stations[closest]) * tangents[closest]).sum(1)
    groups = (np.flatnonzero(owners[closest] == owner) for owner in range(len(axes)))
    return [(fit_ribbon(points[m], along[m], thickness[m]), m) for m in groups if len(m) > 4]
