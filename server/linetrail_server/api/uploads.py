"""The calls that bring their own pictures or video, whether they came by gRPC or the viewer."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from itertools import count
from typing import Any, TypeVar

import structlog

from linetrail.continuity.open_tracks import Checkpoint
from linetrail.events import EVENT_NAMES, Detection
from linetrail.options import Gesture, Options
from linetrail.sources.camera import Outage
from linetrail.sources.seeking import Place
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.memory import LARGE_BYTES, release_memory
from linetrail_server.messages import (
    DetectTask,
    End,
    Preview,
    Question,
    SentFrame,
    UploadTask,
    picture_of,
)
from linetrail_server.pool import Pool
from linetrail_server.pool.job import Job, new_stream_id
from linetrail_server.pool.results import Result, collect
from linetrail_server.refusal import Code, Refusal
from linetrail_server.telemetry.metrics import UPLOADS, Meter, Metrics

T = TypeVar("T")

CONFIG_SECONDS = 10  # a call that says nothing must not hold a place for long


class Uploads:
    def __init__(self, pool: Pool, metrics: Metrics, idle_seconds: float) -> None:
        self._pool = pool
        self._meter = Meter(metrics, UPLOADS)
        self._idle_seconds = idle_seconds

    async def detect(
        self, read: Callable[[], Awaitable[bytes]], show: Callable[[Preview], None] | None = None
    ) -> pb.DetectResponse:
        """`read` fetches the serialised request, and is called only once there is room for it.

        `show` is given the picture as the engine saw it: upright, opaque and a JPEG.
        """
        async with self._pool.upload_job(_logged_stream_id()) as job:
            await job.send(DetectTask(with_preview=show is not None))
            request = await _in_time(read(), self._idle_seconds)
            if len(request) > LARGE_BYTES:
                release_memory()  # gRPC's copies of it
            await job.send(request)
            del request
            if show:
                show(await job.receive())
            detection: Detection = await job.receive()
            await job.receive()
        return convert.to_message(detection, pb.DetectResponse)

    async def track(
        self,
        requests: AsyncIterator[pb.TrackRequest],
        send: Callable[[pb.TrackResponse], Awaitable[None]],
    ) -> None:
        async with self._pool.upload_job(_logged_stream_id()) as job:
            first = await _in_time(anext(requests, None), min(CONFIG_SECONDS, self._idle_seconds))
            if first is None or not first.HasField("config"):
                raise _invalid("the first message must be a config")
            options = convert.from_message(first.config.options, Options)
            wanted = convert.wanted_events(first.config.event_types, always=["summary"])
            sequence = count(1)

            async def deliver(result: Result) -> None:
                if isinstance(result, Checkpoint):
                    if first.config.checkpoints:
                        checkpoint = convert.to_message(result, pb.Checkpoint)
                        await send(pb.TrackResponse(checkpoint=checkpoint))
                elif not isinstance(result, Outage | Preview):
                    number = next(sequence)
                    if EVENT_NAMES[type(result)] in wanted:
                        event = convert.to_event(result, job.stream_id, number)
                        await send(pb.TrackResponse(event=event))

            job.load.is_live = options.live
            await job.send(UploadTask(options, first.config.pace))
            # A message, and not only headers, which nginx would hold back until one came.
            accepted = pb.Accepted(stream_id=job.stream_id, takes_excerpts=True, takes_yuv=True)
            await send(pb.TrackResponse(accepted=accepted))
            forwarding = asyncio.create_task(self._forward(requests, job, options.live))
            try:
                await collect(job, self._meter, deliver)
            finally:
                forwarding.cancel()
                release_memory()

    async def ask(
        self,
        task: Question,
        requests: AsyncIterator[pb.TrackRequest],
        accept: Callable[[], Awaitable[None]],
        pass_on: Callable[[bytes], Awaitable[None]],
    ) -> Any:
        """A worker's one answer about an upload, which starts once `accept` has been called.

        The parts of a file may come before the answer, and go to `pass_on`. Cameras never end,
        so the places that they take do not count against it.
        """
        async with self._pool.upload_job(_logged_stream_id(), counts_cameras=False) as job:
            await job.send(task)
            await accept()
            forwarding = asyncio.create_task(self._forward(requests, job, live=False))
            try:
                while isinstance(answer := await job.receive(), bytes):
                    await pass_on(answer)
                await job.receive()
            finally:
                forwarding.cancel()
        return answer

    async def _forward(
        self, requests: AsyncIterator[pb.TrackRequest], job: Job, live: bool
    ) -> None:
        """A cancelled call's requests end just as a finished one's do. Only `end` tells which."""
        steps = _Steps(live)
        try:
            while (
                request := await _in_time(anext(requests, None), self._idle_seconds)
            ) is not None:
                message = steps.check(request)
                await job.send(message)
                if isinstance(message, End):
                    return
            raise Refusal(Code.DATA_LOSS, "the upload stopped before its end message")
        except Exception as error:
            job.cut_off(Refusal.of(error))


class _Steps:
    """The rules for the messages that follow a config."""

    def __init__(self, live: bool) -> None:
        self._live = live
        self._byte_count = 0
        self._time = -math.inf
        self._sends_frames: bool | None = None

    def check(self, request: pb.TrackRequest) -> bytes | SentFrame | Gesture | Outage | Place | End:
        step = request.WhichOneof("step")
        if step in ("chunk", "interruption", "frame"):
            if self._sends_frames == (step != "frame"):
                raise _invalid("send either chunks or frames, not both")
            self._sends_frames = step == "frame"
        match step:
            case "chunk":
                chunk = request.chunk
                self._byte_count += len(chunk)
                return chunk
            case "frame":
                if not self._time < request.frame.time < math.inf:
                    raise _invalid("each frame's time must be later than the one before")
                self._time = request.frame.time
                return SentFrame(self._time, picture_of(request.frame.picture))
            case "gesture":
                return convert.from_message(request.gesture, Gesture)
            case "excerpt":
                place = convert.from_message(request.excerpt, Place)
                if self._sends_frames is not None:
                    raise _invalid("an excerpt can come only once, before the first chunk")
                if not (0 <= place.frame < 1 << 31 and 0 <= place.time < 1e9):
                    raise _invalid("an excerpt's frame or time is out of range")
                self._sends_frames = False
                return place
            case "interruption" if self._live:
                return Outage("the client lost its source")
            case "end":
                end = request.end
                if end.HasField("byte_count") and end.byte_count != self._byte_count:
                    problem = f"{self._byte_count} bytes arrived, but {end.byte_count} were sent"
                    raise Refusal(Code.DATA_LOSS, problem)
                return End()
            case "interruption":
                raise _invalid("only a live stream can be interrupted")
            case "config":
                raise _invalid("only the first message can be a config")
            case _:
                raise _invalid("a message is empty")


async def _in_time(arrival: Awaitable[T], patience: float) -> T:
    try:
        async with asyncio.timeout(patience):
            return await arrival
    except TimeoutError:
        raise Refusal(Code.DEADLINE_EXCEEDED, f"nothing arrived for {patience:g} s") from None


def _logged_stream_id() -> str:
    stream_id = new_stream_id()
    structlog.contextvars.bind_contextvars(stream_id=stream_id)
    return stream_id


def _invalid(message: str) -> Refusal:
    return Refusal(Code.INVALID_ARGUMENT, message)
