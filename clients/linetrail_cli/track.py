"""`linetrail track`"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from linetrail.errors import OptionError
from linetrail.events import Kind
from linetrail.export.formats import MUXERS, Format
from linetrail.export.output import is_finished
from linetrail.options import Field, Guides, Method, Options, Selection
from linetrail_cli import arguments as shared
from linetrail_cli.arguments import ENGINE, OUTPUT, SELECTING, flag, option, seconds
from linetrail_cli.backend import open_backend
from linetrail_cli.batch import job_count, run_batch
from linetrail_cli.library import open_library, split_off_library
from linetrail_cli.output import Outputs, complain, paths_in, protect
from linetrail_cli.progress import ProgressBar
from linetrail_cli.resume import is_made_from
from linetrail_cli.run import run_video
from linetrail_cli.sources import VIDEOS, Source, expand


def track(
    videos: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="Files, folders, - for standard input, a camera's URL or a capture device.",
        ),
    ],
    output: shared.OutputOption = None,
    format: shared.FormatOption = None,
    read: shared.ReadOption = True,
    language: shared.LanguageOption = None,
    pattern: shared.PatternOption = None,
    field: Annotated[
        list[str] | None,
        option(
            OUTPUT,
            "Report the value in this place, such as a clock's, as it changes. Repeatable.",
            "NAME=L,T,R,B[:REGEX]",
        ),
    ] = None,
    annotate: Annotated[
        Path | None, option(OUTPUT, "Save the video with its tracks drawn on it.", "OUT.mp4")
    ] = None,
    resume: Annotated[
        bool, flag(OUTPUT, "Skip the inputs whose outputs are finished.", "--resume")
    ] = False,
    region: shared.RegionOption = None,
    mask: shared.MaskOption = None,
    start: Annotated[str, option(SELECTING, "Begin here: seconds or H:MM:SS.", "TIME")] = "0",
    end: Annotated[str | None, option(SELECTING, "Stop here.", "TIME")] = None,
    fps: Annotated[
        float | None, option(SELECTING, "Analyse at most this many frames a second.", "N")
    ] = None,
    min_confidence: shared.MinConfidenceOption = 0.0,
    min_height: shared.MinHeightOption = 0.0,
    min_duration: Annotated[float, option(SELECTING, "Drop briefer tracks.", "SECONDS")] = 0.0,
    kind: Annotated[
        list[Kind] | None,
        option(SELECTING, "Keep only fixed, scrolling, scene or unknown. Repeatable.", "NAME"),
    ] = None,
    keep: shared.KeepOption = None,
    drop: shared.DropOption = None,
    tap: shared.TapOption = None,
    swipe: shared.SwipeOption = None,
    at: Annotated[str | None, option(SELECTING, "When --tap or --swipe happens.", "TIME")] = None,
    server: shared.ServerOption = None,
    jobs: Annotated[
        int | None, option(ENGINE, "Work on this many files at once. Default: one a core.", "N")
    ] = None,
    live: Annotated[
        bool, flag(ENGINE, "Keep up by dropping frames, as with a camera.", "--live")
    ] = False,
    method: shared.MethodOption = Method.AUTO,
    every_frame: Annotated[
        bool, flag(ENGINE, "Detect on all of every frame: much slower.", "--every-frame")
    ] = False,
    guides: Annotated[
        Guides,
        option(
            ENGINE, "Earlier results that shrink the graph: all (default), channel, none.", "NAME"
        ),
    ] = Guides.ALL,
    threads: shared.ThreadsOption = None,
    models: shared.ModelsOption = None,
    reader_model: shared.ReaderModelOption = None,
) -> None:
    """Follow and read the text in video. For subtitles: linetrail track film.mp4 -o film.srt"""
    if at and not (tap or swipe):
        raise OptionError("--at needs --tap or --swipe")
    selection = Selection(
        regions=shared.regions(region),
        masks=shared.regions(mask),
        start=seconds(start),
        end=seconds(end) if end else None,
        min_confidence=min_confidence,
        min_height=min_height,
        min_duration=min_duration,
        kinds=tuple(kind or ()),
        keep=tuple(keep or ()),
        drop=tuple(drop or ()),
    )
    sources = expand(videos, VIDEOS, skip=[annotate] if annotate else [])
    has_camera = any(source.is_camera for source in sources)
    if has_camera and len(sources) > 1:
        raise OptionError("a camera never ends, so it must be the only source")
    store, output = split_off_library(output)
    if store and not read:
        raise OptionError("a library holds words: leave out --no-read")
    fields = tuple(map(Field.parse, field or ()))
    outputs = Outputs(
        sources,
        output,
        format,
        live or has_camera,
        all_cues=bool(region),
        resume=resume,
        has_library=bool(store),
        fields=fields,
    )
    options = Options(
        method=method,
        guides=guides,
        every_frame=every_frame,
        live=live or has_camera,
        read=read,
        selection=selection,
        patterns=shared.named(pattern, "--pattern", "REGEX"),
        gesture=shared.gesture(tap, swipe, seconds(at or start)),
        fps=fps,
        fields=fields,
        language=language,
    )
    options = outputs.needs(options)
    shared.check_reading(read, options, reader_model)
    if set(outputs.formats) == {Format.SERIES} and not (annotate or store):
        options = replace(options, only_fields=True)  # nothing would show the tracks
    annotated = _annotated_paths(sources, annotate, options, resume) if annotate else {}
    protect(sources, [*outputs.paths, *annotated.values()])
    if resume:
        annotated = {
            s: p for s, p in annotated.items() if not (is_finished(p) and is_made_from(s, p))
        }
    with open_library(store, sources, options, models, reader_model) as library:
        options = library.options if library else options
        to_index = {s for s in sources if library and not library.has(s.location)}
        if library and (count := len(sources) - len(to_index)):
            complain(f"{count} of {len(sources)} files are in the library already")
        sources = [
            s for s in sources if s in annotated or s in to_index or not outputs.are_finished(s)
        ]
        jobs = job_count(jobs, sources, threads, options.live)
        printed = outputs.on_terminal
        is_held = printed is Format.TABLE or bool(printed and printed.is_made_of_sightings)
        wants_bar = not printed or (is_held and not options.live)

        with (
            open_backend(server, models, threads, reader_model) as backend,
            backend.for_videos(jobs) as tracker,
            outputs,
            ProgressBar(sources, "videos", wants_bar) as bar,
        ):
            run = partial(run_video, tracker, options, outputs, annotated, library, bar)
            went_well = run_batch(sources, run, jobs)
    raise typer.Exit(int(not went_well))


def _annotated_paths(
    sources: list[Source], path: Path, options: Options, resume: bool
) -> dict[Source, Path]:
    if options.live and not all(Path(source.location).is_file() for source in sources):
        raise OptionError("--annotate needs a recording, not a live source")
    if len(sources) == 1 and path.suffix.lower() in MUXERS:
        paths = {sources[0]: path}
    elif path.is_dir() or not path.suffix:
        paths = paths_in(path, sources, ".mp4", resume)
    elif len(sources) > 1:
        raise OptionError("with several videos, --annotate takes a folder")
    else:
        raise OptionError(f"--annotate takes a name that ends in {', '.join(MUXERS)}")
    return paths
