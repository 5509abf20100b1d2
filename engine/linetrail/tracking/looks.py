"""Takes a step's looks. A look is one line, outlined and read on one frame.

Known lines are read where they were followed to, if their ink has changed. The detector then
outlines whatever they do not explain.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from linetrail.detection import Piece
from linetrail.detection.stopwatch import Stopwatch
from linetrail.geometry import Span
from linetrail.geometry.boxes import iou, overlaps
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import on_rows
from linetrail.options import Options
from linetrail.reading import Reader
from linetrail.reading.cells import ROOM, Cell, End, Setting, read_cells
from linetrail.selection import search_window
from linetrail.tracking.changes import Mask, is_searched
from linetrail.tracking.checks import Check
from linetrail.tracking.finder import Finder, is_inside
from linetrail.tracking.frames import Step
from linetrail.tracking.schedule import Schedule
from linetrail.tracking.target import BELIEVED, Target
from linetrail.video.frame import Frame
from linetrail.wording import same_words

UNEXPLAINED = 0.5  # thicknesses of a piece's length that no known line covers
FITTING = 0.62  # IoU of a piece and a moving outline that needs no new drawing
SUPERSEDED = 0.6  # the share of a carried look that the detector has outlined afresh


@dataclass(frozen=True, eq=False)
class Look:
    cell: Cell
    score: float | None = None  # the detector's: 0 if it missed the line, None if it was not asked

    @property
    def ribbon(self) -> Ribbon:
        return self.cell.ribbon


@dataclass
class Observation:
    looks: list[Look] = field(default_factory=list)
    scores: dict[Target, float] = field(default_factory=dict)  # the detector's; 0 for a miss


class Observer:
    def __init__(
        self, finder: Finder, reader: Reader, watch: Stopwatch, searched: Mask, options: Options
    ) -> None:
        self._finder, self._reader, self._watch = finder, reader, watch
        self._selection, self._size = options.selection, searched.size
        self._schedule = Schedule(searched)
        self._everywhere = None
        if options.every_frame:
            self._everywhere = [search_window(options.selection, *searched.size)]

    def observe(
        self, step: Step, checks: Sequence[Check], is_last: bool, seeks_new: bool
    ) -> Observation:
        frame, showing = step.end.pixels, [check for check in checks if check.shows]
        seen = [check for check in checks if check.target.is_seen]
        taken = {i for i, _, _ in on_rows([c.ribbon for c in checks], _standing(showing))}
        due = [
            c
            for i, c in enumerate(checks)
            if (c.is_due and (c.shows or i not in taken)) or (is_last and c.shows and c.has_new_ink)
        ]
        redrawn = [check for check in due if check.wants_outline]
        carried = self._read_carried(frame, [c for c in due if c not in redrawn], seen)
        disputed = [c for c in seen if _is_disputed(c, carried.get(c))]
        disputed += redrawn
        known = [check for check in showing if check not in disputed]
        observation = Observation()
        pieces = self._sweep(step, known, is_last, observation) if seeks_new else []
        fresh = pieces if self._everywhere else _unexplained(pieces, known)
        hit = {i for i, _, _ in on_rows([c.ribbon for c in disputed], [p.ribbon for p in fresh])}
        places = [check.ribbon for i, check in enumerate(disputed) if i not in hit]
        lines = [p for p in self._finder.outlines(frame, fresh, places) if self._is_wanted(p)]
        lines = lines if self._everywhere else _unexplained(lines, known)
        readings = self._read(frame, [line.ribbon for line in lines], seen, End.DETECTED)
        detected = [
            Look(cell, line.score)
            for line, cells in zip(lines, readings, strict=True)
            for cell in cells
        ]
        again = [Look(cell) for cells in carried.values() for cell in cells]
        missed = [redrawn[i] for i in _uncovered([c.ribbon for c in redrawn], detected)]
        unmarked = self._read_carried(frame, missed, seen)
        observation.looks = [
            *detected,
            *(again[i] for i in _uncovered([look.ribbon for look in again], detected)),
            *(Look(cell, 0.0) for cells in unmarked.values() for cell in cells),
        ]
        return observation

    def _read_carried(
        self, frame: Frame, due: Sequence[Check], seen: Sequence[Check]
    ) -> dict[Check, list[Cell]]:
        cells = self._read(frame, [check.ribbon for check in due], seen, End.BLANK)
        return dict(zip(due, cells, strict=True))

    def _sweep(
        self, step: Step, known: Sequence[Check], is_last: bool, observation: Observation
    ) -> list[Piece]:
        """Run the detector where it is due, and note what it makes of the known lines."""
        frame, ribbons = step.end.pixels, [check.ribbon for check in known]
        surveyed, glanced = self._schedule.windows(step, ribbons, is_last)
        surveyed = self._everywhere or surveyed
        pieces = self._finder.survey(frame, surveyed) or self._finder.glance(frame, glanced)
        for check in known:
            if any(is_inside(check.ribbon, window, self._size) for window in surveyed):
                observation.scores[check.target] = 0.0
        for i, j, _ in on_rows(ribbons, [piece.ribbon for piece in pieces]):
            observation.scores[known[i].target] = pieces[j].score
        return [piece for piece in pieces if self._is_wanted(piece)]

    def _is_wanted(self, piece: Piece) -> bool:
        return is_searched(piece.ribbon, self._selection, self._size)

    def _read(
        self,
        frame: Frame,
        ribbons: Sequence[Ribbon],
        checks: Sequence[Check],
        end: End,
    ) -> list[list[Cell]]:
        """The cells of each ribbon, without the letters of its neighbours."""
        around = [check.ribbon for check in checks] + list(ribbons)
        near: list[list[int]] = [[] for _ in ribbons]
        for i, j, _ in on_rows([ribbon.padded(ROOM, 0) for ribbon in ribbons], around):
            near[i].append(j)
        gone = {j for j, check in enumerate(checks) if not check.shows}
        readings = []
        for ribbon, indexes in zip(ribbons, near, strict=True):
            known = [checks[j] for j in indexes if j < len(checks)]
            rewritten = (c for c in known if c.is_rewritten and on_rows([ribbon], [c.ribbon]))
            said = next((c.target.inscription.votes.reading.shown for c in rewritten), "")
            cells = []
            for part, ends in _apart(ribbon, known, end):
                room = _room(part, [around[j] for j in indexes if j not in gone])
                setting = Setting(room, ends, said=said, borders=_known_borders(part, known))
                with self._watch.timing("reading"):
                    cells += read_cells(self._reader, frame, part, setting)
            readings.append(cells)
        return readings


def _standing(checks: Sequence[Check]) -> list[Ribbon]:
    return [check.ribbon for check in checks if not check.has_new_ink]


def _is_disputed(check: Check, cells: list[Cell] | None) -> bool:
    """Whether other words may be there now, so that the outline is in doubt too."""
    if not check.sight.is_found:
        return check.target.confidence >= BELIEVED
    if not cells or not check.has_new_ink or not check.is_resting:
        return False
    shown = check.target.inscription.votes.reading.shown
    return (
        len(cells) > 1 or End.OPEN in cells[0].ends or not same_words(cells[0].reading.shown, shown)
    )


def _unexplained(pieces: Sequence[Piece], known: Sequence[Check]) -> list[Piece]:
    """The pieces that reach beyond the known lines, or that a moving one has drifted from."""
    cores = [piece.ribbon.padded(0, -0.4) for piece in pieces]
    bare = [core.length for core in cores]
    outlines = [check.ribbon.padded(0.1, 0.05) for check in known if cores]
    has_drifted = set()
    for i, j, common in overlaps(cores, outlines):
        piece, check = pieces[i], known[j]
        if (
            piece.ribbon.thickness > check.ribbon.thickness / 2
            or check.target.confidence >= BELIEVED
        ):
            bare[i] -= common / cores[i].thickness
        is_comparable = not piece.is_cut and common > cores[i].area / 2
        if is_comparable and not check.is_resting and iou(piece.ribbon, check.ribbon) < FITTING:
            has_drifted.add(i)
    return [
        piece
        for i, piece in enumerate(pieces)
        if i in has_drifted
        or bare[i] > min(UNEXPLAINED * piece.ribbon.thickness, cores[i].length / 2)
    ]


def _apart(
    ribbon: Ribbon, checks: Sequence[Check], end: End
) -> list[tuple[Ribbon, tuple[End, End]]]:
    """An outline that runs over a fixed line and over another line leaves the fixed one out."""
    least = UNEXPLAINED * ribbon.thickness
    spans = [(check, ribbon.span(check.ribbon)) for check in checks]
    under = [(c, s) for c, s in spans if min(s[1], ribbon.length) - max(s[0], 0) > least]
    fixed = sorted(span for check, span in under if check.is_fixed)
    is_fixed_itself = any(min(b, ribbon.length) - max(a, 0) > 0.8 * ribbon.length for a, b in fixed)
    if len(fixed) in (0, len(under)) or is_fixed_itself:
        return [(ribbon, (end, end))]
    edges = [0.0, *(edge for span in fixed for edge in span), ribbon.length]
    return [
        (
            ribbon.between(start, stop),
            (End.OPEN if start else end, End.OPEN if stop < ribbon.length else end),
        )
        for start, stop in zip(edges[::2], edges[1::2], strict=True)
        if stop - start > least
    ]


def _known_borders(ribbon: Ribbon, checks: Sequence[Check]) -> tuple[float, ...]:
    """Where on an outline known lines begin that have been seen to be apart from the one before."""
    begin_in_view = (c for c in checks if c.shows and c.target.last_look.ends[0] is not End.OPEN)
    parted = (check for check in begin_in_view if check.target.inscription.follows_a_border)
    return tuple(ribbon.span(check.ribbon)[0] for check in parted)


def _room(ribbon: Ribbon, neighbours: Sequence[Ribbon]) -> Span:
    """How many thicknesses are free before and after an outline."""
    before = after = ROOM * ribbon.thickness
    for start, end in (ribbon.span(other) for other in neighbours):
        if start + end < 0:
            before = min(before, -end)
        elif start + end > 2 * ribbon.length:
            after = min(after, start - ribbon.length)
    return before / ribbon.thickness, after / ribbon.thickness


def _uncovered(carried: Sequence[Ribbon], detected: Sequence[Look]) -> list[int]:
    """Which carried outlines the detector has not drawn afresh."""
    covered = [0.0] * len(carried)
    for i, _, common in on_rows(carried, [look.ribbon for look in detected]):
        covered[i] += common
    return [i for i, common in enumerate(covered) if common < SUPERSEDED * carried[i].area]
