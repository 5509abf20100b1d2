"""A video's blocks as the pages of a transcript: each slide, card or scrolled page once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from rapidfuzz import fuzz, process

from linetrail.text.captions import Box, Caption, box_around, ending_together
from linetrail.text.grouping import IN_STEP
from linetrail.text.layout import in_reading_order
from linetrail.text.paragraphs import paragraphs_of
from linetrail.text.scroll import Scroll
from linetrail.text.wording import letters

SCROLL_PAUSE = 3.0  # seconds without text, as a picture passes, within one scrolled page
SAME = 92  # percent of the letters of a paragraph that has been read twice
DISTINCTIVE = 16  # letters: a shorter text may well be written twice
RUNNING = 3  # values in a row make a clock or a counter


@dataclass(frozen=True)
class TranscriptPage:
    time: float
    paragraphs: tuple[str, ...]
    is_cue: bool = False


def pages_of(
    captions: Sequence[Caption], subtitles: Sequence[Caption], scroll: Scroll
) -> list[TranscriptPage]:
    """In order of time. `captions` are all of the video's text but its `subtitles`."""
    captions, pages = _without_running_values(captions)
    scrolled = {caption for caption in captions if _scrolls(caption)}
    for group in _slides([caption for caption in captions if caption not in scrolled]):
        pages.append(_page(in_reading_order(group, lambda caption: caption.box)))

    def box_on_page(caption: Caption) -> Box:
        boxes = ((phrase.pose.box, scroll.at(phrase.seen_at)) for phrase in caption.phrases)
        return box_around([(b[0], b[1] + by, b[2], b[3] + by) for b, by in boxes])

    for group in _runs([caption for caption in captions if caption in scrolled]):
        page = _page(in_reading_order(group, box_on_page))
        pages.append(replace(page, paragraphs=_without_repeats(page.paragraphs)))
    spoken = [replace(_page([caption]), is_cue=True) for caption in subtitles]
    return sorted([*_once(sorted(pages, key=lambda p: p.time)), *spoken], key=lambda p: p.time)


def _page(captions: list[Caption]) -> TranscriptPage:
    paragraphs = (paragraph for caption in captions for paragraph in paragraphs_of(caption))
    return TranscriptPage(min(caption.start for caption in captions), tuple(paragraphs))


def _scrolls(caption: Caption) -> bool:
    return caption.moves_vertically and caption.is_straight


def _runs(captions: list[Caption]) -> list[list[Caption]]:
    runs: list[list[Caption]] = []
    end = -SCROLL_PAUSE - 1
    for caption in sorted(captions, key=lambda caption: caption.start):
        if caption.start > end + SCROLL_PAUSE:
            runs.append([])
        runs[-1].append(caption)
        end = max(end, caption.end)
    return runs


def _slides(captions: list[Caption]) -> list[list[Caption]]:
    """What goes together is one slide, in its final state. A title that stays goes on the first."""
    groups = ending_together(captions)
    for i, group in enumerate(groups):
        first = min(caption.start for caption in group)
        earlier = [g for g in groups[:i] if g and g[0].end > first + IN_STEP]
        for replaced in earlier:
            if any(_replaces(new, old) for new in group for old in replaced):
                staying = [c for c in group if c.start < replaced[0].end - IN_STEP]
                group[:] = [caption for caption in group if caption not in staying]
                replaced += staying
    return [group for group in groups if group]


def _replaces(new: Caption, old: Caption) -> bool:
    a, b = new.box, old.box
    overlap = min(a[2], b[2]) > max(a[0], b[0]) and min(a[3], b[3]) > max(a[1], b[1])
    return overlap and new.start > old.end - IN_STEP


def _without_running_values(
    captions: Sequence[Caption],
) -> tuple[list[Caption], list[TranscriptPage]]:
    """A clock or a counter is written once, with its first and its last value."""
    runs: list[list[Caption]] = []
    going: list[list[Caption]] = []
    for caption in sorted((c for c in captions if not c.wording), key=lambda c: c.start):
        going = [run for run in going if run[-1].end > caption.start - IN_STEP]
        run = next((run for run in going if _replaces(caption, run[-1])), [])
        if not run:
            runs.append(run)
            going.append(run)
        run.append(caption)
    runs = [run for run in runs if len(run) >= RUNNING]
    values = {caption for run in runs for caption in run}
    pages = [TranscriptPage(run[0].start, (f"{run[0].text} … {run[-1].text}",)) for run in runs]
    return [caption for caption in captions if caption not in values], pages


def _without_repeats(paragraphs: Sequence[str]) -> tuple[str, ...]:
    """Scrolling back shows a paragraph, or a part of it, again. Its fullest reading is kept."""
    kept: list[str] = []
    keys: list[str] = []
    for paragraph in paragraphs:
        key = letters(paragraph)
        found = len(key) >= DISTINCTIVE and process.extractOne(
            key, keys, scorer=fuzz.partial_ratio, score_cutoff=SAME
        )
        if not found or not _is_repeat(*sorted((key, found[0]), key=len)):
            kept.append(paragraph)
            keys.append(key if len(key) >= DISTINCTIVE else "")
        elif len(key) > len(found[0]):
            kept[found[2]], keys[found[2]] = paragraph, key
    return tuple(kept)


def _is_repeat(part: str, whole: str) -> bool:
    """Texts that differ only in a number are different: "Step 1 of the plan", "Step 2 of…"."""
    numbers = ("".join(run) for is_digit, run in groupby(part, str.isdigit) if is_digit)
    is_within = len(part) <= len(whole) and fuzz.partial_ratio(part, whole) >= SAME
    return is_within and all(number in whole for number in numbers)


def _once(pages: list[TranscriptPage]) -> list[TranscriptPage]:
    """A page that comes back is left out, and one that is shown again with more gives way."""
    kept: list[TranscriptPage] = []
    keys: list[str] = []
    for page in pages:
        key = letters("".join(page.paragraphs))
        if not key:
            continue
        alike = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=SAME, limit=None)
        if any(_is_repeat(*sorted((key, other), key=len)) for other, _, _ in alike):
            continue
        if kept and len(keys[-1]) >= DISTINCTIVE and _is_repeat(keys[-1], key):
            kept[-1], keys[-1] = replace(page, time=kept[-1].time), key
        else:
            kept.append(page)
            keys.append(key)
    return kept
