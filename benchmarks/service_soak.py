"""Whether a server's memory, threads and descriptors level off.

python -m benchmarks service_soak streams [--count 500]
python -m benchmarks service_soak cameras [--minutes 20]
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Literal

from tests.support.cameras import HttpCamera, RtspServer
from tests.support.clips import clip
from tests.support.destinations import Broker, WebhookReceiver
from tests.support.load import churn, footprint
from tests.support.programs import has_lines, until
from tests.support.server import Server, camera_table

SAMPLES = 10


def report(label, server):
    megabytes, threads, descriptors = footprint(server)
    print(f"| {label} | {megabytes:.0f} MB | {threads} | {descriptors} |", flush=True)


def streams(count):
    """Uploads of mixed sizes and containers, two at a time. Every second one is cancelled."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        server.ready()
        print("| Streams | Memory | Threads | Descriptors |\n|---|---|---|---|")
        for sample in range(1, SAMPLES + 1):
            churn(server, count // SAMPLES, seed=sample)
            report(sample * count // SAMPLES, server)


def cameras(minutes):
    """An RTSP camera whose text keeps changing and which keeps being killed, an MJPEG camera,
    watchers that come and go, a store, a broker and a webhook."""
    video = clip("mp4", 150, texts=("GATE 12", "EXIT 7", "BAY 305"))
    with (
        tempfile.TemporaryDirectory() as folder,
        RtspServer(Path(folder)) as rtsp,
        HttpCamera() as http,
        Broker(Path(folder)) as broker,
        WebhookReceiver() as hooks,
    ):
        config = f'store = "{folder}/history.db"\nmqtt = {{ url = "{broker.url}" }}\n'
        config += hooks.table("hook") + camera_table("gate", rtsp.publish(video=video))
        with Server(Path(folder), config=config + camera_table("door", http.url())) as server:
            server.ready()
            print("| Minutes | Memory | Threads | Descriptors |\n|---|---|---|---|")
            started = time.monotonic()
            for sample in range(1, SAMPLES + 1):
                rtsp.kill()
                rtsp.start()
                while time.monotonic() - started < sample * minutes * 60 / SAMPLES:
                    with closing(server.client.watch("gate")) as events:
                        until(events, has_lines)
                    time.sleep(2)
                report(f"{sample * minutes / SAMPLES:g}", server)
            for name in ("frames_received", "tracks", "camera_reconnects", "worker_restarts"):
                print(f"{name}: {server.metric(f'{name}_total'):.0f}")
            print(
                f"notices: {len(broker.sightings())} by MQTT, {len(hooks.taken('hook'))} by webhook"
            )


def main(load: Literal["streams", "cameras"], count: int = 500, minutes: float = 20):
    if load == "streams":
        streams(count)
    else:
        cameras(minutes)
