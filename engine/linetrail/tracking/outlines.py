"""When a look gives a known line a new outline. Its words settle the ends, unless in doubt."""

from __future__ import annotations

import math

from linetrail.geometry import Size, Span
from linetrail.geometry.boxes import iou, visible_span
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.cells import Cell, End
from linetrail.tracking.checks import Check
from linetrail.tracking.looks import Look

SAME_END = 0.35  # thicknesses
STEADY = 0.75  # IoU from which an outline at rest is left as it is
WORSE = 0.4  # an outline that reads with less than this share of the last look's quality
WHOLE = 0.6  # of the known length: a shorter outline is only of a part
STALE = 0.8  # a template that matches less well is made afresh
OFF_PICTURE = 2.0  # thicknesses of an outline that are kept beyond the picture's edge


def redrawn(check: Check, look: Look, before: Cell, size: Size) -> Ribbon | None:
    """The outline for a new template, or None to keep the old. Ask after the look has voted."""
    known, match, cell = check.ribbon, check.sight.match, look.cell
    elected = check.target.inscription.votes.reading
    is_credible = cell.quality >= WORSE * before.quality
    slack, (seen_from, seen_to) = SAME_END * known.thickness, known.span(cell.ribbon)
    shows_more = seen_from < -slack or seen_to > known.length + slack
    if check.is_resting and len(cell.reading) < len(elected) and not shows_more:
        return None  # it is partly covered, and its whole template will find it again
    is_whole = End.OPEN not in cell.ends and cell.ribbon.length > WHOLE * known.length
    if look.score and is_whole and not check.is_resting and not elected.is_clear:
        return cell.ribbon
    proposed = cell.spanning(elected)
    start, end = known.span(proposed)
    # Where a part is hidden, its length is only guessed from the characters that show.
    first, last = proposed.span(cell.ribbon)
    hidden = first > slack, last < proposed.length - slack
    reach = known.thickness if cell.reading.is_clear else math.inf
    start = 0 if hidden[0] and start > -reach else start
    end = known.length if hidden[1] and end < known.length + reach else end
    has_new_ends = max(abs(start), abs(end - known.length)) > slack
    if look.score and is_credible:
        is_steady = check.is_resting and not has_new_ends and iou(proposed, known) > STEADY
        if not is_steady:
            ends = cell.ribbon.span(known.stretched(start, end))
            return near_picture(cell.ribbon.stretched(*ends) if any(hidden) else proposed, size)
    if has_new_ends and is_credible and cell.reading.is_legible:
        return near_picture(known.stretched(start, end), size)
    return known if match and match.score < STALE else None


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
