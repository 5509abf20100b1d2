"""How ribbons relate as parts of one row of text."""

from __future__ import annotations

from collections.abc import Sequence

from linetrail.geometry.boxes import overlaps
from linetrail.geometry.ribbon import Ribbon

ALIKE_THICKNESS = 2.0  # ratio beyond which two ribbons are not the same row of text
CHARACTER = 0.6  # thicknesses
ONE_ROW = 0.45  # of the thinner ribbon; the next row reaches less far into it


def on_rows(first: Sequence[Ribbon], second: Sequence[Ribbon]) -> list[tuple[int, int, float]]:
    """As `overlaps`, for the pairs that are alike in thickness and lie along one row."""
    return [
        (i, j, common)
        for i, j, common in overlaps(first, second)
        if 1 / ALIKE_THICKNESS < first[i].thickness / second[j].thickness < ALIKE_THICKNESS
        and common > ONE_ROW * _side_by_side(first[i], second[j])
    ]


def reaches_beyond(a: Ribbon, b: Ribbon) -> bool:
    """Whether `a` holds at least a character that `b` does not."""
    start, end = b.span(a)
    return max(-start, end - b.length) > CHARACTER * a.thickness


def _side_by_side(a: Ribbon, b: Ribbon) -> float:
    """The area that they would share if they had one centre line."""
    start, end = a.span(b)
    return (min(end, a.length) - max(start, 0)) * min(a.thickness, b.thickness)
