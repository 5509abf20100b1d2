"""Carries one line over a step, forwards or backwards, and notices when it goes or changes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2

from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, area, bounds
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import magnification, project
from linetrail.tracking.alignment import ROUGH_SCORE, Match, Template
from linetrail.tracking.appearance import Appearance, stir
from linetrail.tracking.looks import DOUBTFUL, EDIT_COLUMNS, HIDDEN, Look, Sight, look_of
from linetrail.tracking.moments import Moment
from linetrail.tracking.motion import SHORTEST_CRAWL, Motion, Path, Step, bent
from linetrail.tracking.strips import Strip

CONVINCING = 0.88  # of the last score of alignment: no other motion is worth trying
ALIGNED = 0.7  # a line is not taken to have jumped unless it scores this
SEARCH_REACH = 1.5  # thicknesses
SEARCH_PIXELS = 0.025  # of the picture's longer side, if that is more
SOUGHT_SECONDS = 0.6  # a moving line that is lost for longer is left to the detector
CHANGED_AT_REST, CHANGED_MOVING = 0.6, 0.9  # probabilities that a character has changed
STIR_AT_REST, STIR_MOVING = 0.2, 0.4  # a view that has stirred less is not worth comparing
LOCAL_DROP, MOST_DROP = 0.15, 0.3  # nor is a moving one whose cells' agreement has fallen less
FADING, FADED = 0.9, 0.1  # contrast, relative to the template's
STEADY_SECONDS = 0.3  # text that changes sooner than this after its last change is being typed
SETTLING_SECONDS = 0.18  # and so is text that changes again within this
FLICKER = 0.12  # of a line's contrast, on average over its box in the thumbnail

Arbiter = Callable[[Moment, Array], bool]  # whether the words at a pose are surely other words


class Follower:
    def __init__(self, template: Template, appearance: Appearance, pose: Array, time: float):
        self.motion, self.appearance = Motion(template.ribbon, pose), appearance
        self.arbiter: Arbiter | None = None
        self.jumped = False  # whether the last step found it by searching, or out of hiding
        self.has_looked = False  # or had to look at all
        self.parting = HIDDEN  # the look on which it was last lost
        self.vanished = False  # it went at once, and nothing came in front
        self.edited_at = time
        self.seconds_lost = 0.0  # endless, if it was lost at a cut
        self._tolerated, self._proven = DOUBTFUL, 1.0  # what the words said of a doubtful look
        self.adopt(template)

    def adopt(self, template: Template, seen: bool = True) -> None:
        """Go on with another template: one taken at the present pose, or one to seek."""
        self.template, self.motion.ribbon, self._compared = (
            template,
            template.ribbon,
            template.values,
        )
        self.look = Look(Sight.WHOLE, (0, template.ribbon.length)) if seen else HIDDEN
        self.score, self.sharpness, self.contrast = 1.0, template.sharpness, 1.0
        self.amended: Moment | None = None  # when words came or went at once, to stay so
        self.vanished, self._edits = False, 0
        self._profile: Array | float = 1.0  # each cell's agreement when it was last compared

    def renew(self, moment: Moment, ribbon: Ribbon) -> None:
        """Take the look of a ribbon in the line's own coordinates, if it has any."""
        channel = self.template.channel if self.seen and self.score > ROUGH_SCORE else None
        template = Template(moment.pyramid, ribbon, self.pose, channel)
        if not template.is_blank:
            self.adopt(template)

    @property
    def pose(self) -> Array:
        return self.motion.pose

    @property
    def seen(self) -> bool:
        return self.look.seen

    @property
    def is_pure(self) -> bool:
        """Whether no character is in doubt, dissolving or newly added."""
        return self.look.doubt <= self._tolerated and not self.look.is_blend and not self.amended

    @property
    def is_aged(self) -> bool:
        """Whether the line has grown, brightened or slowly changed its look."""
        zoom = magnification(self.pose) / self.template.grid.scale
        drifted = self.score < 0.8 and not self.motion.resting
        return drifted or self.contrast > 1.5 or not 0.8 < zoom < 1.25

    @property
    def doubt_allowed(self) -> float:
        return min(CHANGED_AT_REST if self.motion.resting else CHANGED_MOVING, self._proven)

    def is_dissolving(self, before: Moment, now: Moment) -> bool:
        """Whether a line at rest is fading away, and has not yet gone."""
        if (
            not self.motion.resting
            or not (match := self.template.match(now.pyramid, self.pose)).is_found
        ):
            return False
        earlier = 1.0 if self.seen else self.template.match(before.pyramid, self.pose).contrast
        return FADED < match.contrast < min(earlier - 0.02, FADING) and (
            self.seen or earlier < FADING
        )

    def advance(self, step: Step) -> list[Array | None]:
        """The line's pose on each frame after the step's first, or None where it does not show.

        Only the last frame is examined, unless that brings news.
        """
        self.jumped = self.has_looked = False
        self.seconds_lost = 0 if self.seen else self.seconds_lost + abs(step.seconds)
        return self._advance(step)

    def _advance(self, step: Step) -> list[Array | None]:
        path, look, motion = [self.pose] * len(step.shares), self.look, self.motion
        is_sought = not self.seen and not motion.resting
        if is_sought or (step.changed and step.changed.touches(self._box(step, 1))):
            (path, match), self.has_looked = self._locate(step), True
            look = self._look(match, step.end) if match else HIDDEN
            if len(path) > 1 and (self._is_news(look) or self._flickered(step)):
                return self._frame_by_frame(step)
            if match and look.sight is Sight.CHANGED and self._has_only_warped(step, match.pose):
                motion.arrive(match.pose, step.seconds)
                motion.pose, motion.coasted = match.pose, []
                self.renew(step.end, self.template.ribbon)
                return [match.pose]
            if match and look.seen:
                path = bent(path, match.pose, step)
                self._compared = self._compared if look is self.look else match.values
                self.score, self.sharpness, self.contrast = match.measures
            self._note_edits(look, step, path[-1])
        if self.amended and step.end.time - self.amended.time >= SETTLING_SECONDS:
            look = replace(look, sight=Sight.CHANGED)
        if look.seen and self.seen:
            motion.arrive(path[-1], step.seconds)
        elif self.seen:
            self.parting, self.seconds_lost = look, math.inf if step.cut else 0.0
        self.jumped |= look.seen and not self.seen
        motion.pose, motion.coasted, self.look = path[-1], [], look
        return [pose if self.seen else None for pose in path]

    def _frame_by_frame(self, step: Step) -> list[Array | None]:
        poses, self.motion.coasted = [], []
        for part in step.parts:
            poses += self._advance(part)
            is_turning = self.score < ALIGNED and self.motion.turns_fast
            if is_turning and self.look.sight is Sight.WHOLE and self.is_pure:
                self.renew(part.end, self.template.ribbon)
        return poses

    def _box(self, step: Step, margin: float) -> Box:
        outline = project(self.template.ribbon.polygon, self.pose)
        return bounds(outline, step.end.size, margin * self.motion.thickness)

    def _is_news(self, look: Look) -> bool:
        was_edited = abs(look.edits - self.look.edits) >= EDIT_COLUMNS
        return look.seen != self.seen or (self.seen and self.motion.resting and was_edited)

    def _flickered(self, step: Step) -> bool:
        """Whether a frame on the way was unlike both ends, as when a line blinks."""
        if not self.seen or not self.motion.resting or not step.changed:
            return False
        box = self._box(step, 0)
        first, *between, last = (step.changed.within(m.grey, box) for m in step.moments)
        least = FLICKER * self.template.levels[1] * first.size + cv2.norm(first, last, cv2.NORM_L1)
        return any(cv2.norm(first, other, cv2.NORM_L1) > least for other in between)

    def _locate(self, step: Step) -> tuple[Path, Match | None]:
        """The best match on the step's last frame, and the likeliest way there."""
        template, motion, pyramid = self.template, self.motion, step.end.pyramid
        enough, guesses = CONVINCING * max(self.score, ALIGNED), self._guesses(step)
        path = expected = next(guesses)
        is_astray = not motion.resting and self.seconds_lost > SOUGHT_SECONDS
        place = bounds(project(template.ribbon.polygon, path[-1]), step.end.size)
        if not self.seen and (is_astray or not area(place)):
            return path, None
        best = template.aligned(template.match(pyramid, path[-1]), path[-1] is motion.pose)
        tried = [path[-1]]
        while best.score < enough and (guess := next(guesses, None)):
            if min(motion.distance(guess[-1], pose) for pose in tried) > 0.08:
                tried.append(guess[-1])
                rival = template.aligned(template.match(pyramid, guess[-1]))
                path, best = (guess, rival) if self._is_better(rival, best) else (path, best)
        may_search = self.seen and not step.cut and (len(path) == 1 or not motion.resting)
        reach = max(SEARCH_REACH * motion.thickness, SEARCH_PIXELS * max(step.end.size))
        for is_plane in (True, False) if may_search else ():
            is_open = best.score < enough and not best.is_whole
            if is_open and (way := motion.on_plane(step) if is_plane else expected):
                rival = template.search(pyramid, way[-1], 2 * reach, reach)
                path, best = (way, rival) if self._is_better(rival, best) else (path, best)
        self.jumped |= motion.distance(best.pose, expected[-1]) > 0.5
        return (path, best) if best.is_found else (expected, None)

    def _is_better(self, rival: Match, best: Match) -> bool:
        """Other text nearby may well share a letter or a word with this line."""
        may_be_chance = len(rival.cells) < 3 or (self.motion.resting and not rival.is_whole)
        return rival.score > max(best.score + 0.05, ALIGNED * may_be_chance)

    def _guesses(self, step: Step) -> Iterator[Path]:
        """Ways to try, with the one that the line's habit predicts first."""
        motion, still = self.motion, [self.pose] * len(step.shares)
        is_thorough = self.seen and len(still) == 1
        if motion.resting:
            yield still
        elif self.seen:
            yield motion.coasted if len(motion.coasted) == len(still) else motion.steady(step)
        if is_thorough and (path := motion.on_plane(step)):
            yield path
        if (is_thorough or (self.seen and not motion.resting)) and not step.cut:
            yield motion.flowed(step) or still
        if step.camera and not step.camera.is_still:
            yield motion.carried(step, step.camera.matrix)
        yield from (motion.steady(step), still)
        if is_thorough and step.changed:
            yield motion.carried(step, step.scroll)

    def _look(self, match: Match, moment: Moment) -> Look:
        least = STIR_AT_REST if self.motion.resting else STIR_MOVING
        if self.seen and stir(self.template, self._compared, match.values).max() < least:
            return self.look
        if self.seen and self._keeps_its_strokes(match):
            return self.look
        self._profile = match.profile
        comparison = self.appearance.compare(self.template, match)
        look = look_of(comparison, match, self.motion, self.look)
        is_whole = look.edits < EDIT_COLUMNS and self.look.sight is Sight.WHOLE
        if self._tolerated < look.doubt <= self.doubt_allowed and is_whole and self.arbiter:
            if self.arbiter(moment, match.pose):
                self._proven = 0.7 * look.doubt
            else:
                self._tolerated = 1.3 * look.doubt
        return replace(look, sight=Sight.CHANGED) if look.doubt > self.doubt_allowed else look

    def _keeps_its_strokes(self, match: Match) -> bool:
        """Blur and perspective stir all of a moving line. A change or a cover is local."""
        if self.motion.resting or self.motion.crawls or self.look.sight is not Sight.WHOLE:
            return False
        drops = sorted(d for d in (self._profile - match.profile).tolist() if not math.isnan(d))
        is_even = drops and drops[-1] < min(max(drops[len(drops) // 2], 0) + LOCAL_DROP, MOST_DROP)
        return bool(is_even) and match.is_whole

    def _note_edits(self, look: Look, step: Step, pose: Array) -> None:
        """Words that come or go at once make new text. Typing, wipes and covers do not."""
        last, resting = self.look, self.motion.resting
        if self.seen and not look.seen:
            was_clear = resting and last.sight is Sight.WHOLE and self.contrast > 0.6
            is_gone = look.sight is Sight.HIDDEN and self.template.inside is None and not step.cut
            self.vanished = was_clear and is_gone and not self._is_covered(step, pose)
        elif look.seen and abs(look.edits - self._edits) >= EDIT_COLUMNS and step.seconds > 0:
            at_once = self.seen and last.edits < EDIT_COLUMNS <= look.edits - last.edits
            is_new = at_once and resting and step.end.time - self.edited_at >= STEADY_SECONDS
            is_new = is_new and (step.cut or not self._is_covered(step, pose, look.has_grown))
            self.amended = step.end if is_new else None
            self._edits, self.edited_at = look.edits, step.end.time

    def _has_only_warped(self, step: Step, pose: Array) -> bool:
        """Perspective alters a moving line little by little. New words come between two frames."""
        motion, template = replace(self.motion), self.template
        if not self.seen or step.cut or motion.resting:
            return False
        before = Template(step.start.pyramid, template.ribbon, self.pose, template.channel)
        if before.is_blank:
            return False
        match = before.aligned(before.match(step.end.pyramid, pose))
        motion.arrive(match.pose, step.seconds)
        if motion.turns_fast:
            return match.is_whole and match.score > ALIGNED  # too much for the network to judge
        if motion.crawls and template.ribbon.length > SHORTEST_CRAWL * template.ribbon.thickness:
            return match.score > ALIGNED  # a ticker's words never change on their way
        look = look_of(self.appearance.compare(before, match), match, motion, self.look)
        return match.is_found and look.seen and look.doubt < CHANGED_AT_REST and not look.is_blend

    def _is_covered(self, step: Step, pose: Array, uncovered: bool = False) -> bool:
        """Whether the text that went on this step, or that came, lay under something."""
        grid = self.template.grid
        views = [Strip(step.start.pyramid, grid, self.pose), Strip(step.end.pyramid, grid, pose)]
        comparison = self.appearance.between(*views[:: -1 if uncovered else 1])
        gone = comparison.was_text - comparison.text > 0.5
        return bool(gone.any() and comparison.covered[gone].mean() > 0.5)
