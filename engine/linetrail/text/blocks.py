"""A group of rows in reading order."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import pairwise

from linetrail.events import Cell, Kind, Motion, Point
from linetrail.text.grouping import show_together
from linetrail.text.poses import SAME_ROW, Pose
from linetrail.text.rows import Row, Sample
from linetrail.text.scripts import could_be_ruby, is_right_to_left, unwrapped
from linetrail.wording import same_words

RUBY_SIZE = 0.7  # of the thickness of the row that it spells, at the most
OVERLAP = 1.5  # thicknesses by which the outlines of one line's cells may overlap


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that sit, move, come and go together, over their whole time in view."""

    rows: tuple[Row, ...]  # including ruby, repeats, and rows that could not be read
    lines: tuple[tuple[Row, ...], ...]  # in reading order; empty if nothing could be read
    places: dict[Row, Point]  # of the rows' middles: along the lines, and across them
    lead: Row  # the one with most to read for longest, which stands for the block
    motion: Motion

    @classmethod
    def of(cls, group: Sequence[Row]) -> Block:
        """`group` is in the order of `groups_of`."""
        places = {group[0]: (0.0, 0.0)}
        for row in group[1:]:
            other = next(other for other in row.links if other in places)
            along, across = row.links[other].offset_from(other)
            places[row] = places[other][0] + along, places[other][1] + across
        said = [row for row in group if row.text and not _is_ruby(row, places)]
        lead = max(said or group, key=lambda row: len(row.text) * math.sqrt(row.duration + 1e-3))
        return cls(tuple(group), _lines_of(said, places), places, lead, lead.motion)

    @property
    def read(self) -> list[Row]:
        return [row for row in self.rows if row.text]

    @property
    def written(self) -> list[Row]:
        """The rows of its text, which leaves out ruby and repeats."""
        return [row for line in self.lines for row in line]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(" ".join(row.text for row in line) for line in self.lines)

    @property
    def start(self) -> float:
        return min(row.start for row in self.read)

    @property
    def end(self) -> float:
        return max(row.end for row in self.read)

    @property
    def kind(self) -> Kind:
        kinds = [row.kind for row in (self.lead, *self.rows)]
        if Kind.FIXED in kinds and not self.lead.has_moved:
            return Kind.FIXED
        return next((kind for kind in kinds if kind is not Kind.UNKNOWN), Kind.UNKNOWN)

    def spellings(self) -> list[str]:
        """What patterns are tried on. A number that is painted in two rows has no space in it."""
        texts, cells = self.texts, [row.text for row in self.written]
        pairs = [between.join(pair) for pair in pairwise(texts) for between in (" ", "")]
        return list(dict.fromkeys([*cells, *texts, *pairs, unwrapped(texts), "".join(cells)]))

    def best_sample(self) -> Sample:
        """The one that shows most of it."""
        rows = self.written

        def fullness(sample: Sample) -> tuple[float, float]:
            return round(sum(_share_shown(row, sample) for row in rows), 1), sample.time

        return max(dict.fromkeys(row.sample for row in rows), key=fullness)

    def cells(self, sample: Sample) -> tuple[Cell, ...]:
        """Those that the sample does not show whole are placed from one that it does."""
        numbered = [(number, row) for number, line in enumerate(self.lines) for row in line]
        anchor = max(self.written, key=lambda row: _share_shown(row, sample))
        origin, (ax, ay) = Pose.of(sample.polygons[anchor.track_id]), self.places[anchor]
        cells = []
        for number, row in numbered:
            if _share_shown(row, sample) > 0.8:
                polygon = sample.polygons[row.track_id]
            else:
                x, y = self.places[row][0] - ax, self.places[row][1] - ay
                wide, high = row.pose.length / 2, row.pose.thickness / 2
                polygon = origin.rectangle(x - wide, y - high, x + wide, y + high)
            cells.append(Cell(row.text, number, polygon, row.start, row.end))
        return tuple(cells)


def _share_shown(row: Row, sample: Sample) -> float:
    polygon = sample.polygons.get(row.track_id)
    return min(Pose.of(polygon).length / row.pose.length, 1) if polygon else 0


def _lines_of(rows: list[Row], places: dict[Row, Point]) -> tuple[tuple[Row, ...], ...]:
    """Rows that lie side by side make a line. Words that were shown again there come once."""

    def is_level(a: Row, b: Row) -> bool:
        return abs(places[a][1] - places[b][1]) < SAME_ROW * max(a.pose.thickness, b.pose.thickness)

    def is_beside(a: Row, b: Row) -> bool:
        gap = abs(places[a][0] - places[b][0]) - (a.pose.length + b.pose.length) / 2
        return is_level(a, b) and gap > -OVERLAP * max(a.pose.thickness, b.pose.thickness)

    def repeats(a: Row, b: Row) -> bool:
        return is_level(a, b) and not show_together(a, b) and same_words(a.text, b.text)

    lines: list[list[Row]] = []
    for row in sorted(rows, key=lambda row: places[row][1]):
        if lines and any(repeats(row, other) for other in lines[-1]):
            continue
        if not lines or not all(is_beside(row, other) for other in lines[-1]):
            lines.append([])
        lines[-1].append(row)
    for line in (line for line in lines if len(line) > 1):
        leftwards = is_right_to_left("".join(row.text for row in line))
        line.sort(key=lambda row: places[row][0], reverse=leftwards)
    return tuple(map(tuple, lines))


def _is_ruby(row: Row, group: Container[Row]) -> bool:
    return any(
        row.pose.thickness < RUBY_SIZE * base.pose.thickness
        and base in group
        and link.placing.gap is None
        and link.offset_from(row)[1] > 0
        and could_be_ruby(row.text, base.text)
        for base, link in row.links.items()
    )
