"""`linetrail watch`."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import closing, suppress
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
    is_writing = was_interrupted = False

    def interrupt(*_: object) -> None:
        """Let a row that is being written finish, unless this is the second signal."""
        nonlocal was_interrupted
        if was_interrupted or not is_writing:
            raise KeyboardInterrupt
        was_interrupted = True

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    with suppress(KeyboardInterrupt), closing(client.watch(name)) as events:
        for event in events:
            is_writing = True
            tracks.see(event)
            yield event
            is_writing = False
            if was_interrupted:
                break
    yield from tracks.farewell(options)
    raise KeyboardInterrupt
