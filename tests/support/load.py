"""Wears a server with many short streams, and measures what it holds afterwards."""

import io
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

from linetrail.options import Options
from tests.support.clips import clip
from tests.support.programs import eventually

SIZES = ((160, 90), (320, 180), (180, 320), (640, 360), (1280, 720))


def churn(server, count, seed, sizes=SIZES):
    """Uploads of mixed sorts, two at a time. Every second one is cancelled at its first event."""
    chance = random.Random(seed)

    def upload(number, video, live):
        if number % 2 == 0:
            assert list(server.client.track(io.BytesIO(video), Options(live=live)))[-1].complete
            return
        with closing(server.client.track(io.BytesIO(video), Options(live=live))) as events:
            next(events)

    containers = chance.choices(("mpegts", "mp4", "matroska"), k=count)
    lengths = [40 if number % 2 else 4 for number in range(count)]
    videos = list(map(clip, containers, lengths, chance.choices(sizes, k=count)))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(upload, range(count), videos, chance.choices((False, False, True), k=count)))
    eventually(lambda: server.metric("active_streams") == 0)


def footprint(server):
    """Resident megabytes, threads and descriptors of the front and its workers together."""
    processes = [psutil.Process(server.process.pid), *server.workers]
    return (
        sum(process.memory_info().rss for process in processes) / 2**20,
        sum(process.num_threads() for process in processes),
        sum(process.num_fds() for process in processes),
    )
