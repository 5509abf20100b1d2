"""The commands, and how their failures reach the user."""

import io
import logging
import os
import sys
import warnings

import typer

from linetrail.errors import LinetrailError, OptionError
from linetrail_cli.detect import detect
from linetrail_cli.output import complain
from linetrail_cli.sample import sample
from linetrail_cli.serve import serve
from linetrail_cli.track import track
from linetrail_cli.watch import watch

app = typer.Typer(
    help="Find lines of text in pictures and video, follow them, and read them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (track, detect, serve, watch, sample):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    # Small arrays gain nothing from thread pools, whose waiting burns a core.
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")
    warnings.filterwarnings("ignore", module="PIL")  # about tags and sizes that we handle
    logging.lastResort = logging.StreamHandler()
    logging.lastResort.setLevel(logging.WARNING)
    logging.lastResort.setFormatter(logging.Formatter("linetrail: %(message)s"))
    try:
        app(prog_name="linetrail")
    except LinetrailError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, OptionError) else 1)
