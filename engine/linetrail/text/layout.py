"""Sightings as areas of a page, and the order in which those are read: a recursive XY-cut."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from linetrail.events import Cell, Sighting
from linetrail.text.poses import Pose
from linetrail.text.scripts import is_right_to_left

X, Y = 0, 1
HEADING = 1.2  # times the size of the text under it

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True, eq=False)
class Area:
    """A sighting's cells, some of them, or a table."""

    cells: tuple[Cell, ...]
    start: float
    end: float
    box: Box
    size: float  # the thickness of its thickest cell
    seen_at: float  # the time at which it showed best
    table: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def around(cls, cells: Sequence[Cell], seen_at: float = 0.0) -> Area:
        start, end = min(cell.start for cell in cells), max(cell.end for cell in cells)
        size = max(Pose.of(cell.polygon).thickness for cell in cells)
        return cls(tuple(cells), start, end, box_around(c.box for c in cells), size, seen_at)

    @classmethod
    def of(cls, sighting: Sighting, scrolled: bool = False) -> Area:
        """With `scrolled`, it lies where it is on the whole of the scrolled page."""
        down = sighting.scroll if scrolled else 0
        cells = [
            replace(cell, polygon=tuple((x, y + down) for x, y in cell.polygon))
            for cell in sighting.cells
        ]
        area = cls.around(cells, sighting.best_time)
        return replace(area, start=sighting.start, end=sighting.end)

    @property
    def lines(self) -> list[list[Cell]]:
        return [list(line) for _, line in groupby(self.cells, key=lambda cell: cell.row)]

    @property
    def rows(self) -> list[str]:
        return [" ".join(cell.text for cell in line) for line in self.lines]

    @property
    def is_column(self) -> bool:
        poses = (Pose.of(cell.polygon) for cell in self.cells)
        return any(abs(pose.dy) > abs(pose.dx) for pose in poses)


def without(areas: Iterable[Area], cells: Iterable[Cell]) -> list[Area]:
    unwanted, kept = set(cells), []
    for area in areas:
        rest = [cell for cell in area.cells if cell not in unwanted]
        if rest:
            kept.append(area if len(rest) == len(area.cells) else Area.around(rest, area.seen_at))
    return kept


def box_around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def gap(a: Box, b: Box, axis: int) -> float:
    """The clear space between two boxes along an axis. It is negative where they overlap."""
    return max(a[axis], b[axis]) - min(a[axis + 2], b[axis + 2])


def in_reading_order(areas: Sequence[Area]) -> list[Area]:
    """Each column is read to its end. A heading, or whatever spans the columns, divides them."""
    text = "".join(cell.text for area in areas for cell in area.cells)
    leftwards = is_right_to_left(text) or all(area.is_column for area in areas)
    ordered: list[Area] = []
    waiting = [list(areas)]
    while waiting:
        part = waiting.pop()
        bands, gaps = _cut(part, Y)
        columns, _ = _cut(part, X)
        if len(bands) > 1 and _is_heading(bands[0], part, columns):
            parts = [bands[0], [area for band in bands[1:] for area in band]]
        elif len(columns) > 1:
            parts = columns[::-1] if leftwards else columns
        elif len(bands) > 1:
            at = gaps.index(max(gaps)) + 1
            parts = [[area for band in half for area in band] for half in (bands[:at], bands[at:])]
        else:
            ordered += bands[0]
            continue
        waiting += reversed(parts)
    return ordered


def _cut(areas: list[Area], axis: int) -> tuple[list[list[Area]], list[float]]:
    """The groups that clear strips part, and the strips' widths."""
    first, *rest = sorted(areas, key=lambda area: area.box[axis])
    groups, gaps, edge = [[first]], [], first.box[axis + 2]
    for area in rest:
        if (space := area.box[axis] - edge) > -0.2 * area.size:
            groups.append([])
            gaps.append(space)
        groups[-1].append(area)
        edge = max(edge, area.box[axis + 2])
    return groups, gaps


def _is_heading(band: list[Area], part: list[Area], columns: list[list[Area]]) -> bool:
    if len(band) > 1:
        return False
    sizes = sorted(area.size for area in part if area is not band[0])
    return band in columns or band[0].size > HEADING * sizes[len(sizes) // 2]
