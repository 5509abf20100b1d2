"""Collects a tracking job's results: counted, and properly ended whatever happens to the worker."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from linetrail.continuity.open_tracks import Checkpoint, OpenTracks
from linetrail.events import Event
from linetrail.sources.camera import Outage
from linetrail_server.messages import Damage, Preview, Work
from linetrail_server.pool.job import Job
from linetrail_server.refusal import Refusal
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Meter

Result = Event | Checkpoint | Outage | Preview


async def collect(job: Job, meter: Meter, deliver: Callable[[Result], Awaitable[None]]) -> None:
    """Deliver results until the job ends. A bad end raises, once every track has ended."""
    tracks = OpenTracks()

    async def pass_on(event: Event) -> None:
        meter.count_event(event, tracks)
        before = len(tracks)
        tracks.see(event)
        meter.open_tracks.inc(len(tracks) - before)
        await deliver(event)

    try:
        while True:
            try:
                message = await job.receive()
            except Refusal:
                if tracks.has_begun:
                    for event in tracks.farewell():
                        await pass_on(event)
                raise
            match message:
                case None:
                    return
                case Work():
                    meter.count_work(message.seconds, message.graph)
                case Damage():
                    tracks.damaged_packets += message.packets
                    meter.damaged.inc(message.packets)
                case Checkpoint():
                    tracks.see(message)
                    await deliver(message)
                case Outage() | Preview():
                    await deliver(message)
                case _:
                    await pass_on(message)
    finally:
        meter.open_tracks.dec(len(tracks))
        log.info("stream ended", frames=tracks.frames, dropped_frames=tracks.dropped_frames)
