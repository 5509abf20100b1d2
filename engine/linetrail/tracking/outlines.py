"""When a look gives a known line a new outline. An outline follows the words that were elected."""

from __future__ import annotations

import math

from linetrail.geometry import Size, Span
from linetrail.geometry.boxes import iou, visible_span
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.cells import Cell
from linetrail.tracking.checks import Check
from linetrail.tracking.looks import Look

SAME_END = 0.35  # thicknesses
STEADY = 0.75  # IoU from which an outline at rest is left as it is
WORSE = 0.4  # an outline that reads with less than this share of the last look's quality
STALE = 0.8  # a template that matches less well is made afresh
OFF_PICTURE = 2.0  # thicknesses of an outline that are kept beyond the picture's edge


def redrawn(check: Check, look: Look, before: Cell, size: Size) -> Ribbon | None:
    """The outline for a new template, or None to keep the old. Ask after the look has voted."""
    target, known, match = check.target, check.ribbon, check.sight.match
    cell = look.cell
    is_credible = cell.quality >= WORSE * before.quality
    proposed = cell.spanning(target.inscription.votes.reading)
    start, end = known.span(proposed)
    # Where a part is hidden, its length is only guessed from the characters that show.
    first, last = proposed.span(cell.ribbon)
    hidden = first > SAME_END * known.thickness, last < proposed.length - SAME_END * known.thickness
    reach = known.thickness if cell.reading.is_clear else math.inf
    start = 0 if hidden[0] and start > -reach else start
    end = known.length if hidden[1] and end < known.length + reach else end
    has_new_ends = max(abs(start), abs(end - known.length)) > SAME_END * known.thickness
    if look.score is not None and is_credible:
        is_steady = check.is_resting and not has_new_ends and iou(proposed, known) > STEADY
        if not is_steady:
            ends = cell.ribbon.span(known.stretched(start, end))
            return near_picture(cell.ribbon.stretched(*ends) if any(hidden) else proposed, size)
    if has_new_ends and is_credible and cell.reading.is_legible:
        return near_picture(known.stretched(start, end), size)
    is_covered = any(hidden) and check.is_resting  # its whole template will find it again
    return known if match and match.score < STALE and not is_covered else None


def shown_part(ribbon: Ribbon, cell: Cell) -> Span:
    """The shares of an outline's length between which a look saw the line."""
    start, end = ribbon.span(cell.ribbon)
    first = max(start / ribbon.length, 0) if start > ribbon.thickness else 0
    last = min(end / ribbon.length, 1) if end < ribbon.length - ribbon.thickness else 1
    return (first, last) if last > first else (0, 1)


def near_picture(ribbon: Ribbon, size: Size) -> Ribbon:
    """A ticker's headline would otherwise grow without end."""
    (first, last), reach = visible_span(ribbon, size), OFF_PICTURE * ribbon.thickness
    if first == last or (first < reach and last > ribbon.length - reach):
        return ribbon
    return ribbon.between(first - reach, last + reach)
