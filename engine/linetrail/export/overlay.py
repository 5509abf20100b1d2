"""`linetrail.draw`"""

from __future__ import annotations

from collections.abc import Iterable

from PIL import Image

from linetrail.errors import InputError
from linetrail.events import Detection, Event, FrameResult, TextReading, Track
from linetrail.export.drawing import Labelled, draw_lines
from linetrail.geometry.pixels import resized
from linetrail.video.picture import Picture, load_picture


def draw(
    picture: Picture, result: Detection | FrameResult, events: Iterable[Event] = ()
) -> Image.Image:
    """A copy of a picture or a frame, with each line's outline, number and words.

    A frame's lines get their words from `events`: the latest that each track has there.
    """
    image = load_picture(picture)
    if (image.shape[1] > image.shape[0]) != (result.width > result.height):
        size = f"{result.width}x{result.height}"
        raise InputError(f"the lines are those of a picture of {size}; turn this one upright")
    image = resized(image, (result.width, result.height))  # as a player shows wide pixels
    lines: list[Labelled]
    if isinstance(result, Detection):
        lines = [(number, line, line.text) for number, line in enumerate(result.lines, 1)]
    else:
        texts = {e.track_id: e.text for e in events if isinstance(e, TextReading | Track)}
        lines = [(line.track_id, line, texts.get(line.track_id)) for line in result.lines]
    draw_lines(image, lines)
    return Image.fromarray(image[..., ::-1])
