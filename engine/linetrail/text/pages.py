"""Sightings as the pages of a transcript: each slide, card or scrolled page once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from linetrail.events import Cell, Direction, Sighting
from linetrail.text.counters import runs_of
from linetrail.text.cues import cues_of
from linetrail.text.grouping import IN_STEP, show_together
from linetrail.text.layout import Area, X, Y, gap, in_reading_order, without
from linetrail.text.paragraphs import paragraphs_of
from linetrail.text.poses import Pose
from linetrail.text.scripts import unwrapped
from linetrail.text.tables import with_tables
from linetrail.wording import same_words, wording_key

SCROLL_PAUSE = 3.0  # seconds without text, as a picture passes, within one scrolled page
DISTINCTIVE = 16  # characters: a shorter text may well be written twice on one page
RECENT_SLIDES = 30  # that something which builds up may belong to

Table = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Page:
    time: float
    parts: tuple[str | Table, ...]  # paragraphs and tables
    is_cue: bool = False


def pages_of(sightings: Sequence[Sighting]) -> list[Page]:
    """In order of time."""
    others = [sighting for sighting in sightings if not sighting.subtitle]
    resting = [Area.of(sighting) for sighting in others if not _scrolls(sighting)]
    runs = runs_of(cell for area in resting for cell in area.cells)
    pages = [Page(run[0].start, (f"{run[0].text} … {run[-1].text}",)) for run in runs]
    groups = _slides(without(resting, (cell for run in runs for cell in run)))
    scrolls = _scrolled_pages([Area.of(s, scrolled=True) for s in others if _scrolls(s)])
    pages += _each_once(groups + [_without_repeats(areas) for areas in scrolls])
    cues = cues_of(sighting for sighting in sightings if sighting.subtitle)
    pages += [Page(cue.start, (unwrapped(cue.rows),), is_cue=True) for cue in cues]
    return sorted(pages, key=lambda page: page.time)


def _scrolls(sighting: Sighting) -> bool:
    is_level = all(Pose.of(cell.polygon).tilt < 1 for cell in sighting.cells)
    return is_level and sighting.direction in (Direction.UP, Direction.DOWN)


def _slides(areas: list[Area]) -> list[list[Area]]:
    """A slide is all that is in view together, until some of it goes.

    So a title that stays heads the first of its slides. What builds up goes on the slide that it
    leaves with, even if other text has come and gone meanwhile.
    """
    slides: list[list[Area]] = []
    for area in sorted(areas, key=lambda area: area.start):
        built_up = (s for s in reversed(slides[-RECENT_SLIDES:]) if _builds_up(s, area))
        if slides and all(other.end > area.seen_at for other in slides[-1]):
            slides[-1].append(area)
        elif slide := next(built_up, None):
            slide.append(area)
        else:
            slides.append([area])
    return slides


def _builds_up(slide: list[Area], area: Area) -> bool:
    is_replacement = any(max(gap(o.box, area.box, X), gap(o.box, area.box, Y)) < 0 for o in slide)
    staying = [o for o in slide if abs(o.end - area.end) <= IN_STEP and show_together(o, area)]
    return 2 * len(staying) > len(slide) and not is_replacement


def _scrolled_pages(areas: list[Area]) -> list[list[Area]]:
    pages: list[list[Area]] = []
    end = float("-inf")
    for area in sorted(areas, key=lambda area: area.start):
        if area.start > end + SCROLL_PAUSE:
            pages.append([])
        pages[-1].append(area)
        end = max(end, area.end)
    return pages


def _without_repeats(areas: list[Area]) -> list[Area]:
    """Scrolling back shows rows again. Each stays in the fullest area that has it."""
    kept: dict[str, list[tuple[Cell, Area]]] = defaultdict(list)
    repeats = []
    for area in sorted(areas, key=lambda area: -len(area.cells)):
        for cell in area.cells:
            alike = kept[wording_key(cell.text)]
            if any(own is not area and _is_repeat(cell, other) for other, own in alike):
                repeats.append(cell)
            else:
                alike.append((cell, area))
    return without(areas, repeats)


def _is_repeat(a: Cell, b: Cell) -> bool:
    is_in_place = max(gap(a.box, b.box, X), gap(a.box, b.box, Y)) < 0
    is_again = not show_together(a, b) and same_words(a.text, b.text)
    return is_again and (is_in_place or len(a.text) >= DISTINCTIVE)


def _each_once(groups: list[list[Area]]) -> list[Page]:
    """A page that comes back is left out, and one that is shown again with more gives way."""
    pages: list[Page] = []
    written: dict[str, str] = {}  # each page's words, by their key
    last: list[str] = []
    for areas in sorted(groups, key=lambda areas: min(area.start for area in areas)):
        ordered = in_reading_order(with_tables(areas))
        parts = tuple(part for area in ordered for part in _parts_of(area))
        page = Page(min(area.start for area in areas), parts)
        texts = [cell.text for area in ordered for cell in area.cells]
        words = "".join(texts)
        if same_words(words, written.get(wording_key(words), "")) and wording_key(words):
            continue
        if len("".join(last)) >= DISTINCTIVE and _has_all(texts, last):
            page = replace(page, time=pages.pop().time)
        pages.append(page)
        written[wording_key(words)], last = words, texts
    return pages


def _parts_of(area: Area) -> Sequence[str | Table]:
    if len(area.table) == 1:
        return [" ".join(area.table[0])]
    return [area.table] if area.table else paragraphs_of(area)


def _has_all(texts: list[str], wanted: list[str]) -> bool:
    return all(any(same_words(text, other) for other in texts) for text in wanted)
