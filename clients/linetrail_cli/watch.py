"""`linetrail watch`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from linetrail.errors import OptionError
from linetrail.export import Format
from linetrail.options import Options
from linetrail_api.channel import DEFAULT_ADDRESS
from linetrail_cli.arguments import ACCESS, OUTPUT, FormatOption, option
from linetrail_cli.backend import interrupt_between_frames
from linetrail_cli.output import Outputs, protect
from linetrail_cli.sources import Source

if TYPE_CHECKING:
    from linetrail_client import Client


def watch(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The camera. Leave it out for a list.")
    ] = None,
    server: Annotated[
        str, typer.Option(metavar="HOST:PORT", help=f"The server that has the camera. {ACCESS}")
    ] = DEFAULT_ADDRESS,
    output: Annotated[
        list[str] | None, option(OUTPUT, "A file to add to. Repeatable.", "PATH", "--output", "-o")
    ] = None,
    format: FormatOption = None,
) -> None:
    """Follow one of a server's cameras until interrupted."""
    from linetrail_client import Client

    with Client(server) as client:
        cameras = client.cameras()
        if name:
            options = {camera.name: camera.options for camera in cameras}.get(name)
            _follow(client, name, options, output, format)
            return
        for camera in cameras:
            print(camera.name, camera.state, camera.problem, sep="\t")
        if not cameras:
            print(
                "The server has no cameras. Give it one with `linetrail serve --camera NAME=URL`."
            )


def _follow(
    client: Client,
    name: str,
    options: Options | None,
    paths: list[str] | None,
    formats: list[Format] | None,
) -> None:
    """`options` is None for a camera that the server does not know, and is about to refuse."""
    source = Source(name, name, Path(name), is_camera=True)
    outputs = Outputs([source], paths, formats, fields=options.fields if options else ())
    protect([], outputs.paths)
    for format in outputs.formats:
        if options and (needed := format.needs(options)) != options:
            setting = "read" if needed.read != options.read else "crops"
            raise OptionError(
                f"{format} needs `{setting} = true` in the server's settings for {name}"
            )
    with (
        outputs,
        outputs.export(source) as write,
        interrupt_between_frames() as stop,
        closing(client.watch(name, stop=stop)) as events,
    ):
        for event in events:
            write(event)
