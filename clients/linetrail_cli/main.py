"""The entry point, and how failures reach the user."""

import sys

from linetrail.errors import LinetrailError, OptionError
from linetrail_cli.process import set_up

INTERRUPTED = 130


def main() -> None:
    set_up()
    try:
        from linetrail_cli.commands import app  # in here, as Ctrl-C may come while it loads

        app(prog_name="linetrail")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except LinetrailError as error:
        from linetrail_cli.output import complain

        complain(str(error))
        sys.exit(2 if isinstance(error, OptionError) else 1)
