"""When a look gives a known line a new outline. An outline follows the words that were elected."""

from __future__ import annotations

from linetrail.geometry import Size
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
    start = 0 if hidden[0] and start > -known.thickness else start
    end = known.length if hidden[1] and end < known.length + known.thickness else end
    has_new_ends = max(abs(start), abs(end - known.length)) > SAME_END * known.thickness
    is_covered = any(hidden) and visible_span(known, size) == (0, known.length)
    if is_covered and not has_new_ends:
        return None  # a new template would hold whatever is in front
    if look.score is not None and is_credible:
        is_steady = check.is_resting and not has_new_ends and iou(proposed, known) > STEADY
        if not is_steady:
            ends = cell.ribbon.span(known.stretched(start, end))
            return near_picture(cell.ribbon.stretched(*ends) if any(hidden) else proposed, size)
    if has_new_ends and is_credible and cell.reading.is_legible:
        return near_picture(known.stretched(start, end), size)
    return known if match and match.score < STALE else None


def near_picture(ribbon: Ribbon, size: Size) -> Ribbon:
    """A ticker's headline would otherwise grow without end."""
    (first, last), reach = visible_span(ribbon, size), OFF_PICTURE * ribbon.thickness
    if first == last or (first < reach and last > ribbon.length - reach):
        return ribbon
    return ribbon.between(first - reach, last + reach)
