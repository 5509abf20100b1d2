"""Tentative, active, lost, ended. Only in this package is a target made, changed or ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from linetrail.detection import Piece
from linetrail.detection.outlines import reading_order
from linetrail.geometry import Array
from linetrail.geometry.boxes import overlaps
from linetrail.geometry.rows import on_rows
from linetrail.models.classifier import sigmoid
from linetrail.options import Selection
from linetrail.tracking.association import Decisions
from linetrail.tracking.changes import is_searched
from linetrail.tracking.checks import Check
from linetrail.tracking.comparison import Pair
from linetrail.tracking.ends import departure, last_plain, standing, unclaimed, was_switched_off
from linetrail.tracking.finder import Finder
from linetrail.tracking.follower import trace_back
from linetrail.tracking.frames import HeldFrame, History, Step
from linetrail.tracking.judge import Judge
from linetrail.tracking.lifecycle.merges import (
    BRIEF_SECONDS,
    INSIDE,
    merge,
    merge_doubles,
    resume,
    run_on,
    take_over,
)
from linetrail.tracking.lifecycle.updates import carry, enter, new_target, read
from linetrail.tracking.looks import Look, Observation
from linetrail.tracking.target import BELIEVED, Exit, Target

HIDDEN_SECONDS = 2.0  # how long a line may be out of sight and keep its id
DISOWNED = 0.1  # the confidence below which a reported line is given up
PROMISING_READING, PROMISING_SCORE = 0.6, 0.8  # a new line needs one of these
LONGEST = 500  # characters: a crawl that has no borders is cut after so many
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
        replaced = [check.target for check in rivals if check.target.is_seen]
        owners: dict[Look, Target] = {}
        resumed: dict[Look, Target] = {}
        for check in checks:
            target, pair = check.target, continued.get(check)
            is_here = check.shows and (pair.common > 0 if pair else check not in rivals)
            if is_here and is_searched(check.ribbon, self._selection, frame.size):
                target.record.add(target.motion, check.sight.motion, step, camera)
                carry(check, step, observation.scores.get(target), is_read=pair is not None)
                if pair:
                    read(check, pair.fair_look, frame)
                    owners[pair.look] = target
            else:
                self._lose(check, step, rivals.get(check))
                if pair and not pair.is_remnant:
                    resumed[pair.look] = target
        for pair in decisions.fragments:
            pair.check.target.inscription.repeat(pair.fair_look.cell)
        promising = [look for look in decisions.new if _is_promising(look)]
        owners |= self._begin([*resumed, *promising], resumed, decisions.rivals, history)
        for pair in decisions.merged:
            if pair.look in owners:
                merge(owners[pair.look], pair.check.target)
        for target in replaced:
            if target.is_fleeting and target.exit and not target.has_ended:
                run_on(target, history)
        if owners:
            merge_doubles([target for target in self.sought if target.is_seen])
        news = {check.target for check in checks if check.sight.match}
        self._review(news | {*owners.values(), *observation.scores}, frame.time)

    def keep_only(self, look: Look, history: History) -> None:
        """Follow just this line, which a user has pointed at."""
        seen = [target for target in self.sought if target.is_seen]
        shared = on_rows([look.ribbon], [target.ribbon for target in seen])
        known = [seen[j] for _, j, common in shared if common > INSIDE * look.ribbon.area][:1]
        for target in self.sought:
            target.has_ended = target not in known
        for target in known or self._begin([look], {}, [], history).values():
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
        for target in finished:
            target.replaces = []  # or a clock's targets would hold each other for ever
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
            is_free = look in resumed or covered < INSIDE * look.ribbon.area
            is_free &= len(self.targets) < MAX_TARGETS
            if is_free and is_searched(look.ribbon, self._selection, frame.size):
                begun[look] = new_target(look, frame, self._keeps_pixels)
                self.targets.append(begun[look])
                seen.append(look.ribbon)
        replaced = defaultdict(list)
        for rival in rivals:
            if rival.look in begun and on_rows([rival.look.ribbon], [rival.check.ribbon]):
                replaced[rival.look].append(rival)
        limits = [last_plain(resumed[k], history) + 1 if k in resumed else 0 for k in begun]
        traced = trace_back([target.motion for target in begun.values()], limits, history)
        for (look, target), (motion, path) in zip(begun.items(), traced, strict=True):
            target.motion = motion
            target.replaces = [rival.check.target for rival in replaced[look]]
            if look not in resumed:
                others = [t for t in self.targets if t.id or t.confidence >= BELIEVED]
                path = unclaimed(path, motion, set(others) - set(target.replaces), history)
            enter(target, path, [] if look in resumed else replaced[look], history)
            if look in resumed:
                resume(target, resumed[look], history)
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
            confidences = sigmoid(self._judge.is_text(judged))
            for target, confidence in zip(judged, confidences, strict=True):
                target.confidence = _confidence(target, float(confidence))
        for target in sought:
            if target.replaces and target.is_firm and target.confidence >= BELIEVED:
                take_over(target)
            if target.exit:
                is_brief = target.exit.was_switched_off or target.confidence < BELIEVED
                patience = BRIEF_SECONDS if is_brief else HIDDEN_SECONDS
                target.has_ended |= time - target.trail.last.time > patience
            target.has_ended |= bool(target.id) and target.confidence < DISOWNED
            target.has_ended |= len(target.inscription.votes.reading) > LONGEST
            target.replaces = [other for other in target.replaces if not other.has_ended]


def _confidence(target: Target, judged: float) -> float:
    if target.is_restless:  # its readings say nothing, so the detector decides
        return target.evidence.verdicts / max(target.evidence.verifications, 1)
    is_passing = target.may_be_a_blend or target.evidence.values
    return 0.0 if is_passing and not target.id else judged


def _is_promising(look: Look) -> bool:
    return look.cell.reading.confidence > PROMISING_READING or (look.score or 0) > PROMISING_SCORE
