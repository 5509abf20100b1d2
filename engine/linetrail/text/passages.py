"""Joins the blocks of one passage: a text that is out of sight for a moment, or a single code."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from linetrail.events import Kind
from linetrail.text.blocks import Block
from linetrail.text.motion import moved_on
from linetrail.text.rows import Row
from linetrail.wording import same_words, wording_key

BLINK = 0.13  # seconds: after a longer break, the same cue has been shown again
PATIENCE = 2.0  # seconds for which a passing or parked thing's text may be out of sight
PARKED = 8.0  # seconds
GLIMPSE = 0.45  # seconds: two frames of a camera that is analysed five times a second
SHORTEST_CODE = 4  # characters

Values = Callable[..., Mapping[str, str]]  # what the named patterns match in some texts


def patience(row: Row) -> float:
    """For how many seconds after its end the same words are still the same sighting."""
    return PATIENCE if row.has_moved or row.duration > PARKED else BLINK


def passages_of(blocks: Iterable[Block], values: Values | None) -> list[Block]:
    """The blocks must have words."""
    passages: list[list[Block]] = []
    latest: dict[str, list[Block]] = {}  # by the key of its words or its code
    for block in sorted(blocks, key=lambda block: block.start):
        code = _code(block, values) if values else ""
        key = wording_key(code or "".join(block.texts))
        passage = latest.get(key, [])
        if values and code and passage:
            is_near = block.start - max(part.end for part in passage) <= PATIENCE
            goes_on = is_near and same_words(code, _code(passage[-1], values))
        else:
            goes_on = bool(passage) and _continues(block, passage[-1])
        if not goes_on:
            passage = latest[key] = []
            passages.append(passage)
        passage.append(block)
    return [_joined(passage) if len(passage) > 1 else passage[0] for passage in passages]


def _code(block: Block, values: Values) -> str:
    """The longest value that could identify a passing thing. A keyword or an overlay does not."""
    found = values(*block.spellings()).values() if block.kind is not Kind.FIXED else []
    codes = (v for v in found if len(v) >= SHORTEST_CODE and any(map(str.isdigit, v)))
    return max(codes, key=len, default="")


def _continues(later: Block, block: Block) -> bool:
    """Whether it shows the words of a block that has ended, where that should be by now."""
    row, away = block.lead, later.start - block.end
    if not -BLINK <= away <= patience(row):
        return False
    (vx, vy), seconds = row.velocity, max(away, 0) + BLINK
    x, y = row.last.x + vx * seconds, row.last.y + vy * seconds
    miss = min(math.hypot(other.first.x - x, other.first.y - y) for other in later.read)
    slack = row.last.thickness + math.hypot(vx, vy) * seconds  # it may stop, or go twice as fast
    if row.duration <= GLIMPSE:  # too brief to have shown how it moves
        slack += 3 * row.last.length
    return miss <= slack and same_words("".join(block.texts), "".join(later.texts))


def _joined(blocks: list[Block]) -> Block:
    """The fullest block speaks. Lines that only the others have follow its own."""
    fullest = max(blocks, key=lambda block: (len("".join(block.texts)), block.lead.worth))
    lines, places, said = list(fullest.lines), dict(fullest.places), "".join(fullest.texts)
    for block in blocks:
        for line, text in zip(block.lines, block.texts, strict=True):
            if wording_key(text) not in wording_key(said):
                below = places[lines[-1][0]][1] + 1.5 * line[0].pose.thickness
                places |= {row: (block.places[row][0], below) for row in line}
                lines, said = [*lines, line], said + text
    first, last = blocks[0].lead, blocks[-1].lead
    motion = moved_on(first.motion, first.first, first.last, last.last, last.end - first.end)
    rows = tuple(row for block in blocks for row in block.rows)
    return replace(fullest, rows=rows, lines=tuple(lines), places=places, motion=motion)
