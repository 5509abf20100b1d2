"""Reading in a still picture: as evidence that a line is text, and for its words and crop."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

from linetrail.detection import Detector
from linetrail.events import Line
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.models import Models
from linetrail.options import Guides, Method
from linetrail.reading.cells import AS_GIVEN, Setting, read_cells
from linetrail.reading.doubts import DoubtsOnly
from linetrail.reading.inscription import Inscription
from linetrail.reading.reader import Reader, reader_of
from linetrail.reading.recogniser import Recogniser
from linetrail.video.frame import Frame

# An outline often stops short of a full stop. This is room for one, and not for another line.
WITH_FULL_STOP = Setting(room=(0, 0.7), is_one_line=True)
LONG = 24  # characters


def still_detector(
    models: Models, method: Method = Method.AUTO, guides: Guides = Guides.ALL
) -> Detector:
    """`auto` reads its doubtful lines. The published methods stand alone."""
    reader = partial(reader_evidence, reader_of(models.quick)) if method == Method.AUTO else None
    return Detector(models, method, guides, reader=reader)


def reader_evidence(quick: Reader, image: Array, ribbon: Ribbon) -> list[float]:
    """Measurements of what the reader makes of a line. A pattern gives it little or nothing."""
    [cell] = read_cells(quick, Frame.from_bgr(image, 0, 0.0, 0.0), ribbon, AS_GIVEN)
    reading = cell.reading
    letters = [c for c in reading.characters if c.symbol.isalnum()]
    return [
        reading.confidence,
        reading.weakest,
        math.log1p(sum(c.probability for c in letters)),
        math.log1p(len({c.symbol for c in letters})),  # a fence is one letter, many times
        math.log1p(len(reading.hidden)),
    ]


def read_line(
    line: Line,
    ribbon: Ribbon,
    frame: Frame,
    quick: Reader,
    recogniser: Recogniser | None,
    crops: bool,
) -> Line:
    [cell] = read_cells(quick, frame, ribbon, WITH_FULL_STOP)
    inscription = Inscription(keeps_pixels=True)
    inscription.add(cell, frame)
    if recogniser:
        if recogniser.second and len(cell.reading) >= LONG and not recogniser.decides_alone:
            recogniser = replace(recogniser, second=DoubtsOnly(recogniser.second, cell))
        inscription.consult(recogniser, most=1)
        reading = inscription.reading(recogniser)
        is_believed = reading.is_legible and inscription.is_backed(reading)
        line = inscription.written(line, recogniser, is_believed)
    return replace(line, crop=inscription.crop()) if crops else line
