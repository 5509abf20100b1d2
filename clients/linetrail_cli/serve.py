"""`linetrail serve`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from linetrail.errors import OptionError
from linetrail_api.channel import DEFAULT_ADDRESS, DEFAULT_HTTP_ADDRESS
from linetrail_cli.arguments import flag


def _option(metavar: str, description: str, default: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=description, show_default=default)


def serve(
    listen: Annotated[
        str | None, _option("HOST:PORT", "Where to serve gRPC.", DEFAULT_ADDRESS)
    ] = None,
    http: Annotated[
        str | None,
        _option(
            "HOST:PORT", "Where to serve the viewer, metrics and probes.", DEFAULT_HTTP_ADDRESS
        ),
    ] = None,
    camera: Annotated[
        list[str] | None, _option("NAME=URL", "A camera to track all the time. Repeat for more.")
    ] = None,
    read: Annotated[bool, flag(None, "Read the text on each --camera.", "--read")] = False,
    config: Annotated[
        Path | None, _option("FILE", "Settings and cameras, in TOML. SIGHUP reloads the cameras.")
    ] = None,
    store: Annotated[
        str | None,
        _option("FILE_OR_URL", "Keep the cameras' sightings: history.db, or postgresql://"),
    ] = None,
    workers: Annotated[int | None, _option("N", "Worker processes.", "one a core, up to 8")] = None,
    threads: Annotated[int | None, _option("N", "Threads for each run of a model.", "1")] = None,
    models: Annotated[Path | None, _option("DIR", "Your own detection models.")] = None,
    reader_model: Annotated[
        str | None, _option("MODEL", "The recogniser: an .onnx file, a folder or a repository.")
    ] = None,
    language: Annotated[
        list[str] | None, _option("CODE", "A language that clients may ask for. Repeat for more.")
    ] = None,
    token_file: Annotated[
        Path | None, _option("FILE", "Holds the token that clients must send; or LINETRAIL_TOKEN.")
    ] = None,
    tls_cert: Annotated[Path | None, _option("FILE", "Serve both ports with TLS.")] = None,
    tls_key: Annotated[Path | None, _option("FILE", "The certificate's private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, _option("FILE", "Accept only clients with a certificate from this authority.")
    ] = None,
    insecure: Annotated[
        bool, flag(None, "Let anyone in, even beyond this machine.", "--insecure")
    ] = False,
) -> None:
    """Serve the gRPC API, the cameras and the viewer."""
    if sys.platform == "win32":  # its processes pass sockets to each other
        raise OptionError("the server needs Linux or macOS; on Windows, run it in WSL or Docker")
    import asyncio
    from functools import partial

    from linetrail_server import app
    from linetrail_server.settings import load_settings

    settings = partial(
        load_settings,
        config,
        camera or (),
        read,
        listen=listen,
        http=http,
        store=store,
        workers=workers,
        threads=threads,
        models=models,
        reader_model=reader_model,
        languages=language or None,
        token_file=token_file,
        tls_cert=tls_cert,
        tls_key=tls_key,
        tls_client_ca=tls_client_ca,
        insecure=insecure or None,
    )
    asyncio.run(app.serve(settings))
