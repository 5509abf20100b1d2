"""tentative -> active <-> lost -> ended. Only here are ids given, and tracks ended."""

from __future__ import annotations

import math

from linetrail.detection.outlines import reading_order
from linetrail.detection.verification import is_a_speck
from linetrail.options import Selection
from linetrail.tracking.looks import HIDDEN
from linetrail.tracking.moments import Moment, is_searched
from linetrail.tracking.target import State, Target

TRANSITIONS = {
    State.TENTATIVE: {State.ACTIVE, State.ENDED},
    State.ACTIVE: {State.LOST, State.ENDED},
    State.LOST: {State.ACTIVE, State.ENDED},
    State.ENDED: set(),
}
HIDDEN_SECONDS = 2.0  # how long a line may be out of sight and keep its id
BLINK_SECONDS = 0.13  # or switched off
UNBELIEVED_SECONDS = 1.5  # how long a doubtful line is followed in case the detector warms to it
WIPE_SECONDS, DISSOLVE_SECONDS, FLUKE_SECONDS = 0.3, 0.165, 0.045  # see `_is_a_passing_phase`
DIGITS = 3.0  # thicknesses
MAX_TARGETS = 1000


class Lifecycle:
    def __init__(self, selection: Selection) -> None:
        self.targets: list[Target] = []  # oldest first, until the reporter is done with them
        self._selection = selection
        self._last_id = 0

    def sought(self, time: float) -> list[Target]:
        return [t for t in self.targets if t.state is not State.ENDED and t.expires > time]

    def seen(self, time: float) -> list[Target]:
        return [target for target in self.sought(time) if target.follower.seen]

    def lost(self, time: float) -> list[Target]:
        return [target for target in self.sought(time) if not target.follower.seen]

    def add(self, target: Target) -> None:
        if len(self.targets) < MAX_TARGETS:
            self.targets.append(target)

    def note_sight(self, target: Target, moment: Moment) -> None:
        """Follow a target's state after it has been looked for."""
        follower = target.follower
        if follower.seen and not is_searched(target.ribbon, moment, self._selection):
            for held, seen in list(target.observations.items()):
                if not is_searched(target.placed(seen.pose), held, self._selection):
                    del target.observations[held]
            follower.look = follower.parting = HIDDEN
        if follower.seen:
            target.expires = math.inf
        elif target.expires == math.inf:
            target.expires = target.last[1] + (
                BLINK_SECONDS if follower.vanished else HIDDEN_SECONDS
            )
        if target.state is not State.TENTATIVE:
            _move(target, State.ACTIVE if follower.seen else State.LOST)

    def close(self, target: Target) -> None:
        """Stop seeking it. What has been seen of it still counts."""
        target.expires = -math.inf

    def drop(self, target: Target) -> None:
        """End a tentative target as if it had never been."""
        target.observations = {}
        _move(target, State.ENDED)

    def review(self, time: float) -> None:
        """End the tracks that are over, and give up those that the detector disowns."""
        for target in self.targets:
            is_tentative = target.state is State.TENTATIVE
            was_tried = not is_tentative or time - target.detected_at > UNBELIEVED_SECONDS
            if (was_tried and not target.believed) or is_a_speck(target.ribbon):
                self.close(target)
            awaits_verdict = is_tentative and not all(m.reported for m in target.observations)
            if (
                target.expires <= time or (is_tentative and target.last[1] < time - 1)
            ) and not awaits_verdict:
                _move(target, State.ENDED)

    def end_all(self) -> None:
        for target in self.targets:
            _move(target, State.ENDED)

    def take_finished(self) -> list[Target]:
        """The targets that have ended and show on no frame still to be reported."""
        ended = [target for target in self.targets if target.state is State.ENDED]
        finished = [target for target in ended if all(m.reported for m in target.observations)]
        if finished:
            self.targets = [target for target in self.targets if target not in finished]
        return finished

    def confirm(self, moment: Moment) -> None:
        """Give ids to the lines that have earned one, just before a frame is reported."""
        due = [t for t in self.targets if t.state is State.TENTATIVE and moment in t.observations]
        due = [t for t in due if self._is_wanted(t) and not _is_a_passing_phase(t)]
        for target in (due[i] for i in reading_order([target.ribbon for target in due])):
            target.id = self._last_id = self._last_id + 1
            _move(target, State.ACTIVE)
            _move(target, State.ACTIVE if target.follower.seen else State.LOST)

    def _is_wanted(self, target: Target) -> bool:
        is_sure = target.believed and target.confidence >= self._selection.min_confidence
        return (
            is_sure
            and not target.is_absorbed
            and target.ribbon.thickness >= self._selection.min_height
        )


def _move(target: Target, state: State) -> None:
    assert state is target.state or state in TRANSITIONS[target.state]
    target.state = state


def _is_a_passing_phase(target: Target) -> bool:
    """Whether a line that came and went was only one text on its way to another, or a fluke.

    A wipe changes each character once. A counter changes the same few again and again.
    """
    if target.follower.seen or not target.came_into_view:
        return False
    came, went = target.came_as, target.follower.parting.differs
    seconds = target.last[1] - target.first[1]
    if not came or not went:
        return seconds < (DISSOLVE_SECONDS if came else FLUKE_SECONDS)
    if min(came[1], went[1]) - max(came[0], went[0]) < (came[1] - came[0]) / 2:
        return seconds < WIPE_SECONDS
    extent = max(came[1], went[1]) - min(came[0], went[0])
    return seconds < DISSOLVE_SECONDS and extent > DIGITS * target.outline.ribbon.thickness
