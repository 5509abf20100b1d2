"""Which neighbours might follow one another, and what is measured to decide (Wang 3.3)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from linetrail.detection.characters import Characters
from linetrail.detection.pieces import Piece
from linetrail.geometry import Array
from linetrail.geometry.nearest import nearest
from linetrail.geometry.ribbon import unit
from linetrail.models.classifier import logit

NEIGHBOURS = 6  # several links a vertex, or the solver has no choice to make
LAYER_DISTANCE = 1e6  # px; keeps a search for neighbours inside one layer
CHARACTER_GAP = 1.6  # sizes of the smaller character
PIECE_GAP = 4.0  # thicknesses
PIECE_OVERLAP = 3.2  # thicknesses; both halves of a broken line may have grown past the break


def near_pairs(points: Array, layers: Array | None = None) -> Array:
    """(m, 2) rows of points that are among each other's nearest in one layer, lower row first."""
    if len(points) < 2:
        return np.zeros((0, 2), int)
    places = points if layers is None else np.c_[points, layers * LAYER_DISTANCE]
    near = nearest(places, places, NEIGHBOURS + 1)
    is_link = near != np.arange(len(near))[:, None]
    if layers is not None:
        is_link &= layers[near] == layers[:, None]
    rows, columns = np.nonzero(is_link)
    others = near[rows, columns]
    codes = np.unique(np.minimum(rows, others) * len(points) + np.maximum(rows, others))
    return np.stack(np.divmod(codes, len(points)), 1)


def dot(a: Array, b: Array) -> Array:
    return np.asarray(a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1])


def cross(a: Array, b: Array) -> Array:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def character_links(table: Characters, pairs: Array, straightened: bool) -> Array:
    """The ends that could join each near pair of characters: the distance and overlap rules."""
    step = table.centres[pairs[:, 1]] - table.centres[pairs[:, 0]]
    steps = np.stack([step, -step], 1)
    forward, down = dot(steps, unit(table.along)[pairs]), dot(steps, unit(table.across)[pairs])
    widths, heights = table.widths[pairs], table.heights[pairs]
    gaps = np.abs(forward[:, 0]) - widths.mean(1), np.abs(down[:, 0]) - heights.mean(1)
    column = (gaps[1] > gaps[0]) & (not straightened)
    reach = CHARACTER_GAP * np.maximum(widths, heights).min(1)
    beside = (gaps[0] < reach) & (gaps[1] < 0) & (heights.max(1) < 3 * heights.min(1))
    below = (gaps[1] < reach / 2) & (gaps[0] < 0) & (widths.max(1) < 3 * widths.min(1))
    ends = 2 * pairs + (np.where(column[:, None], down, forward) > 0)
    return np.asarray(ends[np.where(column, below, beside)])


def character_link_features(table: Characters, links: Array) -> Array:
    pairs = links // 2
    a, b = pairs.T
    widths, heights, logits = table.widths[pairs], table.heights[pairs], table.logits[pairs]
    size, step, heading = heights.max(1), table.centres[b] - table.centres[a], unit(table.along[a])
    forward, down = np.abs(dot(heading, step)), np.abs(cross(heading, step))
    growth = np.abs(heights[:, 0] - heights[:, 1]) / 2
    aspects = np.log(widths / heights)
    return np.stack(
        [
            forward / size,
            down / size,
            (forward - widths.mean(1)) / size,
            (down - heights.mean(1)) / size,
            np.abs(down - growth) / size,  # how far they are from sharing a top or a base line
            growth / size,
            aspects.min(1),
            aspects.max(1),
            np.log1p(np.linalg.norm(table.colours[a] - table.colours[b], axis=1)),
            np.abs(table.fills[a] - table.fills[b]),
            logits.min(1),
            logits.max(1),
        ],
        axis=1,
    )


def piece_ends(pieces: Sequence[Piece]) -> tuple[Array, Array, Array]:
    """The place, outward heading and thickness of each end: rows 2v and 2v + 1 for piece v."""
    tips = np.concatenate([piece.ribbon.centre[[0, -1]] for piece in pieces])
    inner = np.concatenate([piece.ribbon.centre[[1, -2]] for piece in pieces])
    sizes = np.concatenate([piece.ribbon.thicknesses[[0, -1]] for piece in pieces])
    return tips, unit(tips - inner), sizes


def piece_links(pieces: Sequence[Piece]) -> Array:
    """Ends of different pieces that face each other."""
    tips, headings, sizes = piece_ends(pieces)
    links = near_pairs(tips)
    a, b = links.T
    size, step = sizes[links].max(1), tips[b] - tips[a]
    heading = unit(headings[a] - headings[b])
    facing = (a // 2 != b // 2) & (dot(headings[a], headings[b]) < -0.3)
    near = (dot(heading, step) > -PIECE_OVERLAP * size) & (np.hypot(*step.T) < PIECE_GAP * size)
    alike = (np.abs(cross(heading, step)) < size) & (size < 2.5 * sizes[links].min(1))
    return np.asarray(links[facing & near & alike])


def piece_link_features(image: Array, pieces: Sequence[Piece], links: Array) -> Array:
    tips, headings, sizes = piece_ends(pieces)
    (a, b), pairs = links.T, links // 2
    size, step = sizes[links].mean(1), tips[b] - tips[a]
    heading = unit(headings[a] - headings[b])
    lengths = np.log([piece.ribbon.length / piece.ribbon.thickness for piece in pieces])[pairs]
    logits = logit(np.array([piece.score for piece in pieces]))[pairs]
    shades = np.zeros((len(pieces), 6))
    for index in np.unique(pairs):
        strip = pieces[index].ribbon.straighten(image, 16).reshape(-1, 3)
        shades[index] = np.sort(strip, axis=0)[[len(strip) // 10, -len(strip) // 10]].ravel()
    return np.stack(
        [
            dot(heading, step) / size,
            np.abs(cross(heading, step)) / size,
            np.abs(cross(headings[a], headings[b])),
            np.abs(np.log(sizes[a] / sizes[b])),
            lengths.min(1),
            lengths.max(1),
            logits.min(1),
            logits.max(1),
            np.log1p(np.linalg.norm(shades[pairs[:, 0]] - shades[pairs[:, 1]], axis=1)),
        ],
        axis=1,
    )
