"""How a notebook shows a detection."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from linetrail.events import Detection, Line

WIDEST = 800  # pixels of the page
OUTLINE = 'fill="#e6f2ff" stroke="#1769c2" vector-effect="non-scaling-stroke"'


def as_svg(detection: Detection) -> str:
    """Each line's outline in its place, with its words along it."""
    width, height = detection.width, detection.height
    size = f'viewBox="0 0 {width} {height}" width="{min(width, WIDEST)}"'
    paper = '<rect width="100%" height="100%" fill="white" stroke="grey"/>'
    lines = "".join(map(_line, detection.lines))
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{paper}{lines}</svg>'


def _line(line: Line) -> str:
    start, end = (complex(*line.centre_line[i]) for i in (0, -1))
    heading, middle = (end - start) / (abs(end - start) or 1), (start + end) / 2
    cos, sin = heading.real, heading.imag
    turn = f"{cos} {sin} {-sin} {cos} {middle.real} {middle.imag}"
    words = escape("".join(c if c.isprintable() else " " for c in line.text or ""))
    points = " ".join(f"{x},{y}" for x, y in line.polygon)
    return (
        f'<polygon points="{points}" {OUTLINE}/>'
        f'<text transform="matrix({turn})" font-size="{0.8 * line.thickness}" '
        f'textLength="{0.95 * abs(end - start)}" lengthAdjust="spacingAndGlyphs" '
        f'font-family="sans-serif" text-anchor="middle" dominant-baseline="central">{words}</text>'
    )
