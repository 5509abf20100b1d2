"""Where one line ends and the next begins. Parts that change or move apart are different lines."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from linetrail.geometry import Array, Span
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import CHARACTER
from linetrail.geometry.transforms import IDENTITY, project
from linetrail.tracking.alignment import Template
from linetrail.tracking.appearance import runs, stir
from linetrail.tracking.cells import Cell
from linetrail.tracking.looks import Sight
from linetrail.tracking.moments import Moment
from linetrail.tracking.motion import LONG_FRAME, SHORTEST_CRAWL
from linetrail.tracking.smoother import Past
from linetrail.tracking.strips import END_COLUMNS, ROWS
from linetrail.tracking.target import Target

STIRRED = 0.35  # of a line's contrast
FADING = 1.15  # the contrast on the frame before
TOGETHER_SECONDS = 0.25  # between the starts of two parts of one caption
TELLING_GLYPHS, FIXED_PITCH = 9, 0.8  # so many that keep so well to one pitch are monospaced
# In thicknesses.
DRIFT, DRIFT_PER_SECOND = 0.08, 0.4  # by which parts of one line seem to move apart
WORD, WIDE_BLANK = 1.2, 0.75
PAUSE = 0.9  # the least gap between two headlines of a crawl
LONGEST_CRAWL = 110.0  # a crawl that never pauses goes on as a new track

Trace = Callable[[Cell], tuple[Target, Past] | None]  # follows a cell back through the held frames
Share = tuple[Cell, list[Target]]


def is_crawl(target: Target, cell: Cell) -> bool:
    longest = max(cell.ribbon.length, target.ribbon.length)
    is_long = longest > SHORTEST_CRAWL * cell.ribbon.thickness or any(target.outline.open_ends)
    return is_long and target.follower.motion.crawls and not target.record.has_perspective


def headlines(cell: Cell) -> list[Cell]:
    least = PAUSE * cell.ribbon.thickness
    wide = [(a, b) for a, b in cell.gaps if b - a > least]
    wide = [(a, b) for a, b in wide if not any(a < d and c < b for c, d in cell.pauses)]
    cuts = [(start + end) / 2 for start, end in (*wide, *cell.pauses)]
    return replace(cell, gaps=cell.gaps + cell.pauses).parted(cuts) if cuts else [cell]


def shared_out(cell: Cell, row: list[Target], trace: Trace) -> list[Share]:
    """The parts of a cell, each with the tracks in its row that it shows to be one line."""
    spans = {target: cell.ribbon.span(target.shown) for target in row}
    row = sorted(row, key=lambda target: sum(spans[target]))
    groups, cuts = [[row[0]]], []
    for a, b in pairwise(row):
        gap = cell.gap_between(*sorted((spans[a][1], spans[b][0])))
        if _belong_together(a, b, cell, gap is not None):
            groups[-1].append(b)
            continue
        groups.append([b])
        label = spans[a][1] if a.follower.motion.resting else spans[b][0]
        cuts.append(label if gap is None else gap)
        labels = [target for target in (a, b) if not target.follower.motion.crawls]
        for target in labels if cell.is_verified or len(labels) == 1 else ():
            target.stands_apart, target.is_label = True, target.is_label or len(labels) == 1
    if cut := _limit(cell, row[0], spans[row[0]][0], 0.0, trace):
        groups, cuts = [[], *groups], [cut, *cuts]
    if cut := _limit(cell, row[-1], spans[row[-1]][1], cell.ribbon.length, trace):
        groups, cuts = [*groups, []], [*cuts, cut]
    shares = zip(pairwise([0.0, *cuts, cell.ribbon.length]), groups, strict=True)
    least = CHARACTER / 2 * cell.ribbon.thickness
    return [(cell.part(start, end), group) for (start, end), group in shares if end - start > least]


def parts_of_new(
    cell: Cell, target: Target, past: Past, before: Moment, trace: Trace
) -> list[Cell]:
    """The lines that a new cell is made of, by what its past shows. Mostly that is just itself."""
    if is_crawl(target, cell) and len(parts := headlines(cell)) > 1:
        return parts
    if not past.odd or not past.odd.differs:
        return [cell]
    start, end = past.odd.differs
    if past.odd.sight is Sight.CHANGED and target.follower.motion.resting:
        cell = replace(cell, gaps=cell.gaps + _wide_blanks(target.follower.template))
        gaps = sorted(sum(gap) / 2 for gap in cell.gaps)
        if cuts := [gap for gap in gaps if gap < start][-1:] + [g for g in gaps if g > end][:1]:
            return cell.parted(cuts)
    return (
        [cell] if target.record.has_perspective else _label_and_crawl(cell, target, before, trace)
    )


def is_fading(part: Cell, before: Moment, now: Moment) -> bool:
    """What is left of a line that dissolves has not stayed by itself."""
    template = Template(now.pyramid, part.ribbon, IDENTITY)
    earlier = None if template.is_blank else template.match(before.pyramid, IDENTITY)
    return bool(earlier and earlier.is_found and earlier.contrast > FADING)


def is_fading_in_beside(known: Ribbon, cell: Cell, before: Moment, now: Moment) -> bool:
    """A longer line that dissolves in first shows as new words beside the old ones."""
    start, end = cell.ribbon.span(known)
    added = max((0.0, start), (end, cell.ribbon.length), key=lambda span: span[1] - span[0])
    if added[1] - added[0] < WORD * known.thickness or now.time - before.end > LONG_FRAME:
        return False
    template = Template(now.pyramid, cell.ribbon.stretched(*added), IDENTITY)
    earlier = None if template.is_blank else template.match(before.pyramid, IDENTITY)
    return bool(earlier and (not earlier.is_found or earlier.contrast < 1 / FADING))


def _inked(template: Template) -> Array:
    return np.asarray(template.ink[:, END_COLUMNS:-END_COLUMNS].any(axis=0))


def _wide_blanks(template: Template) -> tuple[Span, ...]:
    """Gaps that no word space explains. In a monospaced face, one is as wide as a letter."""
    glyphs = runs(_inked(template))
    middles, least = np.mean(glyphs, axis=1), WIDE_BLANK * ROWS
    if len(glyphs) >= TELLING_GLYPHS:
        pitches = np.median(np.diff(middles)) * np.linspace(0.9, 1.1, 41)
        if np.abs(np.exp(2j * np.pi * middles / pitches[:, None]).mean(axis=1)).max() > FIXED_PITCH:
            least = 2 * pitches.mean()
    blanks = [(a, b) for (_, a), (b, _) in pairwise(glyphs) if b - a >= least]
    return tuple(((a + 1) * template.grid.pitch, (b - 1) * template.grid.pitch) for a, b in blanks)


def _label_and_crawl(cell: Cell, target: Target, before: Moment, trace: Trace) -> list[Cell]:
    """Part a cell if one end has kept still since the frame `before`, and the rest has moved."""
    template, word = target.follower.template, WORD * cell.ribbon.thickness
    values = template.match(before.pyramid, IDENTITY).values
    stirred = runs(stir(template, template.values, values)[END_COLUMNS:-END_COLUMNS] > STIRRED)
    if not stirred:
        return [cell]
    blanks = runs(~_inked(template))

    def widest_blank(first: int, last: int) -> float:
        near = [(b - a, (a + b) / 2) for a, b in blanks if b >= first and a <= last]
        return max(near, default=(0, (first + last) / 2))[1] * template.grid.pitch

    first, last = stirred[0][0], stirred[-1][1]
    start, end = widest_blank(first - ROWS, first), widest_blank(last, last + ROWS)
    cuts = [cut for cut in (start, end) if word < cut < cell.ribbon.length - word]
    clear = start + word / 2, end - word / 2  # of the letters that are going under the label
    moved = trace(cell.part(*clear)) if cuts and end - start > 2 * word else None
    return cell.parted(cuts) if moved and moved[0].follower.motion.crawls else [cell]


def _limit(cell: Cell, target: Target, known: float, end: float, trace: Trace) -> float | None:
    """Where to cut a cell, if what lies between a track's `known` end and its own is another's."""
    thickness, (start, stop) = cell.ribbon.thickness, sorted((known, end))
    if 0 < known < cell.ribbon.length and target.is_label and target.follower.motion.resting:
        return known  # whatever touches it is passing
    if not 0 < known < cell.ribbon.length or stop - start < CHARACTER * thickness:
        return None
    gap = cell.gap_between(known - CHARACTER * thickness, known + CHARACTER * thickness)
    if is_crawl(target, cell):  # new words come in only behind it
        heading = (cell.ribbon.centre[-1] - cell.ribbon.centre[0]) @ target.follower.motion.velocity
        is_ahead = heading * (end - known) > 0
        return known if is_ahead or target.ribbon.length > LONGEST_CRAWL * thickness else None
    if gap is not None and target.stands_apart:
        return gap
    is_word = target.follower.motion.resting and stop - start > WORD * thickness
    rest = trace(cell.part(start, stop)) if is_word else None
    if rest and (rest[1].was_taken or not _move_together(rest[0], target)):
        target.stands_apart = True
        return gap or known
    return None


def _belong_together(a: Target, b: Target, cell: Cell, has_gap: bool) -> bool:
    older, younger = sorted((a, b), key=lambda target: target.first)
    came_later = younger.first[1] - older.first[1] > TOGETHER_SECONDS
    if not _move_together(a, b):
        return False
    label, crawl = sorted((a, b), key=lambda target: target.record.excursion)
    if label.is_label and label.record.excursion < WORD < crawl.record.excursion:
        return False  # its last letters, on their way under the label
    if is_crawl(older, cell):
        return older.ribbon.length < LONGEST_CRAWL * older.ribbon.thickness
    came_apart = came_later and older.follower.motion.resting
    if older.stands_apart and (younger.stands_apart or came_apart):
        return False
    return not (has_gap and (a.stands_apart or b.stands_apart or came_apart))


def _move_together(a: Target, b: Target) -> bool:
    """Whether two lines have kept their distance on the held frames that show both."""
    shared = sorted(a.observations.keys() & b.observations.keys(), key=lambda moment: moment.time)
    if len(shared) < 2:
        return True
    first, last = shared[0], shared[-1]
    shorter = min(a.shown, b.shown, key=lambda ribbon: ribbon.length)
    back = (t.observations[first].pose @ np.linalg.inv(t.observations[last].pose) for t in (a, b))
    apart = np.hypot(*np.subtract(*(project(shorter.middle, matrix) for matrix in back)))
    return bool(apart < shorter.thickness * (DRIFT + DRIFT_PER_SECOND * (last.time - first.time)))
