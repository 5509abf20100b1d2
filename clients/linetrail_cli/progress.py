"""A progress bar on standard error, shown only to a person at a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from linetrail.export.escaping import printable

Report = Callable[[float, str], None]  # how far the work is, and a word on it


@contextmanager
def progress_bar(name: str, total: Callable[[], float | None], wanted: bool) -> Iterator[Report]:
    if not wanted or not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[status]}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(printable(name), total=total(), status="")
        yield lambda done, status: bar.update(task, completed=done, status=status)
