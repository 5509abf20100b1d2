"""Runs the database's blocking calls beside the event loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import ParamSpec, TypeVar

from linetrail.errors import StoreError
from linetrail_server.refusal import Code, Refusal

T = TypeVar("T")
P = ParamSpec("P")

MOST_CALLS = 8
ANSWER_SECONDS = 15.0


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """A call to a frozen database never returns. Unlike an executor's thread, this one then keeps
    neither other work from starting nor the process from ending."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="store", daemon=True).start()
    return asyncio.wrap_future(outcome)


class StoreThreads:
    """For clients and couriers: a few calls at a time, and none is awaited for long."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(MOST_CALLS)

    async def call(self, method: Callable[P, T], *args: P.args, **keywords: P.kwargs) -> T:
        """If the store fails the call, a client may be told to try again."""
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._places.acquire()
                running = in_thread(partial(method, *args, **keywords))
                running.add_done_callback(lambda _: self._places.release())
                return await asyncio.shield(running)
        except (StoreError, TimeoutError):
            raise Refusal(
                Code.UNAVAILABLE, "the server cannot reach its store; try again"
            ) from None
