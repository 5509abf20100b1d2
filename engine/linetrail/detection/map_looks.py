"""The text map's two looks: the picture at several scales, then each piece straightened."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from linetrail.detection.curves import fit_ribbon, join
from linetrail.detection.hue import hue_as_grey
from linetrail.detection.pieces import MOST_PIECES, Piece, pieces_of_map
from linetrail.detection.text_map import MOST_PIXELS, TYPICAL_THICKNESS, default_scales, map_at
from linetrail.geometry import Array
from linetrail.geometry.boxes import common_area, touching
from linetrail.geometry.ribbon import Ribbon, arc_lengths, interpolate
from linetrail.models.network import Network

# A scale is believed fully about text that looks 13 to 48 px thick to it, and half at the extremes.
TRUST_THICKNESS, TRUST = np.log([5, 13, 48, 120]), (0.5, 1, 1, 0.5)
SAME_TEXT = 0.45  # of the smaller piece, shared by two that cannot both stand
WORTH_A_LOOK = 0.62
SURE = 0.75
WHOLE = 0.85  # a first look this sure is not undone by a dip in the second
IDEAL, LEVEL = (13, 48), 0.2  # px of thickness, and a slope
SMALL_PRINT, PAGE = 13, 500  # px of thickness to the map, and thicknesses of such text in all
STRIP_HEIGHT = 96  # px
STRIP_MARGIN = 1.5  # thicknesses past each end, by which a piece can grow
LINE = np.s_[36:60, 24:-24]  # where a strip has its piece
LONGEST_STRIP = 8000  # px
UNCONFIRMED = 0.15  # taken off the first look's score, so that it stands only where no other does


def fill_a_page(pieces: Sequence[Piece]) -> bool:
    return sum(piece.ribbon.aspect for piece in pieces) > PAGE


def pieces_of_picture(network: Network, image: Array) -> list[Piece]:
    """Small print is only a texture at the usual scales, so a page of it is also enlarged."""
    scales = default_scales(*image.shape[1::-1])
    pieces = pieces_at_scales(network, image, scales)
    small = [p for p in pieces if p.mapped_thickness < SMALL_PRINT and p.score > SURE]
    if not fill_a_page(small):
        return pieces
    zoom = min(2 * scales[0], (2.5 * MOST_PIXELS / image[..., 0].size) ** 0.5)
    return pieces_at_scales(network, image, [zoom, *scales[1:]])


def pieces_at_scales(
    network: Network, image: Array, scales: Sequence[float], least_score: float = 0.0
) -> list[Piece]:
    found = []
    for scale in scales:
        for piece in pieces_of_map(map_at(network, image, scale), least_score):
            seen = math.log(piece.ribbon.thickness * scale)
            # No other scale sees what is thin to the finest or thick to the coarsest any better.
            seen = max(seen, TRUST_THICKNESS[1]) if scale == max(scales) else seen
            seen = min(seen, TRUST_THICKNESS[2]) if scale == min(scales) else seen
            trust = float(np.interp(seen, TRUST_THICKNESS, TRUST))
            found.append(Piece(piece.ribbon, piece.score * trust, piece.ribbon.thickness * scale))
    return best_of_rivals(found) if len(scales) > 1 else found


def look_again(network: Network, image: Array, pieces: Sequence[Piece], hue: bool) -> list[Piece]:
    """Level and at its ideal size, a piece is mapped better: rows part and cut ends grow back."""
    found: list[Piece] = []
    is_page = fill_a_page(pieces)
    for piece in pieces:
        if is_page and was_seen_well(piece):
            found.append(piece)
        elif piece.score > WORTH_A_LOOK:
            found += [
                *seen_in_strip(network, image, piece, hue),
                Piece(piece.ribbon, piece.score - UNCONFIRMED),
            ]
    return best_of_rivals(found)


def was_seen_well(piece: Piece) -> bool:
    """Whether a strip would show the map much what it has already been sure of."""
    run, rise = np.abs(piece.ribbon.centre[-1] - piece.ribbon.centre[0])
    is_level = len(piece.ribbon.top) == 2 and rise < LEVEL * run
    return is_level and piece.score > WHOLE and IDEAL[0] < piece.mapped_thickness < IDEAL[1]


def seen_in_strip(network: Network, image: Array, piece: Piece, hue: bool) -> Iterator[Piece]:
    opening = np.hypot(*(piece.ribbon.centre[-1] - piece.ribbon.centre[0]))
    if opening < min(2 * STRIP_MARGIN * piece.ribbon.thickness, piece.ribbon.length / 3):
        yield piece  # a ring's ends would grow over each other
        return
    wide = piece.ribbon.padded(STRIP_MARGIN, (STRIP_HEIGHT / TYPICAL_THICKNESS - 1) / 2)
    width = min(
        round(wide.length / piece.ribbon.thickness * TYPICAL_THICKNESS / 4) * 4, LONGEST_STRIP
    )
    inset = (STRIP_MARGIN + 0.3) * TYPICAL_THICKNESS
    along = arc_lengths(wide.centre) * width / wide.length

    def in_picture(points: Array) -> Array:
        top, bottom = (interpolate(points[:, 0], along, edge) for edge in (wide.top, wide.bottom))
        return np.asarray(top + (bottom - top) * points[:, 1:] / STRIP_HEIGHT)

    def is_on_line(ribbon: Ribbon) -> bool:
        x, y = ribbon.centre.T
        level = abs(y.mean() - STRIP_HEIGHT / 2) < 0.45 * TYPICAL_THICKNESS
        return bool(level and x.max() > inset and x.min() < width - inset and np.ptp(x) > np.ptp(y))

    strip = wide.straighten(image, STRIP_HEIGHT, width)
    strip = hue_as_grey(strip, LINE) if hue else strip
    parts = [part for part in pieces_of_map(map_at(network, strip, 1.0)) if is_on_line(part.ribbon)]
    for seen in mended(parts, strip) if piece.score > WHOLE else parts:
        fine = seen.ribbon.resampled(max(int(seen.ribbon.length / 8), 3))
        bent = Ribbon(in_picture(fine.top), in_picture(fine.bottom))
        ribbon = fit_ribbon(bent.centre, arc_lengths(bent.centre), bent.thicknesses)
        yield Piece(ribbon.from_left_or_top(), (piece.score + seen.score) / 2)


def mended(parts: list[Piece], strip: Array) -> list[Piece]:
    """Rejoin the parts of a strip's line, except across a real space or a change of size."""
    band = strip[STRIP_HEIGHT // 2 - 6 : STRIP_HEIGHT // 2 + 6].astype(np.float32)
    ink = np.abs(np.diff(band, axis=1)).mean((0, 2))
    runs: list[list[Piece]] = []
    for part in sorted(parts, key=lambda part: part.ribbon.centre[0, 0]):
        if runs:
            before, after = runs[-1][-1].ribbon, part.ribbon
            step = after.centre[0] - before.centre[-1]
            gap = ink[max(int(before.centre[-1, 0]), 0) : max(int(after.centre[0, 0]), 0)]
            spaced = len(gap) > TYPICAL_THICKNESS / 2 and gap.mean() < ink.mean() / 2
            alike = 0.7 < before.thickness / after.thickness < 1.4
            follows = step[0] > -TYPICAL_THICKNESS and abs(step[1]) < TYPICAL_THICKNESS / 4
            if follows and alike and not spaced:
                runs[-1].append(part)
                continue
        runs.append([part])
    return [Piece(join([p.ribbon for p in run]), max(p.score for p in run)) for run in runs]


def best_of_rivals(pieces: Sequence[Piece]) -> list[Piece]:
    """Keep each piece unless a better one that is kept covers the same text."""
    ranked = sorted(pieces, key=lambda piece: -piece.score)
    ribbons = [piece.ribbon for piece in ranked]
    near = touching(ribbons, ribbons)
    pairs = [(a, b) for a, b in near if a < b and are_rivals(ribbons[a], ribbons[b])]
    # From afar a seal or a paragraph looks like one large character. Its own lines know better.
    swallowed = [0.0] * len(ranked)
    for large, small in pairs:
        inner = ranked[small]
        if inner.score > SURE and 2 * inner.ribbon.thickness < ranked[large].ribbon.thickness:
            swallowed[large] += inner.ribbon.length
    beaten = {rank for rank, piece in enumerate(ranked) if swallowed[rank] > piece.ribbon.length}
    for winner, loser in pairs:
        if winner not in beaten:
            beaten.add(loser)
    return [piece for rank, piece in enumerate(ranked) if rank not in beaten][:MOST_PIECES]


def are_rivals(a: Ribbon, b: Ribbon) -> bool:
    return common_area(a, b) > SAME_TEXT * min(a.area, b.area)
