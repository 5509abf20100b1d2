"""The client for asyncio. Each verb is `Client`'s own, run on a thread.

grpc.aio would lose the reason when a server refuses a call in mid-upload.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import wraps
from inspect import signature
from queue import Queue
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from linetrail.events import Event
from linetrail.options import Gesture, Options
from linetrail_api.channel import DEFAULT_ADDRESS
from linetrail_client.client import Client
from linetrail_client.connection import Tls

if TYPE_CHECKING:
    from linetrail_client.upload import Picture

P = ParamSpec("P")
T = TypeVar("T")

_END: Any = object()


def _awaited(
    verb: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @wraps(verb)
    async def call(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(verb, self._client, *args, **kwargs)

    return call


def _iterated(
    verb: Callable[Concatenate[Client, P], Generator[T, None, None]],
) -> Callable[Concatenate[AsyncClient, P], AsyncGenerator[T, None]]:
    """A stream has a thread of its own, as it may wait for hours."""

    @wraps(verb)
    async def call(
        self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs
    ) -> AsyncGenerator[T, None]:
        bound = signature(verb).bind(self._client, *args, **kwargs)
        stop = _Stop(bound.arguments.get("stop"))
        if "stop" in bound.signature.parameters:
            bound.arguments["stop"] = stop
        results = verb(*bound.args, **bound.kwargs)
        loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, "linetrail")
        try:
            while (result := await loop.run_in_executor(thread, next, results, _END)) is not _END:
                yield result
        finally:
            stop.set()  # frees the thread if a cancelled task has left it waiting
            thread.submit(results.close)
            thread.shutdown(wait=False)

    return call


class AsyncClient:
    """As `Client`, with `await` and `async for`. Cancelling a task ends its stream."""

    def __init__(
        self, address: str = DEFAULT_ADDRESS, token: str | None = None, tls: Tls | None = None
    ) -> None:
        self._client = Client(address, token, tls)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    close = _awaited(Client.close)
    detect = _awaited(Client.detect)
    cameras = _awaited(Client.cameras)
    search_page = _awaited(Client.search_page)
    picture = _awaited(Client.picture)
    track = _iterated(Client.track)
    watch = _iterated(Client.watch)
    search = _iterated(Client.search)
    watch_sightings = _iterated(Client.watch_sightings)
    _track_frames = _iterated(Client.track_frames)

    async def track_frames(
        self,
        frames: Iterable[tuple[float, Picture]] | AsyncIterable[tuple[float, Picture]],
        options: Options | None = None,
        event_types: Iterable[type[Event]] = (),
        gestures: Queue[Gesture] | None = None,
        stop: threading.Event | None = None,
    ) -> AsyncGenerator[Event, None]:
        """Track the text in a series of (time in seconds, picture), which may be asynchronous."""
        if isinstance(frames, AsyncIterable):
            frames = _from_loop(frames, asyncio.get_running_loop())
        events = self._track_frames(frames, options, event_types, gestures, stop)
        async with aclosing(events):
            async for event in events:
                yield event


class _Stop(threading.Event):
    """Also set while the caller's event is. Setting it leaves that one, which may be shared."""

    def __init__(self, callers: threading.Event | None) -> None:
        super().__init__()
        self._callers = callers

    def is_set(self) -> bool:
        return super().is_set() or bool(self._callers and self._callers.is_set())

    def wait(self, timeout: float | None = None) -> bool:
        return super().wait(timeout) or self.is_set()


def _from_loop(items: AsyncIterable[T], loop: asyncio.AbstractEventLoop) -> Iterator[T]:
    """For another thread to iterate over."""
    source = aiter(items)

    async def take() -> T:
        return await anext(source, _END)

    while (item := asyncio.run_coroutine_threadsafe(take(), loop).result()) is not _END:
        yield item
