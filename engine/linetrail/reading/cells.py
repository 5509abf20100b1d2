"""Reads an outline, and lets the words mend it: it is turned, lengthened and cut at borders."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from linetrail.geometry import Span
from linetrail.geometry.boxes import visible_span, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading import strips
from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.reader import HEIGHT, Reader
from linetrail.reading.readings import Reading
from linetrail.video.frame import Frame
from linetrail.wording import wording_key

ROOM = 1.3  # thicknesses beyond each end, in which a sign or a missed letter is sought
SLACK = 0.7  # thicknesses by which an outline may reach past its characters
WHOLE = 0.45  # of half a character: one whose middle is nearer to the picture's edge is cut
SURE_BEYOND = 0.8  # the probability from which a character there is believed
BORDER = 0.4  # and a border
BORDER_GAP = 0.35  # strip heights; a highlighted word is no further from the next than others are
WIDE_GAP = 0.7  # and no space between words is as wide as this
NARROW_GAP = 0.42  # a gap between the two is a border once one side changes alone
SPREAD = 1.6  # pitches: letters that are all set far apart are still one line
SEPARATORS = "•·|"  # before a space, these are borders too
FULL_SIZE = 28  # pixels: a thicker line reads no better


class End(Enum):
    """What a reading shows beyond its first or last character."""

    OPEN = auto()  # the line may run on, out of the picture or behind something
    BLANK = auto()  # no character is near
    DETECTED = auto()  # and the detector ended the line here
    BORDER = auto()  # another cell begins


def certainty(confidence: float) -> float:
    """The weight of a reading's vote. A reader that is a little unsure is often wrong."""
    return confidence**6


@dataclass(frozen=True, eq=False)
class Cell:
    """One line, read once. Positions count from the start of `ribbon`."""

    ribbon: Ribbon  # in the direction of reading
    reading: Reading
    ends: tuple[End, End]
    shown: float = 1.0  # the share of its outline's corners that are in the picture

    @property
    def quality(self) -> float:
        """The reader's own doubt says more about a view than its size does."""
        size = min(self.ribbon.thickness / FULL_SIZE, 1)
        return certainty(self.reading.confidence) * (size * self.shown) ** 2

    def spanning(self, reading: Reading) -> Ribbon:
        """The outline of another reading of this line, which may have more or fewer characters."""
        if not reading or not self.reading:
            return self.ribbon
        unit, half = strips.HEIGHT * self.ribbon.thickness, reading.width / 2
        first, last = reading.characters[0].position, reading.characters[-1].position
        own = self.reading.characters
        start = 0 if first == own[0].position else (first - half) * unit
        end = self.ribbon.length if last == own[-1].position else (last + half) * unit
        is_same = (start, end) == (0, self.ribbon.length) or end - start < 1
        return self.ribbon if is_same else self.ribbon.stretched(start, end)


@dataclass(frozen=True)
class Setting:
    """What is known of an outline's surroundings."""

    room: Span = (ROOM, ROOM)  # thicknesses that are free beyond each end
    ends: tuple[End, End] = (End.DETECTED, End.DETECTED)  # unless the reading shows otherwise
    is_one_line: bool = False
    borders: tuple[float, ...] = ()  # pixels from its start at which other looks saw a cell begin
    said: str = ""  # by the line that rested here until its ink changed

    def reversed(self) -> Setting:
        return replace(self, room=self.room[::-1], ends=self.ends[::-1])


AS_GIVEN = Setting(room=(0, 0), is_one_line=True)


def read_cells(reader: Reader, frame: Frame, ribbon: Ribbon, setting: Setting) -> list[Cell]:
    """The lines in an outline. There is at least one, though it may have no words."""
    sweep = _Sweep(reader, frame, ribbon, setting)
    if sweep.reading.is_upside_down:
        turned = _Sweep(reader, frame, ribbon.reversed(), setting.reversed())
        is_better = turned.reading.confidence > sweep.reading.confidence
        sweep = turned if is_better and turned.reading.is_legible else sweep
    runs = [] if sweep.reading.is_foreign else _between_borders(sweep.reading, setting)
    return [cell for run in runs if (cell := sweep.cell(run))] or [sweep.unread()]


def _between_borders(reading: Reading, setting: Setting) -> list[list[Character]]:
    characters = reading.characters
    if setting.is_one_line or not characters:
        return [list(characters)]
    runs = [[characters[0]]]
    width, word_step = reading.width, (2.5 if reading.is_monospaced else SPREAD) * reading.pitch
    for index, (before, character) in enumerate(pairwise(characters), 1):
        step = character.position - before.position
        is_wide = before.is_spaced and step > max(word_step, width + NARROW_GAP)
        if is_wide and step <= width + WIDE_GAP:
            is_wide = _has_changed_alone(characters[:index], characters[index:], setting.said)
        is_border = is_wide or (step > width + BORDER_GAP and before.border > BORDER)
        is_spaced = character.is_spaced or character is characters[-1]
        is_separator = character.symbol in SEPARATORS and is_spaced
        if is_border or is_separator:
            runs.append([])
        if not is_separator:
            runs[-1].append(character)
    return [run for run in runs if any(character.symbol not in SEPARATORS for character in run)]


def _has_changed_alone(left: Sequence[Character], right: Sequence[Character], said: str) -> bool:
    """Whether a clock or a score on one side of a gap is new, and the other side is as it was."""
    first, last = (Reading(side).shown for side in (left, right))
    has_first = wording_key(said).startswith(wording_key(first))
    has_last = wording_key(said).endswith(wording_key(last))
    return has_first != has_last and " " not in (last if has_first else first)


class _Sweep:
    """One reading of an outline and its room. Distances are pixels from the outline's start."""

    def __init__(self, reader: Reader, frame: Frame, ribbon: Ribbon, setting: Setting) -> None:
        self._ribbon, self._size, self._ends = ribbon, frame.size, setting.ends
        thickness = ribbon.thickness
        before, after = (max(side, strips.MARGIN_ALONG) * thickness for side in setting.room)
        wide = ribbon.stretched(-before, ribbon.length + after)
        first, last = visible_span(wide, frame.size)
        self._at_edge = first > 0, last < wide.length
        self._start: float = first - before
        self._end: float = last - before
        self.reading, self._unit, self._half_width = Reading(), 1.0, 0.0
        if last - first > thickness / 4:
            strip = strips.cut(frame, wide.stretched(first, last), HEIGHT)
            self._unit = (last - first) * HEIGHT / strip.shape[1]
            borders = [(border - self._start) / self._unit for border in setting.borders]
            self.reading = reader.read(strip).with_borders(borders)
            self._half_width = self.reading.width * self._unit / 2

    def cell(self, run: Sequence[Character]) -> Cell | None:
        inner = [i for i, c in enumerate(run) if 0 < self._distance(c) < self._ribbon.length]
        inner = [i for i in inner if self._is_whole(run[i])]
        if not inner:
            return None
        first, last = inner[0], inner[-1]
        while first > 0 and self._is_believed(run[first - 1]):
            first -= 1
        while last < len(run) - 1 and self._is_believed(run[last + 1]):
            last += 1
        ends = self._end_of(run, first, 0), self._end_of(run, last, -1)
        start = self._distance(run[first]) - self._half_width
        end = self._distance(run[last]) + self._half_width
        # The outline's own ends are more exact than a character's place, and may hold one that
        # was missed. But a carried outline may now be longer than what shows.
        length, slack = self._ribbon.length, SLACK * self._ribbon.thickness
        is_sure = min(c.probability for c in run[first : last + 1]) > SURE_BEYOND
        keeps = [e is End.DETECTED or (e is End.BLANK and not is_sure) for e in ends]
        if ends[0] is not End.BORDER and first == inner[0] and (start < slack or keeps[0]):
            start = 0
        if ends[1] is not End.BORDER and last == inner[-1] and (end > length - slack or keeps[1]):
            end = length
        return self._cell(run[first : last + 1], start, end, ends)

    def unread(self) -> Cell:
        marks = [Character(HIDDEN, 1.0, position) for position in self.reading.hidden]
        first, last = (End.OPEN if is_cut else End.BLANK for is_cut in self._at_edge)
        return Cell(self._ribbon, Reading(marks), (first, last))

    def _cell(
        self, run: Sequence[Character], start: float, end: float, ends: tuple[End, End]
    ) -> Cell:
        ribbon = self._ribbon
        ribbon = ribbon if (start, end) == (0, ribbon.length) else ribbon.stretched(start, end)
        unit = strips.HEIGHT * ribbon.thickness
        moved = [c._replace(position=(self._distance(c) - start) / unit) for c in run]
        core = ribbon.padded(-min(0.3, ribbon.aspect / 3), -0.1).polygon
        return Cell(ribbon, Reading(moved), ends, float(within(core, (0, 0, *self._size)).mean()))

    def _distance(self, character: Character) -> float:
        return self._start + character.position * self._unit

    def _is_whole(self, character: Character) -> bool:
        """Half a letter reads as another."""
        distance = self._distance(character)
        rooms = distance - self._start, self._end - distance
        return all(
            r > WHOLE * self._half_width for r, cut in zip(rooms, self._at_edge, strict=True) if cut
        )

    def _is_believed(self, character: Character) -> bool:
        distance, reach = self._distance(character), self._half_width
        is_inside = self._start + reach < distance < self._end - reach
        return is_inside and character.probability > SURE_BEYOND

    def _end_of(self, run: Sequence[Character], index: int, side: int) -> End:
        outermost, everything = run[side], self.reading.characters
        if run[index] is not outermost:
            beyond = run[index + 1 if side else index - 1]
            is_cut = beyond.probability > SURE_BEYOND or not self._is_whole(beyond)
            return End.OPEN if is_cut else self._ends[side]
        if outermost is not everything[side]:
            return End.BORDER
        hidden = [position - outermost.position for position in self.reading.hidden]
        is_hidden = any(offset > 0 if side else offset < 0 for offset in hidden)
        gap = abs((self._start, self._end)[side] - self._distance(outermost)) - self._half_width
        is_at_edge = self._at_edge[side] and gap < SLACK * self._ribbon.thickness
        return End.OPEN if is_hidden or is_at_edge else self._ends[side]
