"""What a stream may choose, and the limits that its operator sets. Invalid values cannot exist."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from linetrail.errors import InputError, OptionError
from linetrail.events import Kind, Point
from linetrail.options.languages import standard_code
from linetrail.options.patterns import compile_pattern

MAX_REGIONS = 64
MAX_PATTERNS = 64
MAX_NAME_LENGTH = 64
MAX_FPS = 1000
GESTURE_LEAD = 1.0  # seconds: a line that is pointed at is followed back this far at most


class Method(StrEnum):
    """Which detection stages run."""

    AUTO = "auto"  # all of them
    PATHS = "paths"  # Wang's thesis alone
    SKELETON = "skeleton"  # Sain, Bhunia, Roy and Pal alone


class Guides(StrEnum):
    """Which earlier results may shrink the detection graph."""

    ALL = "all"  # the grey channel's lines and the previous frame's
    CHANNEL = "channel"
    NONE = "none"


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise OptionError(message)


def _member(choices: type[StrEnum], value: str) -> StrEnum:
    """Let callers pass an option's name as a plain string."""
    names = [choice.value for choice in choices]
    _require(value in names, f"{choices.__name__.lower()} must be one of {', '.join(names)}")
    return choices(value)


def _check_patterns(patterns: list[str]) -> None:
    _require(len(patterns) <= MAX_PATTERNS, f"at most {MAX_PATTERNS} patterns are allowed")
    for pattern in patterns:
        compile_pattern(pattern)


def _numbers(text: str, count: int, expected: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    _require(len(numbers) == count, f"expected {expected}, not {text!r}")
    return numbers


@dataclass(frozen=True)
class Region:
    """An upright rectangle: in pixels, or in shares of the picture (0 to 1) when `relative`."""

    left: float
    top: float
    right: float
    bottom: float
    relative: bool = False

    def __post_init__(self) -> None:
        _require(
            0 <= self.left < self.right < math.inf and 0 <= self.top < self.bottom < math.inf,
            "a region is its top left corner, then its bottom right corner: LEFT,TOP,RIGHT,BOTTOM",
        )
        _require(
            not self.relative or max(self.right, self.bottom) <= 1,
            "a region cannot reach past 100% of the picture",
        )
        _require(
            self.relative or max(self.right, self.bottom) > 1,
            "a region is in pixels; for shares of the picture write 0,0,50%,50%",
        )

    @classmethod
    def parse(cls, text: str) -> Region:
        """Read `0,540,1280,720` as pixels and `0,75%,100%,100%` as shares of the picture."""
        relative = "%" in text
        numbers = _numbers(text.replace("%", ""), 4, "LEFT,TOP,RIGHT,BOTTOM")
        parts = zip(text.split(","), numbers, strict=True)
        _require(
            not relative or all("%" in part or number == 0 for part, number in parts),
            f"give all of a region in pixels or all of it in percent, not {text!r}",
        )
        left, top, right, bottom = (number / 100 if relative else number for number in numbers)
        return cls(left, top, right, bottom, relative)

    def in_pixels(self, width: int, height: int) -> tuple[float, float, float, float]:
        """Left, top, right and bottom in a picture of this size."""
        x, y = (width, height) if self.relative else (1, 1)
        return self.left * x, self.top * y, self.right * x, self.bottom * y


@dataclass(frozen=True)
class Field:
    """A place that shows one value, such as a clock or a meter. `pattern` is the value's form."""

    name: str
    region: Region
    pattern: str | None = None  # RE2

    def __post_init__(self) -> None:
        _require(
            0 < len(self.name) <= MAX_NAME_LENGTH and self.name.isprintable(),
            f"a field's name is 1 to {MAX_NAME_LENGTH} printable characters",
        )
        _require(isinstance(self.region, Region), "a field's region is a Region")
        _check_patterns([self.pattern or ""])

    @classmethod
    def parse(cls, text: str) -> Field:
        """Read `NAME=LEFT,TOP,RIGHT,BOTTOM`, with an optional `:PATTERN` after it."""
        name, equals, rest = text.partition("=")
        _require(bool(equals), f"expected NAME=LEFT,TOP,RIGHT,BOTTOM[:PATTERN], not {text!r}")
        region, _, pattern = rest.partition(":")
        return cls(name, Region.parse(region), pattern or None)


@dataclass(frozen=True)
class Gesture:
    """A tap at `start`, or a swipe from `start` to `end`, on the frame that shows at `time`."""

    start: Point
    end: Point | None = None
    time: float = 0.0

    def __post_init__(self) -> None:
        values = (*self.start, *(self.end or ()), self.time)
        _require(
            all(0 <= value < math.inf for value in values),
            "a gesture's position and time cannot be negative",
        )

    def is_within(self, width: int, height: int) -> bool:
        """A swipe may run off the picture, as long as its middle is on it."""
        (x0, y0), (x1, y1) = self.start, self.end or self.start
        return x0 + x1 <= 2 * width and y0 + y1 <= 2 * height

    @classmethod
    def parse_tap(cls, text: str, time: float = 0.0) -> Gesture:
        x, y = _numbers(text, 2, "a tap as X,Y")
        return cls((x, y), None, time)

    @classmethod
    def parse_swipe(cls, text: str, time: float = 0.0) -> Gesture:
        x0, y0, x1, y1 = _numbers(text, 4, "a swipe as X0,Y0,X1,Y1")
        return cls((x0, y0), (x1, y1), time)


@dataclass(frozen=True)
class Selection:
    """Which text is wanted. The default is all of it.

    `min_duration`, `kinds`, `keep` and `drop` need a whole track or its text, so they act on
    `TextReading` and `Track` events, and never on frames.
    """

    regions: tuple[Region, ...] = ()  # search only here
    masks: tuple[Region, ...] = ()  # and never here
    start: float = 0.0  # seconds
    end: float | None = None
    min_confidence: float = 0.0
    min_height: float = 0.0  # pixels, across the line
    min_duration: float = 0.0  # seconds
    kinds: tuple[Kind, ...] = ()
    keep: tuple[str, ...] = ()  # RE2 patterns: the text must contain one of these
    drop: tuple[str, ...] = ()  # and none of these

    def __post_init__(self) -> None:
        for name in ("keep", "drop", "kinds"):
            _require(not isinstance(getattr(self, name), str), f"{name} takes a list, not a string")
        _require(
            all(isinstance(region, Region) for region in (*self.regions, *self.masks)),
            "regions and masks are lists of Region(left, top, right, bottom)",
        )
        object.__setattr__(self, "kinds", tuple(_member(Kind, kind) for kind in self.kinds))
        for name in ("start", "min_height", "min_duration"):
            _require(0 <= getattr(self, name) < math.inf, f"{name} must be 0 or more")
        _require(self.end is None or self.end > self.start, "end must come after start")
        _require(0 <= self.min_confidence <= 1, "the least confidence must be from 0 to 1")
        _require(
            len(self.regions) + len(self.masks) <= MAX_REGIONS,
            f"at most {MAX_REGIONS} regions and masks are allowed",
        )
        _check_patterns([*self.keep, *self.drop])

    @property
    def judges_whole_tracks(self) -> bool:
        return bool(self.min_duration or self.kinds or self.keep or self.drop)


@dataclass(frozen=True)
class Options:
    """The choices of one picture or stream. A language, or patterns of any sort, turn `read` on."""

    method: Method = Method.AUTO
    guides: Guides = Guides.ALL
    every_frame: bool = False  # detect on all of every frame: much slower
    live: bool = False  # answer the newest frame first, and report the rest as gaps
    read: bool = False
    crops: bool = False  # attach each line's best straightened view
    selection: Selection = Selection()
    patterns: Mapping[str, str] = field(default_factory=dict)  # name -> RE2; see Track.matches
    gesture: Gesture | None = None  # report only the line that this points at
    fps: float | None = None  # the most frames a second to analyse
    scenes: bool = False  # attach each sighting's crop, and a picture of its whole frame
    language: str | None = None  # a BCP 47 code, which chooses the recogniser
    fields: tuple[Field, ...] = ()  # places whose values are reported as they change
    only_fields: bool = False  # track nothing, so that frames have no lines

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", _member(Method, self.method))
        object.__setattr__(self, "guides", _member(Guides, self.guides))
        _check_patterns(list(self.patterns.values()))
        _require(
            self.fps is None or 0 < self.fps <= MAX_FPS, "fps must be over 0, and at most 1000"
        )
        _require(len(self.fields) <= MAX_REGIONS, f"at most {MAX_REGIONS} fields are allowed")
        names = {field.name for field in self.fields}
        _require(len(names) == len(self.fields), "each field needs a name of its own")
        _require(bool(self.fields) or not self.only_fields, "only_fields needs a field")
        if self.language is not None:
            object.__setattr__(self, "language", standard_code(self.language))
        if self.language or self.patterns or self.selection.keep or self.selection.drop:
            object.__setattr__(self, "read", True)

    @property
    def begins(self) -> float:
        """The time before which no frame is needed."""
        return max(self.selection.start, self.gesture.time - GESTURE_LEAD if self.gesture else 0.0)

    def check_within(self, width: int, height: int) -> None:
        """Refuse a picture of this size if what was asked for lies wholly outside it."""
        corners = [region.in_pixels(width, height)[:2] for region in self.selection.regions]
        if corners and not any(left < width and top < height for left, top in corners):
            raise InputError(f"every region lies outside the picture, which is {width}x{height}")
        for place in self.fields:
            left, top, _, _ = place.region.in_pixels(width, height)
            if left >= width or top >= height:
                raise InputError(
                    f"the field {place.name} lies outside the picture, which is {width}x{height}"
                )
        if self.gesture and not self.gesture.is_within(width, height):
            raise InputError(f"the gesture lies outside the picture, which is {width}x{height}")


@dataclass(frozen=True)
class Limits:
    """The largest input that is accepted."""

    frame_pixels: int = 8192 * 4608  # any 8K video
    picture_pixels: int = 120_000_000  # a 108-megapixel photograph
    spool_bytes: int = 16 << 30  # an upload that can only be decoded once all of it has arrived
