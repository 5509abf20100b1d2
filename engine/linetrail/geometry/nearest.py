"""Nearest neighbours, in any number of dimensions."""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array

EXACT_KD_TREE = 4  # FLANN_INDEX_KDTREE_SINGLE


def nearest(known: Array, points: Array, count: int = 1) -> Array:
    """For each point, the rows of the `count` nearest known ones, or of all, nearest first."""
    count = min(count, len(known))
    if not len(points):
        return np.zeros((0, count), int)
    stored = np.ascontiguousarray(known, np.float32)
    tree = cv2.flann.Index(stored, {"algorithm": EXACT_KD_TREE, "leaf_max_size": 16})
    rows, _ = tree.knnSearch(np.ascontiguousarray(points, np.float32), count, params={})
    return np.asarray(rows, int)
