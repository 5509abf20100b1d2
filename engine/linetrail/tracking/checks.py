"""What one step's pixels say of each known line, and whether it must be read again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linetrail.geometry import Array
from linetrail.geometry.lazy import lazy
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import on_rows
from linetrail.reading.cells import ROOM, End
from linetrail.tracking.flow import Flow
from linetrail.tracking.follower import Sight, follow, seek
from linetrail.tracking.frames import HeldFrame, History, Step
from linetrail.tracking.strokes import BODY, Difference, Strokes, strokes_at
from linetrail.tracking.target import BELIEVED, Target

SAME_INK = 0.15  # a smaller difference is noise
NEW_INK_AT_REST, NEW_INK_MOVING = 0.25, 0.6
TWIN = 0.8  # of an outline
FIRST_LOOKS = 3  # a new line is read at each step, unless that leaves no doubt
MANY_LOOKS = 10
PLAUSIBLE = 0.3  # confidence
LONG = 20  # thicknesses: so long a line holds its outline
GROWN = 1.15  # a doubtful line is read again when it is so much larger
DOUBTFUL_SECONDS, SETTLED_SECONDS = 0.3, 0.79  # between later readings of ink that differs
# A line over a busy picture always differs. It is read at once only if it differs more than before.
MORE_UNREST, WORSE_FIT = 1.25, 0.15


class Check:
    def __init__(self, target: Target, sight: Sight, step: Step, history: History) -> None:
        self.target, self.sight = target, sight
        self.strokes = self.strokes_before = target.strokes
        self.difference = Difference()
        self._step, self._history = step, history
        if sight.match:
            self.strokes = Strokes(sight.motion.template, sight.match.values)
            self.difference = self.strokes.against(target.strokes)

    @property
    def ribbon(self) -> Ribbon:
        return self.sight.motion.ribbon

    @property
    def shows(self) -> bool:
        """Whether the line has been in view all through the step, as far as pixels can tell."""
        return self.target.is_seen and self.sight.is_found and not self.sight.blinked

    @property
    def stands(self) -> bool:
        """Whether its ink is as it was at its last look."""
        return self.shows and self.difference.ink < SAME_INK

    @property
    def is_resting(self) -> bool:
        return self.sight.motion.is_resting

    @lazy
    def is_fixed(self) -> bool:
        """Whether it rests with the same ink, whatever happens beyond its ends."""
        if not self.shows or not self.is_resting:
            return False
        return (
            not self.has_new_ink
            or self.strokes.against(self.strokes_before, BODY).ink < NEW_INK_AT_REST
        )

    @property
    def has_new_ink(self) -> bool:
        least = NEW_INK_AT_REST if self.is_resting else NEW_INK_MOVING
        return not self.shows or self.difference.ink > least

    @property
    def is_rewritten(self) -> bool:
        """Whether clear words at rest have new ink."""
        is_clear = self.target.is_firm and self.target.inscription.votes.reading.is_clear
        return is_clear and self.is_resting and self.has_new_ink

    @property
    def is_due(self) -> bool:
        """Whether its outline should be read."""
        target, match = self.target, self.sight.match
        if not match or not self.sight.is_found:
            return False
        is_worse = match.score < target.unrest.score - WORSE_FIT
        is_beyond = self.has_new_ink and self.difference.ink > MORE_UNREST * target.unrest.ink
        if self._may_have_strayed:
            return True
        if not self.shows or (is_beyond and self.is_resting) or (is_worse and self.has_new_ink):
            return True
        looks, is_clear = target.evidence.looks, target.inscription.votes.reading.is_clear
        if looks < FIRST_LOOKS and not (is_clear and not self.has_new_ink):
            return True
        if not is_clear and self.ribbon.thickness > GROWN * target.last_look.ribbon.thickness:
            return True
        is_settled = is_clear or looks > MANY_LOOKS or target.confidence < BELIEVED
        may_change = self.has_new_ink and (self.is_resting or End.OPEN in target.last_look.ends)
        interval = SETTLED_SECONDS if is_settled and not may_change else DOUBTFUL_SECONDS
        return not self.stands and self._step.end.time - target.read_at > interval

    @property
    def wants_outline(self) -> bool:
        """Words may be in doubt because an outline has drifted, or was rough from the first."""
        target = self.target
        is_open = not self.is_resting or target.evidence.looks == 1
        is_in_doubt = (
            target.confidence > PLAUSIBLE and not target.inscription.votes.reading.is_clear
        )
        is_rough = is_open and is_in_doubt and self.ribbon.aspect < LONG
        return self.shows and (is_rough or self._may_have_strayed)

    @property
    def _may_have_strayed(self) -> bool:
        """A moving line that a survey has missed since its last look."""
        target = self.target
        return target.is_unmarked and not self.is_resting and target.confidence >= BELIEVED

    @lazy
    def series(self) -> dict[HeldFrame, Strokes]:
        """Its ink on each frame since it was last checked."""
        frames = self._history.after(self.target.checked) or [self._step.end]
        template = self.sight.motion.template
        return {frame: strokes_at(template, frame, self._pose_on(frame)) for frame in frames}

    def _pose_on(self, frame: HeldFrame) -> Array:
        target = self.target
        if place := target.trail.places.get(frame):
            return place.pose
        if target.motion.is_resting or frame not in self._step.frames:
            return target.motion.pose
        return self.sight.path[self._step.frames.index(frame)]


def check_all(targets: Sequence[Target], step: Step, history: History, flow: Flow) -> list[Check]:
    seen = [target for target in targets if target.is_seen]
    sights = dict(zip(seen, follow([target.motion for target in seen], step, flow), strict=True))
    sights |= {target: seek(target.motion, step) for target in targets if not target.is_seen}
    checks = [Check(target, sights[target], step, history) for target in targets]
    # The template of a word that has gone also fits its twin, which has not moved.
    resting = [c.ribbon for c in checks if c.target.motion.is_resting and c.is_resting and c.stands]
    strays = [c for c in checks if c.sight.is_found and not (c.is_resting and c.target.is_seen)]
    for i, _, common in on_rows([check.ribbon for check in strays], resting):
        if common > TWIN * strays[i].ribbon.area:
            motion = strays[i].target.motion
            stays = [motion.pose] * len(step.frames)
            strays[i].sight = replace(strays[i].sight, motion=motion, path=stays, is_found=False)
    _overlook_passers(checks)
    return checks


def _overlook_passers(checks: Sequence[Check]) -> None:
    """The ink beyond a label's ends is that of the ticker which runs under it."""
    labels = [check for check in checks if not check.stands and check.is_fixed]
    moving = [check.ribbon for check in checks if labels and not check.is_resting]
    for i, _, _ in on_rows([label.ribbon.padded(ROOM, 0) for label in labels], moving):
        labels[i].difference = labels[i].strokes.against(labels[i].strokes_before, BODY)
