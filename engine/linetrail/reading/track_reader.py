"""Reads a track from its few fullest views, instead of on every frame."""

from __future__ import annotations

import copy
import math
import time
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from linetrail.events import Crop
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.glimpses import Album, Glimpse, Mosaic
from linetrail.reading.readings import Reading
from linetrail.reading.recogniser import STRIP_HEIGHT, Recogniser
from linetrail.reading.stacking import stacked
from linetrail.reading.view import View
from linetrail.reading.votes import Vote, elect
from linetrail.video import Frame

SETTLING_SECONDS = 0.3  # before the first reading: lines fade and slide in
PART_SECONDS = 1.0  # or this long, if the line does not show whole
FIRST_INTERVAL = 0.4  # seconds between readings; it doubles with each
LONGEST_INTERVAL = 6.4
BETTER = 1.3  # a view this much better than any that was read is worth reading
FAR_BETTER = 2.0  # or this much, once every character is certain
OUTDATED = 0.5  # a view this much worse than the best has no vote
OPINIONS = 3  # the readings that vote, at the most
STACK = 6  # views that are kept of a line in doubt
STACKED = 1.4  # how much better their mean is than one, if the line is small
WORD_LETTERS = 4
MISREAD = 80  # percent alike
SMALLEST_READ = 8.0  # pixels thick, before its turn
SMALL = 18.0  # pixels thick: enough to explain an unsure reading, among upright lines
LIVE_RATE, LIVE_BURST = 60.0, 0.25  # strip heights a second, and the seconds that can be saved up
TRIES = 2  # at a line that none can read
MOST_READINGS = 8  # before the track ends, other than of a view that is better than all before
# Probabilities of the least sure character: from one view, and from several that agree.
CERTAIN, AGREED = 0.93, 0.7


@dataclass
class Readers:
    """What one stream wants of its tracks' views. `seconds` is the CPU time spent on reading."""

    recogniser: Recogniser | None = None
    crops: bool = False
    seconds: float = 0.0
    upright: int = 0  # how many more level lines were surely upright than upside down
    allowance: float = math.inf  # strip heights of text that may be read before time passes

    def allow(self, seconds: float) -> None:
        """Ration a live stream's reading, so that a dense page never stalls it."""
        self.allowance = min(self.allowance + LIVE_RATE * seconds, LIVE_RATE * LIVE_BURST)


class TrackReader:
    """What one track's fullest views say and, with crops, the fullest view itself."""

    def __init__(self, readers: Readers) -> None:
        self.reading = Reading()
        self._readers = readers
        self._album = Album()
        self._album.depth = STACK if readers.recogniser or readers.crops else 1
        self._votes: list[tuple[Vote, Mosaic]] = []
        self._readings = 0
        self._frames_read: set[int] = set()
        self._next_time = 0.0
        self._has_grown = False  # then a last mark may have come since it was read
        self._turned: bool | None = None  # settled by the first legible reading, for good

    @property
    def best(self) -> Glimpse | None:
        return self._album.fullest().main if self._album.glimpses else None

    @property
    def is_whole(self) -> bool:
        """Whether `reading` is of all of the line."""
        return any(mosaic.is_whole for _, mosaic in self._votes)

    @property
    def crop(self) -> Crop | None:
        if not self._readers.crops or not self._album.glimpses:
            return None
        fullest = self._album.fullest()
        view, wholes = self._album.view(fullest), self._album.wholes
        if fullest.parts == tuple(wholes[:1]) and len(view.strip) == STRIP_HEIGHT:
            view, _ = stacked([glimpse.view for glimpse in _clearest_first(wholes)])
        return view.crop(bool(self._turned))

    def fit(self, start: float, end: float, thickness: float, slack: float, excess: float) -> None:
        """As `Album.fit`."""
        if (start, end, slack) != (self._album.start, self._album.end, self._album.slack):
            self._has_grown |= bool(self._album.glimpses) and end > self._album.end + thickness
            self._album.fit(start, end, thickness, slack, excess)

    def see(
        self, frame: Frame, ribbon: Ribbon, span: tuple[float, float], quality: float, is_cut: bool
    ) -> None:
        """Consider a view of the part `span` of the line, which lies at `ribbon` on the frame."""
        glimpse = Glimpse(*span, quality, is_cut, frame.index, frame.size, ribbon)
        if self._album.wants(glimpse):
            needs_pixels = self._readers.recogniser or self._readers.crops
            self._album.add(glimpse.kept_from(frame) if needs_pixels else glimpse)

    def update(self, age: float) -> None:
        """Read, if that is due so many seconds after the track's start."""
        if age < max(self._next_time, SETTLING_SECONDS) or not self._can_read:
            return
        if self._readers.allowance <= 0:
            return
        fullest = self._album.fullest()
        if age < PART_SECONDS and not fullest.is_whole:
            return
        is_rationed = self._readings >= MOST_READINGS and not self._is_better(fullest)
        if not is_rationed and not (self._votes and self._is_growing(fullest)):
            self._read_if_useful(fullest)
        self._next_time = age + min(
            FIRST_INTERVAL * 2 ** max(self._readings - 1, 0), LONGEST_INTERVAL
        )

    def read_now(self) -> Reading:
        """The reading, without waiting for its turn if none is legible yet."""
        is_wanted = self._can_read and not self.reading.is_legible and self._readers.allowance > 0
        if is_wanted and self._is_better(fullest := self._album.fullest()):
            self._read(fullest)
        return self.reading

    def finish(self) -> None:
        for _ in range(OPINIONS if self._can_read else 0):
            if not self._read_if_useful(self._album.fullest(), is_last=True):
                break

    def is_surely_text(self) -> bool:
        """A sure reading of a few letters is no fluke, whatever the detector thinks."""
        ribbon = self.best and self.best.ribbon
        is_roomy = (
            ribbon and ribbon.thickness / 2 > SMALLEST_READ and ribbon.length > 3 * ribbon.thickness
        )
        return (
            bool(is_roomy)
            and self.read_now().is_sure
            and len(letters(self.reading)) >= WORD_LETTERS
        )

    def reads_like(self, other: TrackReader, strictly: bool) -> bool:
        """Whether a new track says what this lost one did. Unsure readings may differ a little."""
        is_small = not other.best or other.best.ribbon.thickness < SMALLEST_READ
        if is_small or not other.read_now().is_legible:
            return False
        self.finish()
        if strictly:
            return "".join(self.reading.text.split()) == "".join(other.reading.text.split())
        a, b = letters(self.reading), letters(other.reading)
        is_sure = self.reading.is_sure and other.reading.is_sure
        return (
            len(a) > 1
            and self.reading.is_legible
            and fuzz.ratio(a, b) >= (100 if is_sure else MISREAD)
        )

    def is_contradicted(self, frame: Frame, ribbon: Ribbon) -> bool:
        """Whether a whole view of the line and those before it are sure of different words."""
        if not self.read_now().is_sure or not self.is_whole:
            return False
        glimpse = Glimpse(0, 1, 1, False, frame.index, frame.size, ribbon).kept_from(frame)
        reading = self._recognised(glimpse.view)
        shorter, longer = sorted(map(letters, (reading, self.reading)), key=len)
        return reading.is_sure and shorter not in longer

    def merge(self, other: TrackReader, offset: float, scale: float, gain: float) -> None:
        """Take in the views of another track of this line, whose places map to ours linearly.

        `gain` takes its qualities to our scale.
        """

        def moved(glimpse: Glimpse) -> Glimpse:
            start, end = (offset + scale * place for place in (glimpse.start, glimpse.end))
            return replace(glimpse, start=start, end=end, quality=gain * glimpse.quality)

        for glimpse in map(moved, other._album.glimpses):
            if self._album.wants(glimpse):
                self._album.add(glimpse)
        self._votes += [
            (
                Vote(vote.reading, gain * vote.quality),
                replace(mosaic, parts=tuple(map(moved, mosaic.parts))),
            )
            for vote, mosaic in other._votes
        ]

    def copy(self) -> TrackReader:
        """A reader of the same views that has read none, for a part that splits off."""
        reader = TrackReader(self._readers)
        reader._album, reader._turned = copy.copy(self._album), self._turned
        reader._album.glimpses = list(self._album.glimpses)
        return reader

    @property
    def _can_read(self) -> bool:
        return bool(self._readers.recogniser and self._album.glimpses)

    @property
    def _is_in_doubt(self) -> bool:
        if not self.reading.is_legible:
            return len(self._votes) < TRIES
        agreeing = sum(vote.reading.text == self.reading.text for vote, _ in self._votes)
        is_agreed = agreeing > 1 and _weakest(self.reading) >= AGREED
        return not self._is_certain and not is_agreed and len(self._votes) < OPINIONS

    @property
    def _is_certain(self) -> bool:
        return self.reading.is_sure and _weakest(self.reading) >= CERTAIN

    def _is_better(self, fullest: Mosaic) -> bool:
        margin = FAR_BETTER if self._is_certain and not self._has_grown else BETTER
        return all(fullest.quality > margin * mosaic.quality for _, mosaic in self._votes)

    def _is_growing(self, fullest: Mosaic) -> bool:
        """A crawl is read again when it has doubled, which keeps the work in proportion."""
        longest = max(mosaic.end - mosaic.start for _, mosaic in self._votes)
        return not fullest.is_whole and fullest.end - fullest.start < 2 * longest

    def _read_if_useful(self, fullest: Mosaic, is_last: bool = False) -> bool:
        """Other opinions wait while the views keep improving."""
        album = self._album
        self._votes = [cast for cast in self._votes if album.is_current(cast[1], fullest)]
        self._elect()
        wholes = album.wholes
        unread = [glimpse for glimpse in wholes if glimpse.frame not in self._frames_read]
        if self._is_better(fullest):
            self._read(fullest)
        elif self._is_in_doubt and unread and (is_last or len(wholes) >= STACK):
            is_fresh = 2 * len(unread) >= len(wholes)
            self._read_together(wholes if is_fresh else unread)
        else:
            return False
        return True

    def _read(self, mosaic: Mosaic) -> None:
        self._frames_read.add(mosaic.main.frame)
        view = self._album.view(mosaic)
        self._cast(view, mosaic.quality * view.focus, mosaic)

    def _read_together(self, glimpses: list[Glimpse]) -> None:
        best, *others = _clearest_first(glimpses)
        view, count = stacked([glimpse.view for glimpse in (best, *others)])
        if count == 1:  # they differ too much, so another has its own say
            best = next(g for g in (best, *others) if g.frame not in self._frames_read)
            view = best.view
        self._frames_read |= {glimpse.frame for glimpse in (glimpses if count > 1 else [best])}
        gain = min(count**0.25, STACKED) if best.ribbon.thickness < SMALL else 1
        self._cast(view, best.clarity * gain, Mosaic((best,), True))

    def _cast(self, view: View, quality: float, mosaic: Mosaic) -> None:
        self._readings += 1
        self._votes.append((Vote(self._recognised(view), quality), mosaic))
        self._elect()
        self._album.depth = STACK if self._is_in_doubt else 1

    def _elect(self) -> None:
        ranked = sorted(self._votes, key=lambda cast: -cast[0].merit)[:OPINIONS]
        least = OUTDATED * max((v.merit for v, _ in ranked if v.reading.is_legible), default=0)
        votes = [vote for vote, _ in ranked if vote.merit >= least or vote.reading.script]
        self.reading = elect(votes) or self.reading

    def _recognised(self, view: View) -> Reading:
        recogniser, began = self._readers.recogniser, time.thread_time()
        assert recogniser is not None
        among_upright = self._readers.upright > 0
        is_small = self.best and self.best.ribbon.thickness < SMALL
        if self._turned is None and not (among_upright and view.is_level and is_small):
            reading, turned = view.read_either_way(recogniser, among_upright)
            self._readers.upright += (view.is_level and reading.is_sure) * (-1 if turned else 1)
            self._turned = turned if reading.is_legible else None
        else:
            reading = view.read(recogniser, bool(self._turned))
        self._readers.allowance -= view.strip.shape[1] / len(view.strip)
        self._readers.seconds += time.thread_time() - began
        return reading


def _weakest(reading: Reading) -> float:
    return min((character.probability for character in reading.characters), default=1)


def _clearest_first(glimpses: list[Glimpse]) -> list[Glimpse]:
    return sorted(glimpses, key=lambda glimpse: -glimpse.clarity)


def letters(reading: Reading) -> str:
    return "".join(filter(str.isalnum, reading.text.casefold()))
