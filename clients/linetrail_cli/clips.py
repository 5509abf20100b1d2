"""`search --clips`: a short video of each hit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

from linetrail.errors import InputError
from linetrail.export.video_copy import copying
from linetrail.history.records import Hit
from linetrail.options.cores import usable_cores
from linetrail_cli.output import complain

MARGIN_SECONDS = 1.0
LONGEST_SECONDS = 30.0  # a channel's logo shows for hours
LONGEST_STEM = 50  # characters, of up to four bytes each


def cut_clips(hits: Sequence[Hit], folder: Path, video_of: Callable[[Hit], Path | None]) -> bool:
    """Whether all were cut. A hit whose file has gone is named, and the others are still cut."""

    def cut(number: int, hit: Hit) -> bool:
        try:
            if not (video := video_of(hit)):
                raise InputError("it is not there as it was indexed")
            _cut(video, folder / _name(number, video, hit), hit)
        except InputError as error:
            complain(f"no clip of {hit.source}: {error}")
            return False
        return True

    of_files = {number: hit for number, hit in enumerate(hits, 1) if hit.source}
    if left_out := len(hits) - len(of_files):
        complain(f"cameras' video is not stored, so {left_out} of the hits have no clip")
    pool = ThreadPoolExecutor(usable_cores())
    try:
        return sum(pool.map(cut, of_files, of_files.values())) == len(of_files)
    finally:
        pool.shutdown(cancel_futures=True)


def _name(number: int, video: Path, hit: Hit) -> str:
    minutes, seconds = divmod(int(hit.sighting.start), 60)
    return f"{number:03}-{video.stem[:LONGEST_STEM]}-{minutes}m{seconds:02}s.mp4"


def _cut(video: Path, path: Path, hit: Hit) -> None:
    """In a file that is known to be cut short, a clip ends where the file does."""
    start = max(hit.sighting.start - MARGIN_SECONDS, 0.0)
    end = min(hit.sighting.end + MARGIN_SECONDS, start + LONGEST_SECONDS)
    with (
        copying(video, path, start, end) as (frames, copy),
        suppress(InputError) if hit.incomplete else nullcontext(),
    ):
        for frame in frames:
            copy.add(copy.picture_of(frame), frame)
