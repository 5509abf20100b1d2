"""The asyncio client, against a real server."""

import asyncio
import os
import threading

import pytest

from linetrail.errors import InputError
from linetrail.events import Summary
from linetrail_client import AsyncClient, Client
from tests.support.clips import clip, sign
from tests.support.programs import eventually, has_lines


def with_client(server, work):
    async def main():
        async with AsyncClient(server.address) as client:
            return await work(client)

    return asyncio.run(main())


def test_it_has_every_verb():
    verbs = [{name for name in vars(kind) if name[0] != "_"} for kind in (Client, AsyncClient)]
    assert verbs[0] == verbs[1]


def test_it_gives_the_same_results(server):
    frames = [(i / 25, sign()) for i in range(10)]

    async def coming():
        for frame in frames:
            yield frame

    async def work(client):
        return await client.detect(sign()), [e async for e in client.track_frames(coming())]

    expected = server.client.detect(sign()), list(server.client.track_frames(frames))
    assert with_client(server, work) == expected


def test_a_refusal_in_mid_upload_keeps_its_reason(server):
    async def work(client):
        return [event async for event in client.track(bytes(20 << 20))]

    with pytest.raises(InputError, match="not video"):
        with_client(server, work)


@pytest.fixture
def silent_source():
    """It gives some video, and then neither more nor an end."""
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as source, open(writing, "wb", buffering=0) as writer:
        writer.write(clip(frames=60))
        yield source


def test_cancelling_a_task_ends_its_stream_and_no_other(server, silent_source):
    shared = threading.Event()

    async def work(client):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(None) as patience:
                async for _ in client.track(silent_source, stop=shared):
                    patience.reschedule(asyncio.get_running_loop().time() + 0.5)
        await asyncio.to_thread(eventually, lambda: not server.metric("active_streams"))

    with_client(server, work)
    assert not shared.is_set()


def test_stop_ends_a_stream_with_its_summary(server, silent_source):
    async def work(client):
        stop = threading.Event()
        async for event in client.track(silent_source, stop=stop):
            if has_lines(event):
                stop.set()
        return event

    assert isinstance(last := with_client(server, work), Summary) and not last.complete
