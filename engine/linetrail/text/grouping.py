"""Which rows belong together: those that sit, move, come and go together, with columns apart."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from rapidfuzz.distance import Levenshtein

from linetrail.text.rows import Row, RowLink
from linetrail.text.wording import letters

IN_STEP = 0.35  # seconds: rows that fade together are found a few frames apart
MOSTLY = 0.6  # of the time
WORD_SPACE = 1.5  # thicknesses: a wider gap beside a column is a gutter
MARKER = 2.5  # thicknesses: the length of a list's bullet or number, at the most
BLINK = 0.13  # seconds: after a longer break, the same cue has been shown again
PATIENCE = 2.0  # seconds for which a passing or parked thing's text may be out of sight
GLIMPSE = 0.45  # seconds: two frames of a camera that is analysed five times a second
DISTINCTIVE = 4  # letters
PARKED = 8.0  # seconds
CLEAR = 0.95  # the confidence of a reading that has no wrong letter

Joins = dict[Row, list[Row]]


def joins_of(rows: Iterable[Row]) -> Joins:
    """For each row, the rows next to it that are in its block, as far as is known by now."""
    joins = {row: [other for other in row.links if _keep_company(row, other)] for row in rows}
    for cut in (_over_columns, _across_gutters):
        for a, b in cut(joins):
            if b in joins[a]:
                joins[a].remove(b)
                joins[b].remove(a)
    return joins


def connected(joins: Joins, allowed: Callable[[RowLink], bool] = lambda _: True) -> list[list[Row]]:
    """The groups that joins make. In each, every row but the first is joined to an earlier one."""
    groups, seen = [], set()
    for first in joins:
        if first not in seen:
            seen.add(first)
            groups.append(group := [first])
            for row in group:
                reached = [o for o in joins[row] if o not in seen and allowed(row.links[o])]
                seen.update(reached)
                group += reached
    return groups


def patience(row: Row) -> float:
    """For how many seconds after its end the same words are still the same sighting."""
    return PATIENCE if row.has_moved or row.duration > PARKED else BLINK


def continues(later: Row, row: Row) -> bool:
    """Whether a track shows the words of a row that has ended, where that row should be by now."""
    away = later.start - row.end
    if not row.has_ended or not row.text or later.start <= row.start or away < -BLINK:
        return False
    if away > BLINK and patience(row) == BLINK:
        return False
    if row.duration <= GLIMPSE and away <= BLINK:  # too brief to have shown how it moves
        jump = math.hypot(later.first.x - row.last.x, later.first.y - row.last.y)
        words = letters(row.text)
        if (
            len(words) >= DISTINCTIVE
            and words == letters(later.text)
            and jump < 3 * row.last.length
        ):
            return True
    dx, dy = (speed * min(max(later.start - row.sampled_at, 0), PATIENCE) for speed in row.velocity)
    miss = math.hypot(later.first.x - row.last.x - dx, later.first.y - row.last.y - dy)
    slack = abs(later.first.length - row.last.length) / 2 + row.last.thickness / 2
    if row.has_moved:  # it may have stopped, or gone twice as fast
        slack += math.hypot(dx, dy) + math.hypot(*row.velocity) * BLINK
    if miss > slack:
        return False
    if not row.has_moved:
        return later.text.split() == row.text.split()
    part, whole = sorted((letters(later.text), letters(row.text)), key=len)
    is_doubtful = min(later.confidence, row.confidence) < CLEAR
    # The next wagon's number begins like this one's, so a part counts only if it follows at once.
    is_alike = (part in whole and away <= GLIMPSE) or (
        is_doubtful and Levenshtein.distance(part, whole) <= 1
    )
    return part == whole or (len(part) >= DISTINCTIVE and is_alike)


def _keep_company(a: Row, b: Row) -> bool:
    link = a.links[b]
    if link.adjacent < MOSTLY * link.shared:
        return False
    if a.has_moved and b.has_moved:  # they enter and leave the picture one after the other
        return True
    together = min(a.end, b.end) - max(a.start, b.start)
    if together >= MOSTLY * max(a.duration, b.duration):
        return True
    end_together = abs(a.end - b.end) <= IN_STEP
    # A block may build up, but not from a row that has seen others come and go.
    return end_together and not min(a, b, key=lambda row: row.start).has_outlasted


def _next_rows(row: Row, joins: Joins, side: int) -> list[Row]:
    stacked = (other for other in joins[row] if row.links[other].placing.gap is None)
    return [other for other in stacked if side * row.links[other].offset_from(row)[1] > 0]


def _over_columns(joins: Joins) -> list[tuple[Row, Row]]:
    """A heading or a footnote that spans several columns does not make them one."""
    cuts = []
    for row in joins:
        for side in (1, -1):
            onward = [(o, _next_rows(o, joins, side)) for o in _next_rows(row, joins, side)]
            heads = [(head, set(rest)) for head, rest in onward if rest]
            if any(
                a is not b and not after_a & (after_b | {b}) and a not in after_b
                for a, after_a in heads
                for b, after_b in heads
            ):
                cuts += [(row, head) for head, _ in onward]
    return cuts


def _across_gutters(joins: Joins) -> list[tuple[Row, Row]]:
    stacks = connected(joins, lambda link: link.placing.gap is None)
    stack_of = {row: stack for stack in stacks for row in stack}
    is_column = {
        row: len(stack) > 1 and any(r.pose.length > MARKER * r.pose.thickness for r in stack)
        for row, stack in stack_of.items()
    }
    cuts = []
    for a in joins:
        for b in joins[a]:
            gap = a.links[b].placing.gap
            if gap is not None and stack_of[a] is not stack_of[b]:
                columns = is_column[a] + is_column[b]
                if columns == 2 or (columns and gap > WORD_SPACE) or not (a.text and b.text):
                    cuts.append((a, b))
    return cuts
