"""Turns a stream's events into blocks, and lets go of each as soon as nothing can change it."""

from __future__ import annotations

from collections.abc import Callable, Collection

from linetrail.events import Event, Summary
from linetrail.text.blocks import Block
from linetrail.text.grouping import groups_of
from linetrail.text.passages import PATIENCE, Values, passages_of, patience
from linetrail.text.rows import Photo, Row, Rows

INTERVAL = 0.5  # seconds between searches for finished blocks
READING_TIME = 0.6  # seconds that a new track takes to be read
LONGEST_ROLL = 60  # rows that have left: an endless roll is cut into blocks of about this many


class BlockFinder:
    """Show it every event, in order. It holds only what is in view, or has just been."""

    def __init__(
        self, photograph: Callable[[int], Photo] | None = None, values: Values | None = None
    ) -> None:
        self.rows = Rows(photograph)
        self._values = values
        self._next_search = 0.0

    def see(self, event: Event) -> list[Block]:
        """The blocks that are now finished. Some may have no row that could be read."""
        self.rows.see(event)
        if isinstance(event, Summary):
            for row in self.rows.all.values():
                if not row.has_ended:  # it has had no `Track` event, so it was not wanted
                    self.rows.discard(row.track_id)
            return self._take(self.in_view())
        if self.rows.time < self._next_search:
            return []
        self._next_search = self.rows.time + INTERVAL
        return self._take(self._finished())

    def in_view(self) -> list[Block]:
        """The unfinished blocks, as they seem by now."""
        return self._blocks_of(self.rows.all.values())

    def _blocks_of(self, rows: Collection[Row]) -> list[Block]:
        blocks = [Block.of(group) for group in groups_of(rows)]
        unread = [block for block in blocks if not block.lines]
        return passages_of((block for block in blocks if block.lines), self._values) + unread

    def _finished(self) -> list[Block]:
        gone = set(filter(self._is_gone, self.rows.all.values()))
        finished = []
        for block in self.in_view() if gone else []:
            left = [row for row in block.rows if row in gone]
            if len(left) == len(block.rows):
                finished.append(block)
            elif len(left) >= LONGEST_ROLL:
                finished += self._blocks_of(left)
        return finished

    def _is_gone(self, row: Row) -> bool:
        wait = PATIENCE if self._values else patience(row)
        return row.has_ended and self.rows.time > row.end + wait + READING_TIME

    def _take(self, blocks: list[Block]) -> list[Block]:
        for block in blocks:
            for row in block.rows:
                self.rows.remove(row)
        return blocks
