"""Lines as users receive them: valid polygons inside the picture, in reading order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely

from linetrail.events import Polygon
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon


def outline(ribbon: Ribbon, width: int, height: int) -> Polygon:
    """The top edge, then the bottom edge backwards, to a tenth of a pixel."""
    size = np.array([width, height])
    left, top, right, bottom = ribbon.box
    if min(left, top) < 0 or right > width or bottom > height:
        ribbon = visible_part(ribbon, size)
    elif ribbon.is_convex:
        return tuple((x, y) for x, y in ribbon.polygon.round(1).tolist())
    # A ring's ends can overlap and a tight bend can fold, which a little less of it mends.
    for shrink in (0, 0.1, 0.25, 0.5):
        trim = min(2 * shrink * ribbon.thickness, ribbon.length / 4)
        less = (
            ribbon.between(trim, ribbon.length - trim).padded(0, -shrink / 3) if shrink else ribbon
        )
        points = less.polygon.clip(0, size).round(1)
        if shapely.is_valid(shapely.polygons(points)):
            break
    else:
        low = ribbon.polygon.min(0).clip(0, size - 1).round(1)
        high = ribbon.polygon.max(0).clip(low + 1, size).round(1)
        points = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    return tuple((x, y) for x, y in points.tolist())


def visible_part(ribbon: Ribbon, size: Array) -> Ribbon:
    """Cut off the ends that lie wholly outside, so that clipping does not bend what is left."""
    fine = ribbon.resampled(min(max(int(ribbon.length / 2), 2), 2000))
    edges = np.stack([fine.top, fine.centre, fine.bottom])
    rows = np.flatnonzero(((edges >= 0) & (edges <= size)).all(2).any(0))
    if len(rows) < 2:
        return ribbon
    step = ribbon.length / (len(fine.top) - 1)
    return ribbon.between((rows[0] - 1) * step, (rows[-1] + 1) * step)


def reading_order(ribbons: Sequence[Ribbon]) -> list[int]:
    """Rows from the top, and each row from the left. Tilted pages are read along their tilt."""
    if not ribbons:
        return []
    chords = np.array([ribbon.centre[-1] - ribbon.centre[0] for ribbon in ribbons])
    dx, dy = chords[np.abs(chords[:, 0]) > np.abs(chords[:, 1])].sum(0)
    tilt = np.arctan2(dy, dx)
    level = np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
    turned = [ribbon.centre @ level for ribbon in ribbons]
    lefts, tops = np.array([centre.min(0) for centre in turned]).T
    rows: list[list[int]] = []
    for index in np.argsort(tops, kind="stable").tolist():
        first = rows[-1][0] if rows else index
        if (
            rows
            and tops[index] - tops[first]
            < min(ribbons[index].thickness, ribbons[first].thickness) / 2
        ):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: lefts[index])]
