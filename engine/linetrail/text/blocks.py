"""A group of rows in reading order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from linetrail.events import Kind, Point
from linetrail.text.grouping import Joins
from linetrail.text.poses import SAME_ROW, Pose
from linetrail.text.rows import Row, Still
from linetrail.text.wording import could_be_ruby, is_right_to_left, unwrapped

ALIKE = 80  # percent of the letters
RUBY_SIZE = 0.7  # of the thickness of the row that it spells, at the most


@dataclass(frozen=True)
class Phrase:
    """A row of a finished block, or the part of one between wide spaces."""

    text: str
    confidence: float
    start: float
    end: float
    pose: Pose  # in the picture, at its best
    seen_at: float  # the time of that pose
    place: Point  # of its middle within the block: along the rows, and across them


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that sit, move, come and go together, over their whole time in view."""

    lines: tuple[tuple[Phrase, ...], ...]  # in reading order; empty if nothing could be read
    rows: tuple[Row, ...]  # including ruby and rows that could not be read

    @classmethod
    def of(cls, group: Sequence[Row], joins: Joins) -> Block:
        """`group` is in the order of `connected`."""
        places = {group[0]: (0.0, 0.0)}
        for row in group:
            for other in joins[row]:
                along, across = row.links[other].offset_from(row)
                places.setdefault(other, (places[row][0] + along, places[row][1] + across))
        phrases = [
            Phrase(
                row.text, row.confidence, row.start, row.end, row.pose, row.still.time, places[row]
            )
            for row in group
            if row.text and not _is_ruby(row)
        ]
        return cls(lines_of(_each_place_once(phrases)), tuple(group))

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for line in self.lines for phrase in line]

    @property
    def track_ids(self) -> list[int]:
        return [track_id for row in self.rows for track_id in row.track_ids]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(text_of, self.lines))

    @property
    def text(self) -> str:
        return unwrapped(self.texts)

    @property
    def confidence(self) -> float:
        phrases = self.phrases
        return sum(p.confidence * len(p.text) for p in phrases) / sum(len(p.text) for p in phrases)

    @property
    def start(self) -> float:
        return min(phrase.start for phrase in self.phrases)

    @property
    def end(self) -> float:
        return max(phrase.end for phrase in self.phrases)

    @property
    def lead(self) -> Row:
        """The row that stands for the block: the one with most to read for longest."""
        return max(self.rows, key=lambda row: len(row.text) * math.sqrt(row.duration + 1e-3))

    @property
    def kind(self) -> Kind:
        kinds = [row.kind for row in (self.lead, *self.rows)]
        if Kind.FIXED in kinds and not self.lead.has_moved:
            return Kind.FIXED
        return next((kind for kind in kinds if kind is not Kind.UNKNOWN), Kind.UNKNOWN)

    @property
    def best_view(self) -> tuple[Still, list[Point]]:
        """The frame that shows most of it, and the corners of its rows there."""
        read = [row for row in self.rows if row.text]

        def shown(still: Still) -> list[tuple[Row, int]]:
            return [(row, i) for row in read for i in row.track_ids if i in still.polygons]

        def fullness(still: Still) -> tuple[float, float]:
            parts = (Pose.of(still.polygons[i]).length / r.pose.length for r, i in shown(still))
            return round(sum(min(part, 1) for part in parts), 1), still.time

        still = max(dict.fromkeys(row.still for row in read), key=fullness)
        return still, [point for _, i in shown(still) for point in still.polygons[i]]


def lines_of(phrases: Sequence[Phrase]) -> tuple[tuple[Phrase, ...], ...]:
    """Phrases that lie side by side make a line."""
    lines: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.place[1]):
        if lines and all(_are_side_by_side(phrase, other) for other in lines[-1]):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return tuple(
        tuple(sorted(line, key=lambda p: p.place[0], reverse=is_right_to_left(text_of(line))))
        for line in lines
    )


def text_of(line: Sequence[Phrase]) -> str:
    return " ".join(phrase.text for phrase in line)


def _each_place_once(phrases: list[Phrase]) -> list[Phrase]:
    """Much the same words, in one place at different times, are one row: the fullest says it."""
    kept: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda p: (-len(p.text), p.start - p.end)):
        for i, other in enumerate(kept):
            if (
                _share_a_place(phrase, other)
                and fuzz.partial_ratio(phrase.text, other.text) >= ALIKE
            ):
                start, end = min(phrase.start, other.start), max(phrase.end, other.end)
                kept[i] = replace(other, start=start, end=end)
                break
        else:
            kept.append(phrase)
    return kept


def _share_a_place(a: Phrase, b: Phrase) -> bool:
    is_level = abs(a.place[1] - b.place[1]) < SAME_ROW * max(a.pose.thickness, b.pose.thickness)
    return is_level and abs(a.place[0] - b.place[0]) < max(a.pose.length, b.pose.length) / 2


def _are_side_by_side(a: Phrase, b: Phrase) -> bool:
    thickness = max(a.pose.thickness, b.pose.thickness)
    gap = abs(a.place[0] - b.place[0]) - (a.pose.length + b.pose.length) / 2
    return abs(a.place[1] - b.place[1]) < SAME_ROW * thickness and gap > -1.5 * thickness


def _is_ruby(row: Row) -> bool:
    return any(
        link.placing.gap is None
        and link.offset_from(row)[1] > 0
        and row.pose.thickness < RUBY_SIZE * base.pose.thickness
        and could_be_ruby(row.text, base.text)
        for base, link in row.links.items()
    )
