"""`linetrail watch`."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from linetrail_api.channel import DEFAULT_ADDRESS
from linetrail_cli.arguments import FormatOption, OutputOption
from linetrail_cli.output import write_events

if TYPE_CHECKING:
    from linetrail.events import Event
    from linetrail_client import Client


def watch(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The camera. Leave it out for a list.")
    ] = None,
    server: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="The server that has the camera.")
    ] = DEFAULT_ADDRESS,
    output: OutputOption = None,
    format: FormatOption = None,
) -> None:
    """Follow one of a server's cameras until interrupted."""
    from linetrail_client import Client

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Client(server) as client:
        if name:
            write_events(_until_interrupted(client, name), name, format, output)
            return
        cameras = client.cameras()
        for camera in cameras:
            print(camera.name, camera.state, camera.problem, sep="\t")
        if not cameras:
            print(
                "The server has no cameras. Give it one with `linetrail serve --camera NAME=URL`."
            )


def _until_interrupted(client: Client, name: str) -> Iterator[Event]:
    from linetrail.open_tracks import OpenTracks
    from linetrail.options import Options

    options = {camera.name: camera.options for camera in client.cameras()}.get(name, Options())
    tracks = OpenTracks()
    try:
        with closing(client.watch(name)) as events:
            for event in events:
                tracks.see(event)
                yield event
    except KeyboardInterrupt:
        yield from tracks.farewell(options)
        raise
