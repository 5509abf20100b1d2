"""Latency, drops and CPU use of a real server with RTSP cameras at 720p30, read and stored.

python -m benchmarks service_cameras [--seconds 15] [--busy 2] [--quiet 4] [--clip BUSY_VIDEO]

--busy and --quiet are the numbers of cameras. Each scene is measured with nobody watching, and then
with a watcher of every frame for each camera, which also gives the delays.
"""

import io
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.video_runs import decoding, table
from linetrail.events import FrameResult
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
WARM_UP_SECONDS = 3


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
    """Each frame's delay from its packet's arrival at the server to here."""
    delays, started = [], time.monotonic()
    with closing(server.client.watch(name)) as events:
        for event in events:
            if isinstance(event, FrameResult):
                delays.append(time.time() - event.wall_time)
            if time.monotonic() - started > seconds:
                return delays


def cost_of(server, work):
    """What `work` returns, and the server's CPU seconds for each frame analysed meanwhile."""

    def so_far():
        processes = [psutil.Process(server.process.pid), *server.workers]
        cpu = sum(sum(process.cpu_times()[:2]) for process in processes)
        return np.array([cpu, server.metric("frames_analysed_total")])

    before, result = so_far(), work()
    cpu, frames = so_far() - before
    return result, cpu / frames


def measure(label, scene, count, seconds):
    video = encode(scene, "mp4", RATE, H264)
    with open_video(io.BytesIO(video)) as frames:
        decode = decoding(io.BytesIO(video))[0] / sum(1 for _ in frames)
    names = [f"camera{number}" for number in range(count)]
    with tempfile.TemporaryDirectory() as folder, RtspServer(Path(folder)) as cameras:
        config = 'store = "history.db"\n'
        config += "".join(camera_table(name, cameras.publish(name, video)) for name in names)
        with Server(Path(folder), config=config, workers=2) as server:
            eventually(lambda: server.metric("camera_state", state="live") == count)
            time.sleep(WARM_UP_SECONDS)
            dropped = server.metric("frames_dropped_total")
            _, alone = cost_of(server, lambda: time.sleep(seconds))
            with ThreadPoolExecutor(count) as pool:
                watching = pool.map(lambda name: watch(server, name, seconds), names)
                delays, watched = cost_of(server, lambda: np.concatenate(list(watching)))
            dropped = server.metric("frames_dropped_total") - dropped
            workers = [server.worker("cameras", index) for index in range(min(count, 2))]
            memory = sum(worker.memory_info().rss for worker in workers) / 2**20
    cameras_a_core = [f"{1 / (RATE * cost):.1f}" for cost in (alone, watched, decode)]
    waits = [f"{1000 * delay:.0f} ms" for delay in np.percentile(delays, [50, 95])]
    lost = f"{dropped:.0f} of {2 * seconds * RATE * count:.0f}"
    return [label, count, *cameras_a_core, *waits, lost, f"{memory / count:.0f} MB"]


def main(seconds: float = 15, busy: int = 2, quiet: int = 4, clip: Path | None = None):
    rows = [
        measure("Busy", busy_scene(clip), busy, seconds),
        measure("Little motion", still_scene(), quiet, seconds),
    ]
    a_core = "Cameras a core", "The same, watched", "The same, only decoded"
    table(["Scene", "Cameras", *a_core, "Median", "95th", "Dropped", "Memory a camera"], rows)
