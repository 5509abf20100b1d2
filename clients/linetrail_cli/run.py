"""Takes one video's events from the backend to the outputs."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from linetrail.continuity.open_tracks import Checkpoint, OpenTracks
from linetrail.events import Event, FrameResult, Summary, Track
from linetrail.options import Options
from linetrail_cli.backend import VideoBackend, interrupt_between_frames
from linetrail_cli.output import Outputs
from linetrail_cli.progress import ProgressBar
from linetrail_cli.sources import Source
from linetrail_cli.unread import UnreadText

if TYPE_CHECKING:
    from linetrail.history.library import Library


def run_video(
    backend: VideoBackend,
    options: Options,
    outputs: Outputs,
    annotated: Mapping[Source, Path],
    library: Library | None,
    bar: ProgressBar,
    source: Source,
    stop: threading.Event | None,
) -> None:
    with ExitStack() as stack:
        stack.callback(bar.end, source)
        quietly = stack.enter_context(ExitStack())
        write = stack.enter_context(outputs.export(source, annotated.get(source)))
        location = source.location
        index = stack.enter_context(library.indexing(location)) if library else None
        annotator = None
        if source in annotated:
            from linetrail.export.annotation import Annotator

            location = location if os.path.isfile(location) else copy_of_pipe(location, stack)
            kept_only = options.selection.judges_whole_tracks
            annotator = Annotator(Path(location), annotated[source], kept_only)
        begins = options.begins
        ends = last_second(location, options) if bar.is_shown else None
        open_tracks = OpenTracks()
        unread = UnreadText()

        def deliver(event: Event) -> None:
            open_tracks.see(event)
            if isinstance(event, FrameResult):
                share = (event.time - begins) / (ends - begins) if ends and ends > begins else None
                bar.report(source, share, f"frame {event.frame + 1}, {len(event.lines)} lines")
            elif isinstance(event, Track):
                unread.see(event)
            with bar.hidden() if isinstance(event, Summary) else nullcontext():
                write(event)
            if index:
                index(event)
            if annotator:
                annotator.see(event)

        stack.callback(lambda: quietly.enter_context(bar.hidden()))  # closing outputs may print
        stack.enter_context(annotator or nullcontext())
        try:
            with (
                nullcontext(stop) if stop else interrupt_between_frames() as stop,
                closing(backend.track(location, options, stop)) as events,
            ):
                for event in events:
                    deliver(event)
        except KeyboardInterrupt:
            if not options.selection.judges_whole_tracks:  # or only their stream can judge them
                open_tracks.see(Checkpoint(tracks=tuple(open_tracks.as_last_seen())))
            for event in open_tracks.farewell():
                deliver(event)
            raise
    unread.report(source.name)


def copy_of_pipe(location: str, stack: ExitStack) -> str:
    """Annotating and redacting decode the video a second time."""
    from linetrail.sources.files import open_file

    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "video")
    pipe = sys.stdin.buffer if location == "-" else stack.enter_context(open_file(location))
    with copy.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return str(copy)


def last_second(location: str, options: Options) -> float | None:
    if not os.path.isfile(location):
        return options.selection.end
    from linetrail.sources.container import stated_duration

    return min(filter(None, (stated_duration(location), options.selection.end)), default=None)
