"""A line that is being tracked. Only `lifecycle` changes one."""

from __future__ import annotations

from dataclasses import dataclass, field

from linetrail.detection import DetectedLine
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.cells import Cell
from linetrail.reading.inscription import Inscription
from linetrail.tracking.evidence import Evidence
from linetrail.tracking.frames import STEP_SECONDS
from linetrail.tracking.kinds import MotionRecord
from linetrail.tracking.motion import Motion
from linetrail.tracking.strokes import Strokes
from linetrail.tracking.trail import Trail

BELIEVED = 0.5  # the confidence from which a line is reported
GRADUAL = 0.4
RESTLESS = 3  # values
STANDING = 3  # frames


@dataclass(frozen=True)
class Exit:
    """How a line went out of sight."""

    abruptness: float  # the greatest share of its ink's change that one frame made
    was_switched_off: bool
    was_replaced: bool


@dataclass(frozen=True)
class Unrest:
    """How a line's pixels had changed at its last look, which found the same words."""

    ink: float = 0.0
    score: float = 1.0  # of its template


@dataclass(eq=False)
class Target:
    """It is tentative until it has an `id`, lost while it has an `exit`, and otherwise active."""

    motion: Motion  # on the last frame that was examined
    strokes: Strokes  # at its last look
    inscription: Inscription
    last_look: Cell
    guide: DetectedLine  # its characters, on the template's frame
    trail: Trail = field(default_factory=Trail)
    evidence: Evidence = field(default_factory=Evidence)
    record: MotionRecord = field(default_factory=MotionRecord)
    replaces: list[Target] = field(default_factory=list)  # lost lines, which end once it is firm
    read_at: float = 0.0  # the time of its last look
    checked: int = 0  # the last frame on which it was read, or its ink was as it had been
    unrest: Unrest = Unrest()
    repeats_left: int = 0
    confidence: float = 0.0  # that it is text
    is_unmarked: bool = False  # by a survey since its last look
    is_chosen: bool = False  # by a tap or a swipe
    id: int = 0
    exit: Exit | None = None
    has_ended: bool = False

    @property
    def is_seen(self) -> bool:
        return self.exit is None

    @property
    def is_firm(self) -> bool:
        """Whether two looks have read it alike, or its ink has stood.

        The frames of a slow dissolve are much alike, so there it must stand for a whole step.
        """
        evidence = self.evidence
        has_stood = evidence.standing >= STANDING and evidence.gradual_entry < GRADUAL
        return has_stood or max(self.inscription.wordings.values(), default=0) > 1

    @property
    def may_be_a_blend(self) -> bool:
        """It took another line's place and is not firm. A frame that lasts is firm by itself."""
        if not self.evidence.replacements or self.is_firm:
            return False
        first, last = self.trail.first, self.trail.last
        return last.time - first.time < STEP_SECONDS * (last.frame - first.frame + 1)

    @property
    def is_fleeting(self) -> bool:
        """A blend in a slow dissolve is much like the frames beside it. This is not."""
        return self.may_be_a_blend and self.evidence.standing < STANDING

    @property
    def is_restless(self) -> bool:
        """Its words change too often to be read, as a frame counter's do."""
        return self.evidence.values >= RESTLESS

    @property
    def ribbon(self) -> Ribbon:
        return self.motion.ribbon
