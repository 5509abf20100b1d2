"""How soon a parked plate is stored, and how long a fleet's camera goes unwatched in a failover.

python -m benchmarks service_history [--rounds 5]
"""

import signal
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from linetrail.events import GapReason, Sighting, TextReading
from linetrail.history.records import Query
from tests.support.cameras import HttpCamera
from tests.support.postgres import Postgres
from tests.support.programs import eventually, until
from tests.support.server import Server, camera_table


def report(name, seconds):
    print(f"| {name} | {statistics.median(seconds):.1f} s | {max(seconds):.1f} s |", flush=True)


def storing_delays(server, camera, rounds):
    """From the first reading to the sighting, which a watcher hears of only once it is stored."""
    delays = []
    with closing(server.ready().client.watch("gate", [TextReading, Sighting])) as events:
        until(events, lambda event: isinstance(event, Sighting))
        for text in ("AB 345", "XY 678") * rounds:
            camera.text, times = text, []
            for sort in TextReading, Sighting:
                until(events, lambda e: isinstance(e, sort) and e.text == text)  # noqa: B023
                times.append(time.monotonic())
            delays.append(times[1] - times[0])
    return delays


def failover_gap(replicas, number):
    """The length of the gap that is stored when the camera's replica gets this signal."""
    eventually(lambda: all(replica.metric("fleet_replicas") == 2 for replica in replicas))
    eventually(lambda: all(replica.client.cameras()[0].state == "live" for replica in replicas))
    other, owner = sorted(replicas, key=lambda r: r.metric("camera_state", state="live") or 0)
    time.sleep(6)  # for one that has just come back to be past its wait
    began = time.time()
    owner.process.send_signal(number)

    def gaps():
        found = other.client.search_page(Query(since=began)).gaps
        return [g for g in found if g.reason is GapReason.DISCONNECTED and not g.ongoing]

    gap = eventually(gaps)[0]
    owner.process.send_signal(signal.SIGCONT)
    return gap.until - gap.since, owner


def main(rounds: int = 5):
    with ExitStack() as stack:
        camera, postgres = stack.enter_context(HttpCamera()), stack.enter_context(Postgres())

        def start(store):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = Server(folder, "--store", store, config=camera_table("gate", camera.url()))
            return stack.enter_context(server).ready()

        print("| | Median | Longest |\n|---|---|---|")
        alone = start("history.db")
        report(
            "From a plate's first reading until it is stored", storing_delays(alone, camera, rounds)
        )
        alone.process.terminate()
        url = postgres.new_database()
        replicas = [start(url), start(url)]
        report(
            "The gap when a replica is frozen",
            [failover_gap(replicas, signal.SIGSTOP)[0] for _ in range(rounds)],
        )
        lengths = []
        for _ in range(rounds):
            length, killed = failover_gap(replicas, signal.SIGKILL)
            lengths.append(length)
            replicas[replicas.index(killed)] = start(url)
        report("The gap when it is killed", lengths)
