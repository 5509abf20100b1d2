"""Blocks as `Sighting` events."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from linetrail.events import Direction, Discard, Event, Sighting, Stage, Summary, TextReading, Track
from linetrail.options import Options
from linetrail.selection import Selector
from linetrail.text.block_finder import BlockFinder
from linetrail.text.blocks import Block
from linetrail.text.rows import Photo, Row

GATHERING = 0.6  # seconds from a reading to its announcement, in which the other rows are read
GROWN = 1.5  # the change of size that counts as coming nearer or going away


class Sighter:
    """Adds sightings to a stream's events, and applies `keep` patterns to them and their rows.

    A recording's sightings come once, when they end. A live one is also announced while it is in
    view. `photograph` gives the pixels of the frame whose result is passing, for crops.
    """

    def __init__(self, options: Options, photograph: Callable[[int], Photo] | None = None) -> None:
        self._blocks = BlockFinder(photograph)
        self._selector = Selector(options)
        self._live, self._scenes = options.live, options.scenes
        self._last_id = 0
        self._announced: dict[int, Sighting] = {}  # by first track, which keeps the id in a split
        self._waiting: dict[int, Track] = {}  # wanted only if their blocks turn out to be
        self._due = math.inf

    def apply(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            ended = [ending for block in self._blocks.see(event) for ending in self._end(block)]
            if isinstance(event, Summary):
                yield from (*ended, event)
                continue
            yield from (*self._passed(event), *ended)
            if self._live and (ended or isinstance(event, TextReading | Track)):
                self._due = min(self._due, self._blocks.time + GATHERING)
            if self._blocks.time >= self._due:
                self._due = math.inf
                yield from filter(None, map(self._announcement, self._blocks.in_view()))

    def _passed(self, event: Event) -> Iterator[Event]:
        if not isinstance(event, TextReading | Track) or self._selector.keeps_text(event.text):
            yield event
        elif isinstance(event, Track) and event.text:
            self._waiting[event.track_id] = event
        elif isinstance(event, Track):
            yield Discard(event.track_id, event.end)

    def _end(self, block: Block) -> Iterator[Event]:
        is_wanted = self._is_wanted(block)
        for track_id in block.track_ids:
            if track := self._waiting.pop(track_id, None):
                yield track if is_wanted else Discard(track_id, track.end)
        earlier = [self._announced.pop(track_id) for track_id in self._founders(block)]
        if is_wanted:
            yield self._sighting(block, earlier.pop(0) if earlier else None, Stage.END)
        # What was announced must end, also if it has joined another or is no longer wanted.
        yield from (replace(sighting, stage=Stage.END) for sighting in earlier)

    def _announcement(self, block: Block) -> Sighting | None:
        if not self._is_wanted(block):
            return None
        first = min(row.track_ids[0] for row in block.rows if row.text)
        founder = next(iter(self._founders(block)), first)
        earlier = self._announced.get(founder)
        if earlier and earlier.rows == block.texts:
            return None
        due = min(row.read_at for row in block.rows if row.text) + GATHERING
        if not earlier and due > self._blocks.time:
            self._due = min(self._due, due)
            return None
        sighting = self._sighting(block, earlier, Stage.UPDATE if earlier else Stage.NEW)
        self._announced[founder] = sighting
        return sighting

    def _founders(self, block: Block) -> list[int]:
        """The tracks under which parts of the block have been announced, the earliest first."""
        found = self._announced.keys() & block.track_ids
        return sorted(found, key=lambda track_id: self._announced[track_id].id)

    def _is_wanted(self, block: Block) -> bool:
        return bool(block.lines) and self._selector.keeps_text(*_spellings(block))

    def _sighting(self, block: Block, earlier: Sighting | None, stage: Stage) -> Sighting:
        self._last_id += earlier is None
        still, corners = block.best_view
        polygon = block.lead.pose.around(corners)
        return Sighting(
            id=earlier.id if earlier else self._last_id,
            stage=stage,
            text=block.text,
            rows=block.texts,
            confidence=round(block.confidence, 3),
            track_ids=tuple(sorted(i for row in block.rows if row.text for i in row.track_ids)),
            start=block.start,
            end=block.end,
            best_frame=still.frame,
            best_time=still.time,
            polygon=tuple((round(x, 1), round(y, 1)) for x, y in polygon),
            direction=_direction(block.lead),
            kind=block.kind,
            matches=self._selector.matches(*_spellings(block)),
            crop=still.photo.cut(polygon) if still.photo else None,
            scene=still.photo.scene if still.photo and self._scenes else None,
        )


def _spellings(block: Block) -> set[str]:
    """What patterns are tried on. A number that is painted in two rows has no space in it."""
    parts = [phrase.text for phrase in block.phrases]
    pairs = (between.join(pair) for pair in pairwise(block.texts) for between in ("", " "))
    return {block.text, "".join(parts), *block.texts, *parts, *pairs}


def _direction(row: Row) -> Direction:
    first, last = row.first, row.last
    dx, dy, growth = last.x - first.x, last.y - first.y, last.thickness / first.thickness
    if row.has_moved and math.hypot(dx, dy) > row.pose.thickness:
        if abs(dx) > abs(dy):
            return Direction.RIGHT if dx > 0 else Direction.LEFT
        return Direction.DOWN if dy > 0 else Direction.UP
    if max(growth, 1 / growth) > GROWN and (last.length > first.length) == (growth > 1):
        return Direction.NEARER if growth > 1 else Direction.FARTHER
    return Direction.STILL
