"""`linetrail.redact`"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from linetrail.errors import OptionError
from linetrail.events import Detection, Event
from linetrail.export.files import is_stream, partial_of
from linetrail.export.formats import MUXERS
from linetrail.export.pictures import picture_format
from linetrail.options import Options
from linetrail.pipeline import library
from linetrail.pipeline.engine import Engine
from linetrail.pipeline.thread_pools import one_thread
from linetrail.redaction.lives import Lives
from linetrail.redaction.request import Redacted, Redaction, Style
from linetrail.redaction.writing import Files, write_picture, write_video

AnyPath = str | os.PathLike[str]


def redact(
    source: AnyPath,
    output: AnyPath,
    match: str | Iterable[str] = (),
    *,
    subtitles: bool = False,
    track_ids: Iterable[int] | None = None,
    style: Style | str = Style.FILL,
    matte: AnyPath | None = None,
    options: Options | None = None,
    events: Iterable[Event] | Detection | None = None,
    engine: Engine | None = None,
    progress: Callable[[float], None] = lambda time: None,
) -> Redacted:
    """Write a copy of a video or a picture with text hidden. `output`'s extension says which.

    `match`, `subtitles` and `track_ids` each add text to hide. With none, all text is hidden.
    `events` spares the tracking: all of a finished run's, or a picture's `Detection`.
    `progress` is told the time of each frame that is written, and may raise to give up.
    """
    patterns = (match,) if isinstance(match, str) else tuple(match)
    ids = None if track_ids is None else frozenset(track_ids)
    redaction = Redaction(patterns, subtitles, ids, style)  # type: ignore[arg-type]
    files = Files(Path(source), Path(output), Path(matte) if matte else None)
    is_video = check_paths(files.source, files.output, files.matte)
    options = replace(options or Options(), read=True)
    if options.live:
        raise OptionError("redaction needs every frame, so it cannot be live")
    if subtitles and is_video and options.selection.regions:  # all text there is a cue, as in SRT
        redaction = Redaction(style=redaction.style)
    if events is not None and isinstance(events, Detection) == is_video:
        raise OptionError("a video takes events, and a picture takes its Detection")
    with one_thread:
        if is_video and not isinstance(events, Detection):
            found = library.track(source, options, engine) if events is None else events
            lives = Lives.of_video(found)
            return write_video(files, lives, redaction, options.selection, progress)
        if subtitles:
            raise OptionError("a still picture has no subtitles: choose their place with a region")
        if not isinstance(events, Detection):
            events = library.detect(source, options, engine)
        return write_picture(files, Lives.of_picture(events), redaction)


def check_paths(source: Path, output: Path, matte: Path | None) -> bool:
    """Whether a video is to be written."""
    if is_stream(source):
        raise OptionError("redaction reads its input twice, so that must be a file")
    is_video = output.suffix.lower() in MUXERS
    if not (is_video or picture_format(output)):
        endings = ", ".join(MUXERS)
        raise OptionError(f"the output's name must end in {endings}, or as a picture's does")
    if matte and not (matte.suffix.lower() in MUXERS if is_video else picture_format(matte)):
        raise OptionError(f"the matte must be a {'video' if is_video else 'picture'} too")
    if matte and matte.resolve() == output.resolve():
        raise OptionError(f"{output} is named for two outputs")
    for path in filter(None, (output, matte)):
        for written in path, partial_of(path):
            if written.exists() and source.exists() and written.samefile(source):
                raise OptionError(f"{written} is an input, so it cannot be an output too")
    return is_video
