"""tentative -> active <-> lost -> ended. Only here is a target made, changed or ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from linetrail.detection import DetectedLine, Piece
from linetrail.detection.outlines import reading_order
from linetrail.geometry import Array
from linetrail.geometry.boxes import common_area, overlaps
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import on_rows
from linetrail.models.classifier import sigmoid
from linetrail.options import Selection
from linetrail.reading.cells import End
from linetrail.reading.inscription import Inscription
from linetrail.tracking.alignment import Template
from linetrail.tracking.association import Decisions
from linetrail.tracking.changes import is_searched
from linetrail.tracking.checks import Check
from linetrail.tracking.comparison import Pair
from linetrail.tracking.ends import departure, earliest, standing, was_switched_off
from linetrail.tracking.finder import Finder
from linetrail.tracking.follower import trace_back
from linetrail.tracking.frames import HeldFrame, History, Step
from linetrail.tracking.judge import Judge
from linetrail.tracking.looks import Look, Observation
from linetrail.tracking.motion import Motion, Path
from linetrail.tracking.outlines import SAME_END, redrawn
from linetrail.tracking.strokes import Strokes
from linetrail.tracking.target import Exit, Target
from linetrail.tracking.trail import Place, Trail

HIDDEN_SECONDS = 2.0  # how long a line may be out of sight and keep its id
BLINK_SECONDS = 0.13  # or switched off
BRIEF_SECONDS = 0.45  # how long a line is sought that was switched off, or is not believed
BELIEVED, DISOWNED = 0.5, 0.2  # confidences
PROMISING_READING, PROMISING_SCORE = 0.6, 0.8  # a new line needs one of these
INSIDE = 0.6  # the share of an outline that lies in another, if it is part of that line
APART = 0.1  # thicknesses a frame between the speeds of lines that cannot be one
REPEATS = 2  # how many more votes a look gets while its ink stands
MAX_TARGETS = 1000


class Lifecycle:
    def __init__(
        self, judge: Judge, finder: Finder, selection: Selection, keeps_pixels: bool
    ) -> None:
        self.targets: list[Target] = []  # until the reporter is done with them
        self._judge, self._finder = judge, finder
        self._selection, self._keeps_pixels = selection, keeps_pixels
        self._last_id = 0

    @property
    def sought(self) -> list[Target]:
        return [target for target in self.targets if not target.has_ended]

    def apply(
        self,
        decisions: Decisions,
        checks: Sequence[Check],
        observation: Observation,
        step: Step,
        history: History,
    ) -> None:
        """Bring every target up to the step's last frame."""
        frame, continued = step.end, {pair.check: pair for pair in decisions.continued}
        rivals = {p.check: p for p in sorted(decisions.rivals, key=lambda pair: pair.common)}
        camera = step.camera if checks else None
        boxes = (check.target.motion.box(frame.size) for check in checks)
        if camera and len(camera.witnesses) and not camera.shows_background(list(boxes)):
            camera = None
        owners: dict[Look, Target] = {}
        resumed: dict[Look, Target] = {}
        for check in checks:
            target, pair = check.target, continued.get(check)
            is_here = check.shows and (pair.common > 0 if pair else check not in rivals)
            if is_here and is_searched(check.ribbon, self._selection, frame.size):
                target.record.add(target.motion, check.sight.motion, step, camera)
                _carry(check, step, observation.scores.get(target), is_read=pair is not None)
                if pair:
                    _read(check, pair.fair_look, frame)
                    owners[pair.look] = target
            else:
                self._lose(check, step, rivals.get(check))
                if pair:
                    resumed[pair.look] = target
        for pair in decisions.fragments:
            pair.check.target.inscription.repeat(pair.fair_look.cell)
        promising = [look for look in decisions.new if _is_promising(look)]
        owners |= self._begin([*resumed, *promising], resumed, decisions.rivals, history)
        for pair in decisions.merged:
            if pair.look in owners:
                _merge(owners[pair.look], pair.check.target)
        news = {check.target for check in checks if check.sight.match}
        self._review(news | {*owners.values(), *observation.scores}, frame.time)

    def keep_only(self, look: Look, history: History) -> None:
        """Follow just this line, which a user has pointed at."""
        self.end_all()
        for target in self._begin([look], {}, [], history).values():
            target.is_chosen, target.confidence = True, 1.0

    def rescale(self, matrix: Array) -> None:
        """The frames to come have another size."""
        for target in self.sought:
            target.motion = target.motion.at(matrix @ target.motion.pose)

    def confirm(self, frame: HeldFrame) -> None:
        """Give ids to the lines that have earned one, just before a frame is reported."""
        due = [
            target
            for target in self.targets
            if not target.id
            and frame in target.trail.places
            and target.confidence >= max(BELIEVED, self._selection.min_confidence)
            and target.ribbon.thickness >= self._selection.min_height
        ]
        for i in reading_order([target.trail.places[frame].ribbon for target in due]):
            due[i].id = self._last_id = self._last_id + 1

    def release(self, frame: HeldFrame) -> None:
        for target in self.targets:
            target.trail.release(frame)

    def end_all(self) -> None:
        for target in self.targets:
            target.has_ended = True

    def take_finished(self) -> list[Target]:
        """The targets that have ended, and show on no frame that is still to be reported."""
        ended = [target for target in self.targets if target.has_ended]
        finished = [t for t in ended if all(frame.is_reported for frame in t.trail.places)]
        if finished:
            self.targets = [target for target in self.targets if target not in finished]
        return finished

    def _lose(self, check: Check, step: Step, rival: Pair | None) -> None:
        target = check.target
        if target.is_seen:
            motion, abruptness = target.motion, rival.abruptness if rival else 1.0
            path, stop = departure(check, step, rival)
            target.evidence.standing += standing(target, step.frames, path) * (not target.is_firm)
            target.trail.extend(step.frames, path, motion)
            for frame in step.frames[: len(path)]:
                if not is_searched(target.trail.places[frame].ribbon, self._selection, frame.size):
                    stop = min(stop, frame.index)
            target.trail.cut(stop)
            frames = [step.start, *step.frames]
            is_gone = len(path) < len(step.frames)
            is_off = is_gone and was_switched_off(motion, *frames[len(path) : len(path) + 2])
            target.exit = Exit(abruptness, is_off, rival is not None)
        target.motion = check.sight.motion

    def _begin(
        self,
        looks: Iterable[Look],
        resumed: dict[Look, Target],
        rivals: list[Pair],
        history: History,
    ) -> dict[Look, Target]:
        """A target for each look, traced back to its first frame. Some resume a lost line."""
        frame, begun = history.frames[-1], dict[Look, Target]()
        seen = [target.ribbon for target in self.sought if target.is_seen]
        for look in looks:
            covered = sum(common for *_, common in on_rows([look.ribbon], seen))
            is_free = covered < INSIDE * look.ribbon.area and len(self.targets) < MAX_TARGETS
            if is_free and is_searched(look.ribbon, self._selection, frame.size):
                begun[look] = _new_target(look, frame, self._keeps_pixels)
                self.targets.append(begun[look])
                seen.append(look.ribbon)
        replaced = defaultdict(list)
        for rival in rivals:
            if rival.look in begun and on_rows([rival.look.ribbon], [rival.check.ribbon]):
                replaced[rival.look].append(rival)
        limits = [resumed[look].trail.last.frame + 1 if look in resumed else 0 for look in begun]
        traced = trace_back([target.motion for target in begun.values()], limits, history)
        for (look, target), (motion, path) in zip(begun.items(), traced, strict=True):
            target.motion = motion
            target.replaces = [rival.check.target for rival in replaced[look]]
            _enter(target, path, [] if look in resumed else replaced[look], history)
            if look in resumed:
                _resume(target, resumed[look], history)
        self._verify({k: t for k, t in begun.items() if not t.evidence.verifications}, frame)
        return begun

    def _verify(self, targets: dict[Look, Target], frame: HeldFrame) -> None:
        """Put new lines through the published stages, guided by those that were there before."""
        if not targets:
            return
        known = [target for target in self.sought if len(target.guide.vertices)]
        near = overlaps([look.ribbon for look in targets], [target.ribbon for target in known])
        guides = [known[j].guide.moved(known[j].motion.pose) for j in {j for _, j, _ in near}]
        pieces = [Piece(look.ribbon, look.score or PROMISING_SCORE) for look in targets]
        lines = self._finder.verify(frame.pixels, pieces, guides, frame.time)
        for target, line in zip(targets.values(), lines, strict=True):
            target.guide = line
            target.evidence.verifications += 1
            target.evidence.verdicts += line.confidence

    def _review(self, news: set[Target], time: float) -> None:
        """Judge the lines of which there is news, and end those that are over."""
        sought = self.sought
        judged = [t for t in sought if (t in news or not t.id) and not t.is_chosen]
        if judged:
            for target, confidence in zip(
                judged, sigmoid(self._judge.is_text(judged)), strict=True
            ):
                target.confidence = float(confidence)
        for target in sought:
            if target.replaces and target.is_firm and target.confidence >= BELIEVED:
                _take_over(target)
            if target.exit:
                is_brief = target.exit.was_switched_off or target.confidence < BELIEVED
                patience = BRIEF_SECONDS if is_brief else HIDDEN_SECONDS
                target.has_ended |= time - target.trail.last.time > patience
            target.has_ended |= bool(target.id) and target.confidence < DISOWNED


def _is_promising(look: Look) -> bool:
    return look.cell.reading.confidence > PROMISING_READING or (look.score or 0) > PROMISING_SCORE


def _new_target(look: Look, frame: HeldFrame, keeps_pixels: bool) -> Target:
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


def _enter(target: Target, path: Path, rivals: Sequence[Pair], history: History) -> None:
    """Give a new line its past, as far back as that was not another's."""
    believed = [rival for rival in rivals if rival.check.target.confidence >= BELIEVED]
    first = max((earliest(rival, target.motion) for rival in believed), default=0)
    frames = [frame for frame in history.before_newest if frame.index >= first]
    target.trail.extend(frames, path, target.motion)
    target.evidence.standing = standing(target, frames, path)
    target.evidence.gradual_entry = max((rival.gradualness for rival in rivals), default=0.0)


def _carry(check: Check, step: Step, score: float | None, is_read: bool) -> None:
    target, frame = check.target, step.end
    target.motion = check.sight.motion
    target.trail.extend(step.frames, check.sight.path, target.motion)
    if score is not None and not is_read:
        target.evidence.add_score(score)
    if score:
        target.trail.mark_detected(frame)
    if not check.has_new_ink:
        target.evidence.standing += len(step.frames)
    if check.stands and not is_read:
        target.checked = frame.index
        if target.repeats_left:
            target.repeats_left -= 1
            target.evidence.repeats += 1
            target.inscription.repeat(target.last_look)


def _read(check: Check, look: Look, frame: HeldFrame) -> None:
    target, known = check.target, check.ribbon
    before = target.last_look
    _count(target, look, frame)
    target.strokes = check.strokes
    ribbon = redrawn(check, look, before, frame.size)
    if ribbon and not (template := Template(frame.pyramid, ribbon)).is_blank:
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
    target.evidence.looks += 1
    target.evidence.open_looks += End.OPEN in look.cell.ends
    if look.score is not None:
        target.evidence.add_score(look.score)
        target.trail.mark_detected(frame)


def _resume(target: Target, lost: Target, history: History) -> None:
    last, newest = lost.trail.last, history.frames[-1]
    place = next((p for f, p in lost.trail.places.items() if f.index == last.frame), None)
    if place and len(target.trail.places) == 1:
        velocity = (target.ribbon.middle - place.ribbon.middle) / (newest.index - last.frame)
        if abs(velocity).max() > APART * target.ribbon.thickness:
            target.motion = replace(target.motion, velocity=velocity)
    _merge(target, lost)
    if not target.motion.is_resting:
        target.trail.bridge(history.after(last.frame - 1))


def _merge(target: Target, other: Target) -> None:
    """If the two can be one line, `target` goes on as that, under the older id."""
    if other.has_ended or not _can_be_one(target, other):
        return
    if other.id and (not target.id or other.id < target.id):
        target.id, other.id = other.id, target.id
    if other.trail.first < target.trail.first:
        target.record = other.record
    target.trail.absorb(other.trail)
    target.inscription.absorb(other.inscription)
    target.evidence += other.evidence
    target.is_chosen |= other.is_chosen
    target.confidence = max(target.confidence, other.confidence)
    target.replaces = [t for t in target.replaces + other.replaces if t not in (target, other)]
    other.trail, other.confidence, other.has_ended = Trail(), 0.0, True


def _can_be_one(target: Target, other: Target) -> bool:
    is_inside = common_area(target.ribbon, other.ribbon) > INSIDE * other.ribbon.area
    if other.exit is None:
        drift = target.motion.travel(1) - other.motion.travel(1)
        return is_inside and abs(drift).max() < APART * target.ribbon.thickness
    gap = target.trail.first.time - other.trail.last.time
    if gap > BLINK_SECONDS and other.exit.was_switched_off:
        return False
    return is_inside or gap > -BRIEF_SECONDS


def _take_over(target: Target) -> None:
    """Firm words end the lines whose place they have taken."""
    for other in target.replaces:
        if not other.is_seen:
            other.has_ended = True
            if other.trail and other.trail.first < target.trail.first:
                other.trail.cut(target.trail.first.frame)
            if other.motion.is_resting and target.motion.is_resting and other.confidence > BELIEVED:
                target.record = replace(other.record)
                target.record.add_rewriting()
                other.record.add_rewriting()
    target.replaces = []
