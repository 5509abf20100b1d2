"""Takes all of a command's videos through, one after another or several at once."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed

from linetrail.errors import InputError, OptionError
from linetrail.options.cores import usable_cores
from linetrail_cli.backend import interrupt_between_frames
from linetrail_cli.output import complain
from linetrail_cli.sources import Source

# Given no event to stop on, it minds the signals itself.
RunVideo = Callable[[Source, threading.Event | None], None]


def job_count(wanted: int | None, sources: list[Source], threads: int | None, live: bool) -> int:
    if wanted is not None and wanted < 1:
        raise OptionError("--jobs must be 1 or more")
    if any(source.is_stream for source in sources):
        return 1
    usual = 1 if live else usable_cores() // max(threads or 1, 1)  # live runs must not compete
    return max(min(wanted or usual, len(sources)), 1)


def run_batch(sources: list[Source], run: RunVideo, jobs: int) -> bool:
    """Whether every input went well. A bad one is named, and the others still run."""

    def attempt(source: Source, stop: threading.Event | None = None) -> bool:
        try:
            if not (stop and stop.is_set()):
                run(source, stop)
        except InputError as error:
            complain(f"{source.name}: {error}")
            return False
        return True

    if jobs == 1:
        return sum(map(attempt, sources)) == len(sources)
    with ThreadPoolExecutor(jobs) as pool, interrupt_between_frames() as stop:
        try:
            attempts = [pool.submit(attempt, source, stop) for source in sources]
            return sum(done.result() for done in as_completed(attempts)) == len(sources)
        except BaseException:
            stop.set()
            raise
