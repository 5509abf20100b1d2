"""Latency, drops and CPU use of a real server with RTSP cameras at 720p30, with reading.

python -m benchmarks service_cameras [--seconds 15] [--clip BUSY_VIDEO]
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import psutil

from linetrail.events import FrameResult, Gap
from linetrail.video import open_video
from linetrail_cli.sample_clip import sample_frames
from tests.support.cameras import RtspServer
from tests.support.clips import encode
from tests.support.programs import eventually
from tests.support.server import Server, camera_table

SIZE, RATE, FRAMES = (1280, 720), 30, 150
# As an IP camera sends it: 3 Mbit/s, no B-frames, a keyframe a second.
H264 = {
    "preset": "superfast",
    "tune": "zerolatency",
    "g": "30",
    "b": "3M",
    "maxrate": "3M",
    "bufsize": "3M",
}
WARM_UP_SECONDS = 2


def still_scene():
    """The sample's first frame, with sensor noise and one passer-by."""
    scene = cv2.resize(next(sample_frames()), SIZE)
    noises = np.random.default_rng(0).normal(0, 2, (8, *scene.shape[:2], 1)).astype(np.float32)
    for index in range(FRAMES):
        picture = np.clip(scene + noises[index % 8], 0, 255).astype(np.uint8)
        centre = round(index / FRAMES * (SIZE[0] + 100)) - 50, 520
        yield cv2.ellipse(picture, centre, (22, 60), 0, 0, 360, (60, 50, 90), -1)


def busy_scene(clip):
    if clip is None:
        yield from (cv2.resize(picture, SIZE) for picture in sample_frames())
        return
    with open_video(clip) as video:
        for frame in islice(video, FRAMES):
            yield cv2.cvtColor(frame.bgr(SIZE), cv2.COLOR_BGR2RGB)


def watch(server, name, seconds):
    """Each frame's delay from its packet's arrival at the server to here, and the frames lost."""
    delays, lost, started = [], 0, time.monotonic()
    with closing(server.client.watch(name)) as events:
        for event in events:
            if isinstance(event, FrameResult):
                delays.append(time.time() - event.wall_time)
            lost += event.frames if isinstance(event, Gap) else 0
            if time.monotonic() - started > seconds:
                return delays, lost


def cpu_seconds(server):
    processes = [psutil.Process(server.process.pid), *server.workers]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(label, video, count, seconds):
    names = [f"camera{number}" for number in range(count)]
    with tempfile.TemporaryDirectory() as folder, RtspServer(Path(folder)) as cameras:
        config = "".join(
            camera_table(name, cameras.publish(name, video), "read = true") for name in names
        )
        with Server(Path(folder), config=config, workers=2) as server:
            eventually(lambda: server.metric("camera_state", state="live") == count)
            time.sleep(WARM_UP_SECONDS)
            cpu, started = cpu_seconds(server), time.monotonic()
            with ThreadPoolExecutor(count) as pool:
                results = list(pool.map(lambda name: watch(server, name, seconds), names))
            cores = (cpu_seconds(server) - cpu) / (time.monotonic() - started)
            memory = sum(worker.memory_info().rss for worker in server.workers) / 2**20
    delays = np.concatenate([delays for delays, _ in results]) * 1000
    lost = sum(lost for _, lost in results)
    median, tail = np.percentile(delays, [50, 95])
    print(
        f"| {label} | {count} | {median:.0f} ms | {tail:.0f} ms | {lost} of {lost + len(delays)} "
        f"| {cores:.2f} | {count / cores:.1f} | {memory:.0f} MB |",
        flush=True,
    )


def main(seconds: float = 15, clip: Path | None = None):
    print(
        "| Scene | Cameras | Median | 95th | Dropped | Cores | Cameras a core | Workers' memory |"
    )
    print("|---|---|---|---|---|---|---|---|")
    measure("Busy", encode(busy_scene(clip), "mp4", RATE, H264), 1, seconds)
    measure("Little motion", encode(still_scene(), "mp4", RATE, H264), 4, seconds)
