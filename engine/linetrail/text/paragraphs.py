"""A block's rows as paragraphs: rows that were only wrapped are joined again."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from linetrail.text.blocks import Phrase, lines_of, text_of
from linetrail.text.captions import Caption
from linetrail.text.wording import is_unspaced, unwrapped

OTHER_FONT = 1.3  # the ratio of two rows' sizes, by both height and width of letter
SPACED = 1.35  # times the block's usual pitch
PROSE = 3  # words in a row
LIST_MARKER = re.compile(r"([-–—*]|\(?\d{1,2}[.)]|\(?[a-z]\))\s|[•·▪●■►→⇒※]")

Line = Sequence[Phrase]


def paragraphs_of(caption: Caption) -> list[str]:
    lines = lines_of(caption.phrases)
    width = max(map(_length, lines))
    pitches = [below[0].place[1] - above[0].place[1] for above, below in pairwise(lines)]
    usual = sorted(pitches)[(len(pitches) - 1) // 2] if pitches else 0.0
    paragraphs = [[text_of(lines[0])]]
    for (above, below), pitch in zip(pairwise(lines), pitches, strict=True):
        if not _wraps(above, below, width, is_spaced=pitch > SPACED * usual):
            paragraphs.append([])
        paragraphs[-1].append(text_of(below))
    return [unwrapped(rows) for rows in paragraphs]


def _wraps(above: Line, below: Line, width: float, is_spaced: bool) -> bool:
    before, text = text_of(above), text_of(below)
    if LIST_MARKER.match(text):
        return False
    # A row that had room for the next word was ended on purpose.
    word = 2 if is_unspaced(text[0]) else len(text.split()[0]) + 2
    is_full = _length(above) + word * _letter_width(below) > width
    if text[0].islower():
        return _length(above) > width / 2
    heights = above[0].pose.thickness / below[0].pose.thickness
    widths = _letter_width(above) / _letter_width(below)
    if is_spaced or min(heights, widths) > OTHER_FONT or max(heights, widths) < 1 / OTHER_FONT:
        return False
    # The rows of a list of names are all short, and so all look full.
    is_prose = is_unspaced(before[-1]) or len(before.split()) >= PROSE
    return is_full and (is_prose or len(text.split()) >= PROSE)


def _length(line: Line) -> float:
    ends = [phrase.place[0] + side * phrase.pose.length / 2 for phrase in line for side in (-1, 1)]
    return max(ends) - min(ends)


def _letter_width(line: Line) -> float:
    return _length(line) / len(text_of(line))
