"""Stage 4's last step: many layers find the same line, and one of them is kept (Wang 5.5)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linetrail.detection.character_paths import CharacterPaths
from linetrail.detection.characters import Characters
from linetrail.detection.curves import fit_ribbon, principal_axis
from linetrail.detection.pieces import Piece
from linetrail.geometry.ribbon import Ribbon, arc_lengths, unit
from linetrail.models.classifier import sigmoid

LONE = 1.15  # thicknesses; a shorter line is one character
LONE_MARGIN = 0.08  # thicknesses beside a lone character's ink


@dataclass(frozen=True)
class Candidate:
    """A line that awaits verification."""

    ribbon: Ribbon
    piece_score: float | None  # None for a line of characters alone
    support: Characters  # the characters on it, from the paths of every layer
    sample: Ribbon | None = None  # as for a piece


def fuse(pieces: Sequence[Piece], layers: Sequence[CharacterPaths]) -> list[Candidate]:
    """Lines of pieces go first, then character paths, cheapest first.

    A path with most of its characters in earlier lines is a repeat, and only supports those.
    """
    table = Characters.concatenate(
        [layer.table.take(np.arange(sum(layer.lengths))) for layer in layers]
    )
    claimed = np.zeros(len(table), bool)

    def claim(ribbon: Ribbon) -> Characters:
        rows = ribbon.rows_inside(table.centres)
        claimed[rows] = True
        return table.take(rows)

    candidates = []
    for piece in pieces:
        support = claim(piece.ribbon)
        ribbon = tightened(piece.ribbon, support)
        candidates.append(Candidate(ribbon, piece.score, support, piece.sample))
    starts = np.cumsum([0, *(length for layer in layers for length in layer.lengths)])
    for path in np.argsort([cost for layer in layers for cost in layer.costs], kind="stable"):
        free = starts[path] + np.flatnonzero(~claimed[starts[path] : starts[path + 1]])
        if 2 * len(free) > starts[path + 1] - starts[path]:
            longest = max(np.split(free, np.flatnonzero(np.diff(free) > 1) + 1), key=len)
            ribbon = ribbon_around(table.take(longest))
            candidates.append(Candidate(ribbon, None, claim(ribbon)))
    return candidates


def tightened(ribbon: Ribbon, support: Characters) -> Ribbon:
    """The map only guesses at the width of a lone character. Its region shows it."""
    if ribbon.length > LONE * ribbon.thickness or not len(support):
        return ribbon
    layer = np.bincount(support.layers, support.widths * sigmoid(support.logits)).argmax()
    own = support.take(np.flatnonzero(support.layers == layer))
    if own.logits.min() < 0 or own.heights.max() < 0.7 * ribbon.thickness:
        return ribbon
    along = (own.centres - ribbon.centre[0]) @ unit(ribbon.centre[-1] - ribbon.centre[0])
    reach = own.widths / 2 + LONE_MARGIN * ribbon.thickness
    return ribbon.between((along - reach).min(), (along + reach).max())


def ribbon_around(path: Characters) -> Ribbon:
    """The outline of a path's characters."""
    centres = path.centres
    heading = unit(path.along[0])
    if len(path) > 1:
        axis = principal_axis(centres)
        # Ascenders and descenders tilt the axis of a few characters that are really level.
        if np.ptp(centres @ (heading[::-1] * (1, -1))) > 0.35 * path.heights.max():
            heading = axis
    up = heading[::-1] * (1, -1)
    if len(path) > 4:
        tangents = unit(np.gradient(centres, axis=0))
        normals = tangents[:, ::-1] * (1, -1)
        spans = 2 * (np.abs((path.along * normals).sum(1)) + np.abs((path.across * normals).sum(1)))
        thickness = float(np.percentile(spans, 75))
        curve = fit_ribbon(centres, arc_lengths(centres), np.full(len(path), thickness))
        if len(curve.top) > 2 and np.ptp(curve.centre @ up) > 0.7 * thickness:
            return curve.padded(0.45, 0.04).from_left_or_top()
    frame = np.stack([heading, up], 1)
    reach = np.hypot(path.along @ frame, path.across @ frame)
    (start, low), (end, high) = (centres @ frame - reach).min(0), (centres @ frame + reach).max(0)
    centre = np.outer([start, end], heading) + up * (low + high) / 2
    return Ribbon.around(centre, high - low).from_left_or_top()
