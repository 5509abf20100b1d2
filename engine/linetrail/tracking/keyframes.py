"""Runs as much of the detector as is due, where the lines being followed leave a question.

The text map says where to look. A new line then goes through every other stage, and a known one
is spared them: its guide vouches for it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from linetrail.detection import DetectedLine, Piece
from linetrail.detection.map_looks import best_of_rivals
from linetrail.geometry.boxes import hull, iou, overlaps, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import alike, reaches_beyond
from linetrail.options import Guides, Options
from linetrail.selection import search_window
from linetrail.tracking.changes import Mask
from linetrail.tracking.finder import Finder, Found, is_inside
from linetrail.tracking.looks import Sight
from linetrail.tracking.moments import Moment, is_searched
from linetrail.tracking.motion import Step
from linetrail.tracking.schedule import Schedule
from linetrail.tracking.target import Target

WORTH_A_LOOK = 0.72  # least score of a piece; poorer ones seldom prove to be text
UNEXPLAINED = 0.7  # thicknesses of a piece's length that no line covers
MOSTLY_KNOWN = 0.7  # of a piece's length
FITTING = 0.72  # IoU of a piece and a moving outline that needs no new drawing
DISMISSED_SECONDS = 2.0  # how long a piece that proved not to be text is passed over
CROWD, BATCH = 200.0, 12.0  # thicknesses of new text that a camera queues, and takes on in a step
MORE_LIKELY = 0.06  # unless its score rises by this much


@dataclass
class Keyframe:
    """What the detector made of one frame."""

    lines: list[DetectedLine] = field(default_factory=list)  # through every stage
    redrawn: list[DetectedLine] = field(default_factory=list)  # known lines, by the map alone
    missed: list[Target] = field(default_factory=list)  # looked for in vain


@dataclass
class _Dismissed:
    ribbon: Ribbon
    score: float
    time: float


class Keyframes:
    def __init__(self, finder: Finder, searched: Mask, options: Options) -> None:
        self._finder, self._selection = finder, options.selection
        self._everywhere = [search_window(options.selection, *searched.size)] * options.every_frame
        self._spares_known = options.guides is Guides.ALL and not options.every_frame
        self._schedule = Schedule(searched)
        self._dismissed: list[_Dismissed] = []
        self._retried: list[Piece] = []  # likely, but found wanting from afar
        self._is_rationed = options.live and not options.every_frame
        self._queue: list[Piece] = []

    def detect(
        self, step: Step, targets: Sequence[Target], places: Sequence[Ribbon], is_last: bool
    ) -> Keyframe:
        """Look at a step's last frame as far as that is due, and at some `places` in any case."""
        moment, seen = step.end, [target for target in targets if target.follower.seen]
        self._age_dismissed(step)
        whole = [t.shown for t in seen if t.follower.look.sight is Sight.WHOLE]
        surveyed, glanced = self._schedule.windows(step, whole, is_last)
        surveyed = self._everywhere or surveyed
        asking = [t for t in targets if t.wants_detection or (t.follower.seen and t.in_doubt)]
        for target in asking:
            target.wants_detection = False
        expected = [
            t for t in seen if t.in_doubt or any(is_inside(t.shown, w, moment) for w in surveyed)
        ]
        seeds = [*places, *(t.shown if t.follower.seen else t.ribbon for t in asking)]
        if self._finder.has_map:
            found = self._finder.survey(moment, surveyed) or self._finder.glance(moment, glanced)
            keyframe, marked = self._from_pieces(moment, found, seeds, places, seen)
        else:
            windows = surveyed or ([hull(glanced)] if glanced else [])
            keyframe = Keyframe(self._finder.detect(moment, windows, seeds, _guides(seen)))
            marked = [line.ribbon for line in keyframe.lines]
        keyframe.lines = [line for line in keyframe.lines if self._wanted(line.ribbon, moment)]
        noticed = {i for i, _, _ in overlaps([t.shown.padded(0, -0.3) for t in expected], marked)}
        keyframe.missed = [target for i, target in enumerate(expected) if i not in noticed]
        return keyframe

    def _from_pieces(
        self,
        moment: Moment,
        found: list[tuple[Piece, bool]],
        seeds: list[Ribbon],
        places: Sequence[Ribbon],
        seen: list[Target],
    ) -> tuple[Keyframe, list[Ribbon]]:
        """Also returns where text was seen. Each piece comes with whether it was seen well."""
        found = [(piece, well) for piece, well in found if self._wanted(piece.ribbon, moment)]
        fresh = _unexplained([piece for piece, _ in found], seen)
        marked = [piece.ribbon for piece, _ in found if piece not in fresh]
        found = [(p, well) for p, well in found if p not in fresh or not self._was_dismissed(p)]
        if self._is_rationed:
            found = self._ration(found, fresh, seen)
        faint = [p for p, well in found if not well and p in fresh and p.score >= WORTH_A_LOOK]
        close = self._finder.look_closely(moment, seeds + [p.ribbon for p in faint + self._retried])
        well_seen = [p for p, well in found if well and (p.score >= WORTH_A_LOOK or p not in fresh)]
        cut_off = _apart_from(well_seen, [p for p, well in close if not well], alike)
        closer = [p for p, well in close if well or p in cut_off]
        clear = _apart_from(closer, well_seen, alike)  # one scale says nothing of another's text
        pieces = best_of_rivals(closer + clear) if closer else clear
        known = [t for t in seen if self._spares_known and not t.in_doubt and t.believed]
        new, redrawn, plain = [], [], []
        for piece, (bare, owners) in zip(pieces, _cover(pieces, known), strict=True):
            is_asked = any(piece.ribbon.shape.intersects(place.shape) for place in places)
            if is_asked or not owners or bare > (1 - MOSTLY_KNOWN) * piece.ribbon.length:
                new.append(piece)
            elif piece in closer or _disagrees(piece, bare, owners):
                redrawn.append(piece)
                is_alone = len(owners) == 1 and bare < piece.ribbon.thickness
                if is_alone or any(target.follower.motion.crawls for target in owners):
                    plain.append(piece)
        lines = self._finder.lines(moment, new, _guides(seen, [piece.ribbon for piece in new]))
        barren = _apart_from(lines + redrawn, faint + new)
        self._retried = [p for p in barren if p in clear and p.score >= WORTH_A_LOOK]
        if not self._everywhere:
            inner = [
                p
                for p in barren
                if within(p.ribbon.padded(0.3, 0.3).polygon, (0, 0, *moment.size)).all()
            ]
            self._dismissed += [_Dismissed(p.ribbon, p.score, moment.time) for p in inner]
        marked += [piece.ribbon for piece in redrawn] + [line.ribbon for line in lines]
        return Keyframe(lines, self._finder.redraw(moment, redrawn, plain)), marked

    def _ration(self, found: Found, fresh: list[Piece], seen: list[Target]) -> Found:
        """A dense page is taken on over many frames, so that it never stalls a camera."""
        new = [piece for piece, _ in found if piece in fresh and piece.score >= WORTH_A_LOOK]
        if sum(piece.ribbon.aspect for piece in new) > CROWD:
            self._queue = new
            found = [(piece, well) for piece, well in found if piece not in fresh]
        while self._queue and sum(piece.ribbon.aspect for piece in self._retried) < BATCH:
            self._retried += _unexplained([self._queue.pop(0)], seen)
        return found

    def _wanted(self, ribbon: Ribbon, moment: Moment) -> bool:
        return is_searched(ribbon, moment, self._selection)

    def _age_dismissed(self, step: Step) -> None:
        time = step.end.time
        self._dismissed = [
            d for d in self._dismissed if time - d.time < DISMISSED_SECONDS and not step.cut
        ]
        self._queue = [] if step.cut else self._queue
        if self._dismissed and step.camera and not step.camera.is_still:
            for dismissed in self._dismissed:
                dismissed.ribbon = dismissed.ribbon.moved(step.camera.matrix)

    def _was_dismissed(self, piece: Piece) -> bool:
        x, y = piece.ribbon.middle
        return any(
            piece.score < dismissed.score + MORE_LIKELY
            and abs(dismissed.ribbon.middle - (x, y)).max() < piece.ribbon.length / 2
            and iou(piece.ribbon, dismissed.ribbon) > 0.5
            and not reaches_beyond(piece.ribbon, dismissed.ribbon)
            for dismissed in self._dismissed
        )


def _guides(seen: list[Target], places: list[Ribbon] | None = None) -> list[DetectedLine]:
    if places is not None:
        seen = [
            seen[j] for j in sorted({j for _, j, _ in overlaps(places, [t.shown for t in seen])})
        ]
    return [t.guide.moved(t.follower.pose) for t in seen if len(t.guide.vertices)]


def _apart_from(
    better: Sequence[Piece | DetectedLine],
    pieces: list[Piece],
    counts: Callable[[Ribbon, Ribbon], bool] = lambda *_: True,
) -> list[Piece]:
    """The pieces whose text is not among some better findings."""
    pairs = overlaps([piece.ribbon for piece in pieces], [found.ribbon for found in better])
    shared: dict[int, float] = defaultdict(float)
    for i, j, common in pairs:
        shared[i] += common * counts(pieces[i].ribbon, better[j].ribbon)
    return [piece for i, piece in enumerate(pieces) if shared[i] < piece.ribbon.area / 3]


def _cover(pieces: list[Piece], targets: list[Target]) -> list[tuple[float, list[Target]]]:
    """For each piece, the length that no target covers, and the targets that cover the rest."""
    cores = [piece.ribbon.padded(0, -0.4) for piece in pieces]
    bare, owners = [core.length for core in cores], [list[Target]() for _ in cores]
    for i, j, common in overlaps(cores, [t.shown.padded(0.2, 0.1) for t in targets if cores]):
        bare[i] -= common / cores[i].thickness
        owners[i].append(targets[j])
    return list(zip(bare, owners, strict=True))


def _unexplained(pieces: list[Piece], targets: list[Target]) -> list[Piece]:
    """The pieces that reach at least a character beyond the known lines."""
    return [
        piece
        for piece, (bare, _) in zip(pieces, _cover(pieces, targets), strict=True)
        if bare > min(UNEXPLAINED * piece.ribbon.thickness, piece.ribbon.length / 2)
    ]


def _disagrees(piece: Piece, bare: float, owners: list[Target]) -> bool:
    """Whether the map shows known lines otherwise than they are drawn."""
    ribbon, owner = piece.ribbon, owners[0]
    if len(owners) > 1:
        return not all(target.stands_apart for target in owners)
    if bare > UNEXPLAINED * ribbon.thickness or owner.split_votes:
        return True
    is_steady = owner.follower.motion.resting and alike(ribbon, owner.shown)
    return not is_steady and iou(ribbon, owner.shown) < FITTING
