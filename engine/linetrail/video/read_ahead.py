"""Decodes on a second core while the first one analyses."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

from linetrail.video.frame import Frame

FRAMES_AHEAD = 4


def read_ahead(frames: Iterable[Frame]) -> Generator[Frame, None, None]:
    """The same frames and errors, in the same order. Close it before closing their source."""
    source = iter(frames)
    pool = ThreadPoolExecutor(1, thread_name_prefix="decode")
    try:
        coming = deque(pool.submit(next, source, None) for _ in range(FRAMES_AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, source, None))
            yield frame
    finally:
        pool.shutdown(cancel_futures=True)
