"""Turns a stream's events into blocks, and lets go of each as soon as nothing can change it."""

from __future__ import annotations

from collections.abc import Callable

from linetrail.events import (
    Discard,
    Event,
    FrameResult,
    Gap,
    Summary,
    TextReading,
    Track,
    TrackStart,
)
from linetrail.text.blocks import Block
from linetrail.text.grouping import IN_STEP, Joins, connected, continues, joins_of, patience
from linetrail.text.rows import Photo, Row, Rows

INTERVAL = 0.25  # seconds between looks for finished blocks
READING_TIME = 0.75  # seconds that a new track takes to be read
LONGEST_ROLL = 60  # rows that have left: an endless roll is cut into blocks of about this many
MOST_TRACKS = 200  # of one row: one that is lost and found for ever is cut here


class BlockFinder:
    """Show it every event, in order. It holds only what is in view, or has just been."""

    def __init__(self, photograph: Callable[[int], Photo] | None = None) -> None:
        self._rows = Rows(photograph)
        self._next_look = 0.0

    @property
    def time(self) -> float:
        return self._rows.time

    def see(self, event: Event) -> list[Block]:
        """The blocks that are now finished. Some may have no row that could be read."""
        match event:
            case TrackStart():
                self._rows.see_start(event)
            case TextReading():
                self._resume(self._rows.see_reading(event))
            case Track():
                self._resume(self._rows.see_track(event))
            case Discard():
                self._rows.forget(event.track_id)
            case FrameResult():
                self._rows.see_frame(event)
                return self._finished()
            case Gap():
                self._rows.time = max(self.time, event.end)
                return self._finished()
            case Summary():
                return self.finish()
        return []

    def finish(self) -> list[Block]:
        """All that is left. A track that has had no `Track` event was not wanted."""
        self._rows.forget_open_tracks()
        joins = joins_of(self._rows.all)
        return self._take(connected(joins), joins)

    def in_view(self) -> list[Block]:
        """The unfinished blocks, as they seem by now."""
        joins = joins_of(self._rows.all)
        return [Block.of(group, joins) for group in connected(joins)]

    def _resume(self, changed: Row | None) -> None:
        """Either of two tracks may be the last to be read, or to be known to have ended."""
        if not changed or not changed.text:
            return
        for other in self._rows.all:
            row, later = sorted((other, changed), key=lambda row: row.start)
            if later.text and len(row.track_ids) < MOST_TRACKS and continues(later, row):
                self._rows.resume(row, later)
                self._resume(row)
                return

    def _finished(self) -> list[Block]:
        if self.time < self._next_look:
            return []
        self._next_look = self.time + INTERVAL
        gone = {row for row in self._rows.all if self._is_gone(row)}
        if not gone:
            return []
        joins = joins_of(self._rows.all)
        groups = [
            left
            for group in connected(joins)
            if len(left := [row for row in group if row in gone]) >= min(len(group), LONGEST_ROLL)
        ]
        leaving = {row for group in groups for row in group}
        joins = {row: [o for o in joins[row] if o in leaving] for row in joins if row in leaving}
        return self._take(connected(joins), joins)

    def _is_gone(self, row: Row) -> bool:
        return row.has_ended and self.time > row.end + patience(row) + READING_TIME

    def _take(self, groups: list[list[Row]], joins: Joins) -> list[Block]:
        blocks = [Block.of(group, joins) for group in groups]
        for group in groups:
            for row in group:
                for other in row.links:
                    other.has_outlasted |= bool(row.text) and other.end > row.end + IN_STEP
                self._rows.remove(row)
        return blocks
