"""How ribbons relate as parts of one row of text."""

from __future__ import annotations

from collections.abc import Sequence

from linetrail.geometry.boxes import common_area, touching
from linetrail.geometry.ribbon import Ribbon

ALIKE_THICKNESS = 2.0  # ratio beyond which two ribbons are not the same row of text
PARALLEL = 0.85  # the cosine of the angle between them
CHARACTER = 0.6  # thicknesses
ONE_ROW = 0.45  # of the thinner ribbon; the next row reaches less far into it
SQUAT = 1.5  # thicknesses: a shorter ribbon has no direction to speak of


def on_rows(first: Sequence[Ribbon], second: Sequence[Ribbon]) -> list[tuple[int, int, float]]:
    """(index in first, index in second, common area) for the pairs that lie along one row."""
    pairs = touching(first, second)
    return [(i, j, common) for i, j in pairs if (common := _common_row(first[i], second[j]))]


def reaches_beyond(a: Ribbon, b: Ribbon) -> bool:
    """Whether `a` holds at least a character that `b` does not."""
    start, end = b.span(a)
    return max(-start, end - b.length) > CHARACTER * a.thickness


def _common_row(a: Ribbon, b: Ribbon) -> float:
    """Straight ribbons are measured along the longer one, at a tenth of the cost of clipping."""
    short, long = (a, b) if a.length < b.length else (b, a)
    if not 1 / ALIKE_THICKNESS < a.thickness / b.thickness < ALIKE_THICKNESS:
        return 0.0
    thinner = min(a.thickness, b.thickness)
    if len(a.top) > 2 or len(b.top) > 2:
        (first, last), common = long.span(short), common_area(a, b)
        return common * (common > ONE_ROW * (min(last, long.length) - max(first, 0)) * thinner)
    origin, tip = long.tips
    start, end = ((point - origin) / (tip - origin or 1) * long.length for point in short.tips)
    if abs((end - start).real) < PARALLEL * short.length:
        return common_area(a, b) if short.aspect < SQUAT else 0.0
    along = min(max(start.real, end.real), long.length) - max(min(start.real, end.real), 0)
    across = min((a.thickness + b.thickness - abs((start + end).imag)) / 2, thinner)
    return along * across if along > 0 and across > ONE_ROW * thinner else 0.0
