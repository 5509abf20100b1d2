"""`linetrail redact`"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from linetrail.errors import InputError, OptionError
from linetrail.events import Detection, Event, FrameResult
from linetrail.export.formats import MUXERS
from linetrail.options import Options, Selection
from linetrail.redaction.request import NAMED_PATTERNS, Redacted, Redaction, Style
from linetrail_cli import arguments as shared
from linetrail_cli.arguments import OUTPUT, SELECTING, flag, option, seconds
from linetrail_cli.backend import open_backend
from linetrail_cli.output import complain
from linetrail_cli.progress import ProgressBar
from linetrail_cli.run import copy_of_pipe, last_second
from linetrail_cli.sources import single

MATCH_HELP = f"Hide this text: a pattern, or {', '.join(NAMED_PATTERNS)}. Repeatable."


def redact(
    video: Annotated[
        str, typer.Argument(metavar="VIDEO", help="A video, a picture, or - for standard input.")
    ],
    output: Annotated[
        Path, option(OUTPUT, "The copy: .mp4, .mov, .mkv, or a picture.", "OUT", "--output", "-o")
    ],
    match: Annotated[list[str] | None, option(SELECTING, MATCH_HELP, "REGEX")] = None,
    subtitles: Annotated[bool, flag(SELECTING, "Hide the subtitles.", "--subtitles")] = False,
    style: Annotated[
        Style, option(OUTPUT, "fill (default) with black, or erase the strokes.", "NAME")
    ] = Style.FILL,
    matte: Annotated[
        Path | None, option(OUTPUT, "Also save the mask: white where text is hidden.", "OUT")
    ] = None,
    language: shared.LanguageOption = None,
    region: shared.RegionOption = None,
    mask: shared.MaskOption = None,
    start: Annotated[str, option(SELECTING, "Hide nothing before this time.", "TIME")] = "0",
    end: Annotated[str | None, option(SELECTING, "Hide nothing from this time on.", "TIME")] = None,
    server: shared.ServerOption = None,
    threads: shared.ThreadsOption = None,
    models: shared.ModelsOption = None,
    reader_model: shared.ReaderModelOption = None,
) -> None:
    """Hide text in a video or a picture: all of it, or what --match and --subtitles choose."""
    redaction = Redaction(tuple(match or ()), subtitles, style=style)
    times = seconds(start), seconds(end) if end else None
    selection = Selection(shared.regions(region), shared.regions(mask), *times)
    options = Options(read=True, selection=selection, language=language)
    source = single(video)
    if source.is_camera or Path(video).is_dir():
        raise OptionError("redact takes one recording or picture, and no camera or folder")
    from linetrail.redaction.library import check_paths
    from linetrail.redaction.library import redact as write

    is_video = output.suffix.lower() in MUXERS
    with ExitStack() as stack:
        backend = stack.enter_context(open_backend(server, models, threads, reader_model))
        try:
            location = copy_of_pipe(video, stack) if source.is_stream else video
            check_paths(Path(location), output, matte)
            bar = stack.enter_context(ProgressBar([source], "videos", is_video))
            length = last_second(location, Options()) if bar.is_shown else None

            def report(time: float, passes: int = 1) -> None:
                share = (passes + time / length) / 2 if length else None
                bar.report(source, share, "writing" if passes else "tracking")

            def tracked() -> Iterator[Event]:
                tracker = stack.enter_context(backend.for_videos(1))
                with closing(tracker.track(location, options, threading.Event())) as events:
                    for event in events:
                        if isinstance(event, FrameResult):
                            report(event.time, passes=0)
                        yield event

            found: Iterator[Event] | Detection
            found = tracked() if is_video else backend.detect(location, options)
            done = write(
                location,
                output,
                redaction.match,
                subtitles=subtitles,
                style=style,
                matte=matte,
                options=options,
                events=found,
                progress=report,
            )
        except InputError as error:
            raise InputError(f"{source.name}: {error}") from None
    complain(f"{source.name}: {_describe(done, selection, is_video)}")


def _describe(done: Redacted, selection: Selection, is_video: bool) -> str:
    if not done.lines:
        return "nothing was found to hide"
    news = f"hid {done.lines} line{'s' * (done.lines > 1)}"
    if is_video:
        news += f" on {done.frames} frame{'s' * (done.frames != 1)}"
    if done.unread:
        news += f"; {done.unread} of the lines could not be read"
    if selection.start or selection.end:
        news += "; the text outside --start and --end still shows"
    return news
