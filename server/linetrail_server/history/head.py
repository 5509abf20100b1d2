"""The newest cursor of the outbox that this server knows of."""

from __future__ import annotations

import asyncio


class Head:
    """It only rises. A store that falls behind it is made to skip ahead."""

    def __init__(self) -> None:
        self.cursor = 0
        self._risen = asyncio.Event()

    def reach(self, cursor: int) -> None:
        if cursor > self.cursor:
            self.cursor = cursor
            self._risen.set()
            self._risen = asyncio.Event()

    async def passes(self, cursor: int) -> None:
        while self.cursor <= cursor:
            await self._risen.wait()
