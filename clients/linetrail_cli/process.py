"""The settings of the command's processes."""

import io
import logging
import os
import signal
import sys
import warnings

# Windows has no SIGHUP.
STOP_SIGNALS = [n for n in signal.Signals if n.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def set_up() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    # Small arrays gain nothing from thread pools, whose waiting burns a core.
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own lines repeat our errors, at length
    warnings.filterwarnings("ignore", module="PIL")  # about tags and sizes that we handle
    logging.lastResort = logging.StreamHandler()
    logging.lastResort.setLevel(logging.WARNING)
    logging.lastResort.setFormatter(logging.Formatter("linetrail: %(message)s"))
