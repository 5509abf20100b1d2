"""Adds text and crops to the lines of a still picture."""

from __future__ import annotations

from dataclasses import replace

from linetrail.events import Line
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.cells import AS_GIVEN, read_cells
from linetrail.reading.inscription import Inscription
from linetrail.reading.reader import Reader
from linetrail.reading.recogniser import Recogniser
from linetrail.video.frame import Frame


def read_line(
    line: Line,
    ribbon: Ribbon,
    frame: Frame,
    quick: Reader,
    recogniser: Recogniser | None,
    crops: bool,
) -> Line:
    [cell] = read_cells(quick, frame, ribbon, AS_GIVEN)
    inscription = Inscription(keeps_pixels=True)
    inscription.add(cell, frame)
    if recogniser:
        inscription.consult(recogniser, most=1)
        line = inscription.written(line, recogniser, inscription.reading(recogniser).is_legible)
    return replace(line, crop=inscription.crop()) if crops else line
