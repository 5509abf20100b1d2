"""Applies a `Selection` to results, and names the patterns that a text contains."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from linetrail.events import (
    Line,
    Track,
)
from linetrail.options import Options, Region, Selection
from linetrail.options.patterns import compile_pattern

WINDOW_MARGIN = 0.05  # of the picture's longer side, so that a line on a region's edge is whole


def search_window(selection: Selection, width: int, height: int) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of the part of a picture that holds all of the regions."""
    boxes = [region.in_pixels(width, height) for region in selection.regions]
    lefts, tops, rights, bottoms = zip(*boxes or [(0, 0, width, height)], strict=True)
    margin = WINDOW_MARGIN * max(width, height)
    return (
        round(max(min(lefts) - margin, 0)),
        round(max(min(tops) - margin, 0)),
        round(min(max(rights) + margin, width)),
        round(min(max(bottoms) + margin, height)),
    )


def keeps_place(box: Sequence[float], selection: Selection, width: int, height: int) -> bool:
    """Whether the middle of a line's box is in a region, if there are any, and in no mask."""
    point = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2

    def holds(region: Region) -> bool:
        left, top, right, bottom = region.in_pixels(width, height)
        return left <= point[0] <= right and top <= point[1] <= bottom

    in_region = not selection.regions or any(map(holds, selection.regions))
    return in_region and not any(map(holds, selection.masks))


def _first(find: Callable[[str], str | None], texts: Sequence[str]) -> str | None:
    return next((match for match in map(find, texts) if match is not None), None)


class Selector:
    """Judges single results."""

    def __init__(self, options: Options) -> None:
        self.selection = options.selection
        self._keep = [compile_pattern(pattern) for pattern in self.selection.keep]
        self._drop = [compile_pattern(pattern) for pattern in self.selection.drop]
        self._named = {name: compile_pattern(text) for name, text in options.patterns.items()}

    def keeps_line(self, line: Line, width: int, height: int) -> bool:
        return keeps_place(line.box, self.selection, width, height) and self._is_clear_enough(line)

    def keeps_text(self, *texts: str | None) -> bool:
        """Several texts are ways to write one thing, and a pattern may match any."""
        read = [text for text in texts if text is not None]
        wanted = not self._keep or any(_first(find, read) is not None for find in self._keep)
        return wanted and all(_first(find, read) is None for find in self._drop)

    def keeps_track(self, track: Track) -> bool:
        return (
            self._is_clear_enough(track)
            and round(track.end - track.start, 6) >= self.selection.min_duration
            and (not self.selection.kinds or track.kind in self.selection.kinds)
            and self.keeps_text(track.text)
        )

    def matches(self, *texts: str | None) -> tuple[str, ...]:
        return tuple(self.values(*texts))

    def values(self, *texts: str | None) -> dict[str, str]:
        """What each named pattern matches, in the first of the texts that contains it."""
        read = [text for text in texts if text]
        found = {name: _first(self._named[name], read) for name in sorted(self._named)}
        return {name: value for name, value in found.items() if value is not None}

    def _is_clear_enough(self, line: Line | Track) -> bool:
        min_height = self.selection.min_height
        tall_enough = not min_height or line.thickness >= min_height
        return tall_enough and line.confidence >= self.selection.min_confidence
