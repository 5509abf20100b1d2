"""An area's rows as paragraphs: rows that were only wrapped are joined again."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from linetrail.text.layout import Area
from linetrail.text.poses import Pose
from linetrail.text.scripts import is_unspaced, unwrapped

OTHER_FONT = 1.3  # the ratio of two rows' sizes, by both height and width of letter
SPACED = 1.35  # times the area's usual pitch
PROSE = 3  # words in a row
LIST_MARKER = re.compile(r"([-–—*]|\(?\d{1,2}[.)]|\(?[a-z]\))\s|[•·▪●■►→⇒※]")


class _Row(NamedTuple):
    text: str
    pose: Pose

    @property
    def letter_width(self) -> float:
        return self.pose.length / len(self.text)


def paragraphs_of(area: Area) -> list[str]:
    lead = max((Pose.of(cell.polygon) for cell in area.cells), key=lambda pose: pose.length)
    outlines = (lead.around([p for cell in line for p in cell.polygon]) for line in area.lines)
    rows = list(map(_Row, area.rows, map(Pose.of, outlines)))
    width = max(row.pose.length for row in rows)
    pitches = [above.pose.offset(below.pose.x, below.pose.y)[1] for above, below in pairwise(rows)]
    usual = sorted(pitches)[(len(pitches) - 1) // 2] if pitches else 0.0
    paragraphs = [[rows[0].text]]
    for (above, below), pitch in zip(pairwise(rows), pitches, strict=True):
        if not _wraps(above, below, width, is_spaced=pitch > SPACED * usual):
            paragraphs.append([])
        paragraphs[-1].append(below.text)
    return [unwrapped(texts) for texts in paragraphs]


def _wraps(above: _Row, below: _Row, width: float, is_spaced: bool) -> bool:
    if LIST_MARKER.match(below.text):
        return False
    if below.text[0].islower():
        return above.pose.length > width / 2
    ratios = above.pose.thickness / below.pose.thickness, above.letter_width / below.letter_width
    if is_spaced or min(ratios) > OTHER_FONT or max(ratios) < 1 / OTHER_FONT:
        return False
    # A row that had room for the next word was ended on purpose.
    word = 2 if is_unspaced(below.text[0]) else len(below.text.split()[0]) + 2
    is_full = above.pose.length + word * below.letter_width > width
    # The rows of a list of names are all short, and so all look full.
    words = max(len(above.text.split()), len(below.text.split()))
    return is_full and (is_unspaced(above.text[-1]) or words >= PROSE)
