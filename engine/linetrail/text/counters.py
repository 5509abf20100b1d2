"""Finds the clocks and counters, which a transcript shortens to their first and last values."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import reduce

from linetrail.events import Cell
from linetrail.text.grouping import IN_STEP
from linetrail.text.layout import X, Y, gap
from linetrail.wording import same_words

SHORTEST_RUN = 3  # values
LONGEST_BREAK = 3.0  # seconds for which a clock may go unread
TICK = 1.5  # seconds for which a running clock shows a value, at the most
MOST_DIGITS = 6  # of a counter: with more, it is a telephone number or a code
NUMBER = re.compile(r"(\d{1,9}(?::[0-5]\d)*(?:\.\d)?)(?!\d)")


def runs_of(cells: Iterable[Cell]) -> list[list[Cell]]:
    """The values that follow each other in one place, each a step on in the same direction."""
    runs: list[list[Cell]] = []
    going: list[list[Cell]] = []
    for cell in sorted((c for c in cells if NUMBER.search(c.text)), key=lambda cell: cell.start):
        going = [run for run in going if run[-1].end > cell.start - LONGEST_BREAK]
        run = next((run for run in reversed(going) if _counts_on(run, cell)), [])
        if not run:
            runs.append(run)
            going.append(run)
        run.append(cell)
    return [run for run in runs if len(run) >= SHORTEST_RUN]


def _counts_on(run: list[Cell], cell: Cell) -> bool:
    last = run[-1]
    if cell.start < last.end - IN_STEP or max(gap(last.box, cell.box, axis) for axis in (X, Y)) > 0:
        return False
    step = _step(last, cell)
    return step != 0 and (len(run) == 1 or step * _step(run[0], run[1]) > 0)


def _step(earlier: Cell, later: Cell) -> float:
    """How far its one changing number has counted, or 0 if it has changed in any other way."""
    before, after = NUMBER.split(earlier.text), NUMBER.split(later.text)
    words = "".join(before[::2])
    if len(before) != len(after) or not same_words(words, "".join(after[::2])):
        return 0
    changes = [pair for pair in zip(before[1::2], after[1::2], strict=True) if pair[0] != pair[1]]
    if len(changes) != 1:
        return 0
    (old, new), seconds = changes[0], later.start - earlier.start
    step = _value(new) - _value(old)
    is_brief = earlier.end - earlier.start < TICK
    if ":" in old:
        counts = abs(step) == 1 or (is_brief and abs(abs(step) - seconds) <= TICK)
    elif "." in old:  # tenths of a second
        counts = is_brief and abs(abs(step) - seconds) <= TICK / 10
    else:
        # A number that stands among words for long enough to be read names a step or a room.
        is_named = not is_brief and sum(map(str.isalpha, words)) >= len(old)
        counts = abs(step) == 1 and not is_named and len("".join(before[1::2])) <= MOST_DIGITS
    return step if counts else 0


def _value(number: str) -> float:
    return reduce(lambda total, part: 60 * total + float(part), number.split(":"), 0.0)
