"""How one target begins, and what a step or a look does to it."""

from __future__ import annotations

from collections.abc import Sequence

from linetrail.detection import DetectedLine
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.cells import Cell, End
from linetrail.reading.inscription import Inscription
from linetrail.tracking.alignment import Template
from linetrail.tracking.checks import Check
from linetrail.tracking.comparison import Pair
from linetrail.tracking.ends import earliest, standing
from linetrail.tracking.frames import HeldFrame, History, Step
from linetrail.tracking.looks import Look
from linetrail.tracking.motion import Motion, Path
from linetrail.tracking.outlines import SAME_END, redrawn, shown_part
from linetrail.tracking.strokes import Strokes
from linetrail.tracking.target import BELIEVED, GRADUAL, Target, Unrest
from linetrail.tracking.trail import Place

REPEATS = 2  # how many more votes a look gets while its ink stands


def new_target(look: Look, frame: HeldFrame, keeps_pixels: bool) -> Target:
    template = Template(frame.pyramid, look.ribbon)
    target = Target(
        Motion(template),
        Strokes(template, template.values),
        Inscription(keeps_pixels),
        look.cell,
        DetectedLine(look.ribbon, 0.0),
    )
    target.trail.extend([frame], [target.motion.pose], target.motion)
    _count(target, look, frame)
    return target


def enter(target: Target, path: Path, rivals: Sequence[Pair], history: History) -> None:
    """Give a new line its past, as far back as that was not another's."""
    olds = [(rival, rival.check.target) for rival in rivals]
    believed = [r for r, old in olds if old.confidence >= BELIEVED or old.evidence.replacements]
    first = max((earliest(rival, target.motion) for rival in believed), default=0)
    frames = [frame for frame in history.before_newest if frame.index >= first]
    target.trail.extend(frames, path, target.motion)
    target.evidence.standing = standing(target, frames, path)
    target.evidence.replacements = len(believed)
    target.evidence.gradual_entry = max((rival.gradualness for rival in rivals), default=0.0)


def carry(check: Check, step: Step, score: float | None, is_read: bool) -> None:
    target, frame = check.target, step.end
    target.motion = check.sight.motion
    target.trail.extend(step.frames, check.sight.path, target.motion)
    if score is not None and not is_read:
        target.evidence.add_score(score)
        target.is_unmarked = not score
    if score:
        target.trail.mark_detected(frame)
    if not check.has_new_ink:
        target.evidence.standing += len(step.frames)
    if check.stands and not is_read:
        target.checked = frame.index
        if target.repeats_left:
            target.repeats_left -= 1
            target.evidence.repeats += 1
            length = len(target.inscription.votes.reading)
            target.inscription.repeat(target.last_look)
            if check.is_resting and len(target.inscription.votes.reading) != length:
                _redraw(check, Look(target.last_look), target.last_look, frame)


def read(check: Check, look: Look, frame: HeldFrame) -> None:
    target, before = check.target, check.target.last_look
    is_dissolving = check.is_resting and target.evidence.gradual_entry >= GRADUAL
    if target.may_be_a_blend and is_dissolving and look.cell.reading.is_clear:
        is_other = look.cell.reading.shown != before.reading.shown
        target.inscription = target.inscription.afresh() if is_other else target.inscription
    _count(target, look, frame)
    target.strokes = check.strokes
    target.repeats_left *= check.has_new_ink
    match = check.sight.match
    target.unrest = Unrest(check.difference.ink, match.score if match else 1.0)
    _redraw(check, look, before, frame)


def _redraw(check: Check, look: Look, before: Cell, frame: HeldFrame) -> None:
    target, known = check.target, check.ribbon
    if ribbon := redrawn(check, look, before, frame.size):
        template = Template(frame.pyramid, ribbon, shown_part(ribbon, look.cell))
        if not template.is_blank:
            target.guide = target.guide.moved(target.motion.pose)
            target.motion = Motion(template, velocity=target.motion.velocity)
            target.strokes = Strokes(template, template.values)
            _correct_trail(target, known, frame)


def _correct_trail(target: Target, known: Ribbon, frame: HeldFrame) -> None:
    """A line that has proved longer was as long on the frames that are still held."""
    start, end = known.span(target.ribbon)
    if not target.motion.is_resting:
        start, end = min(start, 0), max(end, known.length)
    if max(abs(start), abs(end - known.length)) > SAME_END * known.thickness:
        target.trail.stretch(start / known.length, end / known.length)
    origin = target.trail.places[frame].origin
    target.trail.places[frame] = Place(target.ribbon, target.motion.pose, origin)


def _count(target: Target, look: Look, frame: HeldFrame) -> None:
    target.inscription.add(look.cell, frame.pixels)
    target.last_look, target.repeats_left = look.cell, REPEATS
    target.read_at, target.checked = frame.time, frame.index
    target.is_unmarked = False
    target.evidence.looks += 1
    target.evidence.open_looks += End.OPEN in look.cell.ends
    if look.score is not None:
        target.evidence.add_score(look.score)
    if look.score:
        target.trail.mark_detected(frame)
