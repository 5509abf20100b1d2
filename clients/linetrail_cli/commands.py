"""The commands, under one name."""

from typing import Annotated

import typer

import linetrail
from linetrail_cli.arguments import flag
from linetrail_cli.detect import detect
from linetrail_cli.forget import forget
from linetrail_cli.redact import redact
from linetrail_cli.sample import sample
from linetrail_cli.search import search
from linetrail_cli.serve import serve
from linetrail_cli.track import track
from linetrail_cli.watch import watch

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (track, detect, redact, search, forget, serve, watch, sample):
    app.command()(command)


@app.callback(invoke_without_command=True)
def describe(
    version: Annotated[bool, flag(None, "Show the version.", "--version")] = False,
) -> None:
    """Find lines of text in pictures and video, follow them, and read them."""
    if version:
        print(f"linetrail {linetrail.__version__}")
        raise typer.Exit
