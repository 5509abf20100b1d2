"""A block as the picture shows it: an upright box, a size, and a time."""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from linetrail.events import Kind
from linetrail.text.blocks import Block, Phrase, lines_of, text_of
from linetrail.text.grouping import IN_STEP
from linetrail.text.poses import SQUARE
from linetrail.text.wording import unwrapped

MAX_TILT = math.radians(5)
STEADY = 0.8  # thicknesses that a line at rest may seem to move
ENTRANCE = 3.0  # thicknesses that a caption may slide before it rests
LONGEST_ROLL = 8.0  # thicknesses that a roll-up caption rises

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True, eq=False)
class Caption:
    phrases: tuple[Phrase, ...]
    kind: Kind
    keeps_still: bool
    moves_vertically: bool = False
    rolls_up: bool = False  # it rests, and then makes way for the next row

    @classmethod
    def of(cls, block: Block) -> Caption:
        lead = block.lead
        moves_vertically = lead.has_moved and lead.sway < max(STEADY, lead.reach / 10)
        slides_in = lead.reach < ENTRANCE and lead.moving_time < lead.duration / 2
        keeps_still = lead.reach < STEADY or slides_in
        return cls(tuple(block.phrases), block.kind, keeps_still, moves_vertically)

    def without(self, phrases: Set[Phrase]) -> Caption:
        return replace(self, phrases=tuple(own for own in self.phrases if own not in phrases))

    @cached_property
    def rows(self) -> list[str]:
        return [text_of(line) for line in lines_of(self.phrases)]

    @cached_property
    def text(self) -> str:
        return unwrapped(self.rows)

    @cached_property
    def start(self) -> float:
        return min(phrase.start for phrase in self.phrases)

    @cached_property
    def end(self) -> float:
        return max(phrase.end for phrase in self.phrases)

    @property
    def duration(self) -> float:
        return self.end - self.start

    @cached_property
    def size(self) -> float:
        """The thickness of its thickest row."""
        return max(phrase.pose.thickness for phrase in self.phrases)

    @cached_property
    def box(self) -> Box:
        return box_around([phrase.pose.box for phrase in self.phrases])

    @property
    def is_column(self) -> bool:
        left, top, right, bottom = self.box
        return bottom - top > max(right - left, 2 * self.size) and all(
            abs(phrase.pose.dy) > abs(phrase.pose.dx) or len(phrase.text) == 1
            for phrase in self.phrases
        )

    @property
    def is_straight(self) -> bool:
        """Level, or an upright column."""
        pose = max((phrase.pose for phrase in self.phrases), key=lambda pose: pose.length)
        rise = min(abs(pose.dx), abs(pose.dy)) * pose.length
        has_no_direction = pose.length < SQUARE * pose.thickness
        return has_no_direction or rise <= max(
            math.sin(MAX_TILT) * pose.length, 0.3 * pose.thickness
        )

    @cached_property
    def wording(self) -> float:
        """How much there is to read, alike in every script. Clocks and scores have nothing."""
        if sum(map(str.isalpha, self.text)) <= sum(map(str.isdigit, self.text)):
            return 0.0
        return sum(phrase.pose.length / phrase.pose.thickness for phrase in self.phrases)

    def shared_time(self, other: Caption) -> float:
        return min(self.end, other.end) - max(self.start, other.start)

    def is_in_step_with(self, other: Caption) -> bool:
        return abs(self.start - other.start) <= IN_STEP and abs(self.end - other.end) <= IN_STEP


def captions_of(block: Block) -> list[Caption]:
    """One caption, or one for each row if they roll up."""
    read = [row for row in block.rows if row.text]
    risen = [row for row in read if row.reach >= STEADY]
    rolling = sum(
        row.reach < LONGEST_ROLL
        and row.moving_time < row.duration / 2
        and row.first.y - row.last.y > 0.7 * row.reach * row.pose.thickness
        for row in risen
    )
    if rolling > len(risen) / 2:
        return [Caption(line, block.kind, True, rolls_up=True) for line in block.lines]
    return [Caption.of(block)]


def box_around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def ending_together(captions: Sequence[Caption]) -> list[list[Caption]]:
    """The captions that leave the picture at once, as those of a slide do. In order of time."""
    groups: list[list[Caption]] = []
    for caption in sorted(captions, key=lambda caption: caption.end):
        last = groups[-1][0] if groups else None
        if last and caption.end - last.end <= IN_STEP and caption.shared_time(last) > 0:
            groups[-1].append(caption)
        else:
            groups.append([caption])
    return groups
