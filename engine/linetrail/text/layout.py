"""The order in which the blocks of a page are read: a recursive XY-cut."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from linetrail.text.captions import Box, Caption
from linetrail.text.wording import is_right_to_left

X, Y = 0, 1
HEADING = 1.2  # times the size of the text under it


def in_reading_order(captions: Sequence[Caption], box: Callable[[Caption], Box]) -> list[Caption]:
    """Each column is read to its end. A heading, or whatever spans the columns, divides them."""
    text = "".join(caption.text for caption in captions)
    leftwards = is_right_to_left(text) or all(caption.is_column for caption in captions)
    ordered: list[Caption] = []
    waiting = [list(captions)]
    while waiting:
        part = waiting.pop()
        bands, gaps = _cut(part, box, Y)
        columns, _ = _cut(part, box, X)
        if len(bands) > 1 and _is_heading(bands[0], part, columns):
            parts = [bands[0], [caption for band in bands[1:] for caption in band]]
        elif len(columns) > 1:
            parts = columns[::-1] if leftwards else columns
        elif len(bands) > 1:
            at = gaps.index(max(gaps)) + 1
            parts = [[c for band in half for c in band] for half in (bands[:at], bands[at:])]
        else:
            ordered += bands[0]
            continue
        waiting += reversed(parts)
    return ordered


def _cut(
    captions: list[Caption], box: Callable[[Caption], Box], axis: int
) -> tuple[list[list[Caption]], list[float]]:
    """The groups that clear strips part, and the strips' widths."""
    first, *rest = sorted(captions, key=lambda caption: box(caption)[axis])
    groups, gaps, edge = [[first]], [], box(first)[axis + 2]
    for caption in rest:
        if (gap := box(caption)[axis] - edge) > -0.2 * caption.size:
            groups.append([])
            gaps.append(gap)
        groups[-1].append(caption)
        edge = max(edge, box(caption)[axis + 2])
    return groups, gaps


def _is_heading(band: list[Caption], part: list[Caption], columns: list[list[Caption]]) -> bool:
    if len(band) > 1:
        return False
    sizes = sorted(caption.size for caption in part if caption is not band[0])
    return band in columns or band[0].size > HEADING * sizes[len(sizes) // 2]
