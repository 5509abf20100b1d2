"""`linetrail detect`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import linetrail
from linetrail.errors import OptionError
from linetrail.events import Detection
from linetrail.export import Format
from linetrail.options import Method, Options, Selection
from linetrail_cli import arguments as shared
from linetrail_cli.arguments import OUTPUT, option
from linetrail_cli.backend import Local, open_backend, picture_at
from linetrail_cli.batch import run_batch
from linetrail_cli.output import Outputs, protect
from linetrail_cli.progress import ProgressBar
from linetrail_cli.sources import PICTURES, Source, expand
from linetrail_cli.unread import UnreadText

if TYPE_CHECKING:
    from linetrail.geometry import Array


def detect(
    pictures: Annotated[
        list[str],
        typer.Argument(metavar="PICTURE", help="Files, folders, or - for standard input."),
    ],
    output: shared.OutputOption = None,
    format: Annotated[
        list[Format] | None,
        option(
            OUTPUT,
            "table, jsonl, csv or crops. Default: by the extension of -o, or table.",
            "NAME",
            "--format",
        ),
    ] = None,
    read: shared.ReadOption = True,
    language: shared.LanguageOption = None,
    pattern: shared.PatternOption = None,
    annotate: Annotated[
        Path | None, option(OUTPUT, "Save the picture with its lines drawn on it.", "OUT.png")
    ] = None,
    explain: Annotated[
        Path | None, option(OUTPUT, "Save a picture of what each stage found.", "OUT.png")
    ] = None,
    region: shared.RegionOption = None,
    mask: shared.MaskOption = None,
    min_confidence: shared.MinConfidenceOption = 0.0,
    min_height: shared.MinHeightOption = 0.0,
    keep: shared.KeepOption = None,
    drop: shared.DropOption = None,
    tap: shared.TapOption = None,
    swipe: shared.SwipeOption = None,
    server: shared.ServerOption = None,
    method: shared.MethodOption = Method.AUTO,
    threads: shared.ThreadsOption = None,
    models: shared.ModelsOption = None,
    reader_model: shared.ReaderModelOption = None,
) -> None:
    """Find and read the lines of text in still pictures."""
    selection = Selection(
        regions=shared.regions(region),
        masks=shared.regions(mask),
        min_confidence=min_confidence,
        min_height=min_height,
        keep=tuple(keep or ()),
        drop=tuple(drop or ()),
    )
    sources = expand(pictures, PICTURES, skip=[Path(path) for path in output or ()])
    outputs = Outputs(sources, output, format)
    for wanted in outputs.formats:
        if not wanted.holds_pictures:
            raise OptionError(f"{wanted} is a format for video: use `linetrail track`")
    if (annotate or explain) and len(sources) > 1:
        raise OptionError("--annotate and --explain take one picture")
    if explain and server:
        raise OptionError("--explain needs the engine in this process: leave out --server")
    protect(sources, [*outputs.paths, annotate, explain])
    options = Options(
        method=method,
        read=read,
        selection=selection,
        patterns=shared.named(pattern, "--pattern", "REGEX"),
        gesture=shared.gesture(tap, swipe),
        language=language,
    )
    options = outputs.needs(options)
    shared.check_reading(read, options, reader_model)

    def run(source: Source, _: object) -> None:
        try:
            with outputs.export(source) as write:
                picture = picture_at(source.location)
                detection = backend.detect(picture, options)
                write(detection)
        finally:
            bar.end(source)
        unread = UnreadText()
        for line in detection.lines:
            unread.see(line)
        unread.report(source.name)
        if annotate:
            _save(_annotated(picture, detection), annotate)
        if explain and isinstance(backend, Local):
            _save(_explained(picture, backend, options), explain)

    with (
        open_backend(server, models, threads, reader_model) as backend,
        outputs,
        ProgressBar(sources, "pictures", len(sources) > 1 and not outputs.on_terminal) as bar,
    ):
        went_well = run_batch(sources, run, 1)
    raise typer.Exit(int(not went_well))


def _annotated(picture: str | bytes, detection: Detection) -> Array:
    import numpy as np

    return np.asarray(linetrail.draw(picture, detection))[..., ::-1]


def _explained(picture: str | bytes, backend: Local, options: Options) -> Array:
    from linetrail.detection import explain
    from linetrail.video import load_picture

    return explain(backend.engine.detector(options), load_picture(picture))


def _save(image: Array, path: Path) -> None:
    from linetrail.export.pictures import save_picture

    save_picture(image, path)
