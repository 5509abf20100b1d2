"""Which rows belong together: those that sit, move, come and go together, with columns apart."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import combinations
from typing import Protocol

from linetrail.text.poses import SAME_ROW
from linetrail.text.rows import Row
from linetrail.wording import same_words

IN_STEP = 0.35  # seconds: rows that fade together are found a few frames apart
MOSTLY = 0.6  # of the time
WORD_SPACE = 1.5  # thicknesses: a wider gap beside a column is a gutter
MARKER = 2.5  # thicknesses: the length of a list's bullet or number, at the most

Joins = dict[Row, list[Row]]


class Timed(Protocol):
    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


def groups_of(rows: Collection[Row]) -> list[list[Row]]:
    """As far as is known by now. In a group, each row but the first is linked to an earlier one."""
    for row in rows:
        _mark_turns(row)
    joins: Joins = {row: [] for row in rows}
    for a in rows:
        joins[a] += (b for b in a.links if b in joins and _keep_company(a, b))
    for cut in (_over_columns, _across_gutters, _never_together):
        for a, b in cut(joins):
            if b in joins[a]:
                joins[a].remove(b)
                joins[b].remove(a)
    return connected(joins)


def connected(
    joins: Joins, allowed: Callable[[Row, Row], bool] = lambda a, b: True
) -> list[list[Row]]:
    groups, seen = [], set()
    for first in joins:
        if first not in seen:
            seen.add(first)
            groups.append(group := [first])
            for row in group:
                reached = [o for o in joins[row] if o not in seen and allowed(row, o)]
                seen.update(reached)
                group += reached
    return groups


def show_together(a: Timed, b: Timed) -> bool:
    """For longer than one takes to dissolve into the other."""
    shared = min(a.end, b.end) - max(a.start, b.start)
    return shared >= min(IN_STEP, (a.end - a.start) / 2, (b.end - b.start) / 2)


def are_in_step(a: Timed, b: Timed) -> bool:
    slack = min(IN_STEP, (a.end - a.start) / 4, (b.end - b.start) / 4)
    return abs(a.start - b.start) <= slack and abs(a.end - b.end) <= slack


def _mark_turns(row: Row) -> None:
    """A heading belongs to none of the texts that take turns under it."""
    if not any(other.has_ended for other in row.links):
        return
    for (a, to_a), (b, to_b) in combinations(row.links.items(), 2):
        if a.text and b.text and not show_together(a, b) and not same_words(a.text, b.text):
            (ax, ay), (bx, by) = to_a.offset_from(row), to_b.offset_from(row)
            is_level = abs(ay - by) < SAME_ROW * max(a.pose.thickness, b.pose.thickness)
            if is_level and abs(ax - bx) < (a.pose.length + b.pose.length) / 2:
                to_a.is_taken_in_turns = to_b.is_taken_in_turns = True


def _keep_company(a: Row, b: Row) -> bool:
    link = a.links[b]
    if link.adjacent < MOSTLY * link.shared or not show_together(a, b):
        return False
    if link.is_taken_in_turns:
        return are_in_step(a, b)
    is_mostly = min(a.end, b.end) - max(a.start, b.start) >= MOSTLY * max(a.duration, b.duration)
    # Rows that move enter and leave one after the other, and rows at rest may build up.
    return is_mostly or abs(a.end - b.end) <= IN_STEP or (a.has_moved and b.has_moved)


def _never_together(joins: Joins) -> list[tuple[Row, Row]]:
    """Rows at rest are one block only if all show at once. If not, those in step stay joined."""
    cuts = []
    for group in connected(joins):
        resting = [row for row in group if row.text and not row.has_moved]
        if not resting:
            continue
        first_gone = min(resting, key=lambda row: row.end)
        if not show_together(first_gone, max(resting, key=lambda row: row.start)):
            pairs = ((a, b) for a in group for b in joins[a])
            cuts += [(a, b) for a, b in pairs if not are_in_step(a, b)]
    return cuts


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
    stacks = connected(joins, lambda a, b: a.links[b].placing.gap is None)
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
