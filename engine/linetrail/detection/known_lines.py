"""Stage 5 at its fullest: a line whose characters are all still there is one tracklet a layer."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from linetrail.detection.character_paths import CharacterPaths
from linetrail.detection.characters import Characters
from linetrail.detection.findings import DetectedLine
from linetrail.detection.guides import LEAST_LIKENESS, LIFETIME
from linetrail.detection.pieces import Piece
from linetrail.detection.regions import LOOK_REACH, LOOK_SIZE, looks_of
from linetrail.events import GraphCounts
from linetrail.geometry import Array
from linetrail.geometry.boxes import iou
from linetrail.geometry.pixels import GREY_WEIGHTS
from linetrail.geometry.rows import reaches_beyond

SAME_LINE = 0.6  # IoU


def carried_paths(
    image: Array, pieces: Sequence[Piece], guides: Sequence[DetectedLine], time: float
) -> tuple[list[CharacterPaths], list[Piece]]:
    """The guides' paths for the pieces that they vouch for, and the pieces that need a search."""
    carried, unknown, unused = [], [], list(guides)
    for piece in pieces:
        guide = next((g for g in unused if iou(g.ribbon, piece.ribbon) > SAME_LINE), None)
        is_whole = guide and not reaches_beyond(piece.ribbon, guide.ribbon)
        if guide and is_whole and _still_shows(image, guide.vertices, time):
            carried.append(_paths_on(piece, guide.vertices))
            unused = [other for other in unused if other is not guide]
        else:
            unknown.append(piece)
    return carried, unknown


def _still_shows(image: Array, vertices: Characters, time: float) -> bool:
    """Judged in the layer that had the most characters, or failing those, regions."""
    if not len(vertices):
        return False
    telling = vertices.on_path | ~vertices.on_path.any()
    layers = vertices.layers[telling]
    channel, is_dark = divmod(layer := int(np.bincount(layers).argmax()), 2)
    known = vertices.take(np.flatnonzero(telling & (vertices.layers == layer)))
    if time - known.scored_at.mean() >= LIFETIME:
        return False
    steps = LOOK_REACH * ((np.arange(2 * LOOK_SIZE) + 0.5) / LOOK_SIZE - 1)
    rows = known.centres[:, None] - 0.5 + known.across[:, None] * steps[:, None]
    points = rows[:, :, None] + known.along[:, None, None] * steps[:, None]
    places = points.astype(np.float32).reshape(len(known), -1, 2)
    colours = cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    values = colours @ (np.eye(3)[channel - 1] if channel else GREY_WEIGHTS)
    looks = looks_of((-values if is_dark else values).reshape(points.shape[:3]))
    return bool((looks * known.looks).sum(axis=1).min() > LEAST_LIKENESS)


def _paths_on(piece: Piece, vertices: Characters) -> CharacterPaths:
    is_used = np.zeros(len(vertices), bool)
    is_used[piece.ribbon.rows_inside(vertices.centres)] = True
    is_used &= vertices.on_path
    table, count = vertices.take(np.argsort(~is_used, kind="stable")), int(is_used.sum())
    table.next_costs[max(count - 1, 0) :] = np.inf
    lengths = np.diff(np.flatnonzero(np.isinf(table.next_costs[:count])), prepend=-1).tolist()
    counts = GraphCounts(count, count - len(lengths), len(lengths))
    return CharacterPaths(table, lengths, [0.0] * len(lengths), np.zeros((0, 2, 2)), counts)
