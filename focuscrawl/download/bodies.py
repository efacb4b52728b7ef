"""Bounding the bytes of the pages that are in memory, from their download to their commit."""

import asyncio
from collections import deque
from typing import ClassVar
from weakref import WeakKeyDictionary

from focuscrawl.config.policy import BYTES_IN_FLIGHT
from focuscrawl.scheduler import FocusScheduler

MEMORY_BYTES = 512 * 1024  # a longer body waits in a temporary file


class BodyBudget:
    """Lets downloaded bodies into memory in turn, while those there are under the budget.

    No download waits for it, so a slow host holds none of it. Each lease that has called `hold`
    must call `release`.
    """

    _of_crawl: ClassVar[WeakKeyDictionary[FocusScheduler, "BodyBudget"]] = WeakKeyDictionary()

    def __init__(self) -> None:
        self._held: dict[int, int] = {}
        self._total = 0
        self._waiting: deque[tuple[int, int, asyncio.Future[None]]] = deque()

    @classmethod
    def of(cls, scheduler: FocusScheduler) -> "BodyBudget":
        return cls._of_crawl.setdefault(scheduler, cls())

    async def hold(self, lease_id: int, size: int) -> None:
        self.release(lease_id)  # A project's middleware may have asked again.
        if self._total < BYTES_IN_FLIGHT:
            self._set(lease_id, size)
        else:
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append((lease_id, size, turn))
            await turn

    def resize(self, lease_id: int, size: int) -> None:
        self._set(lease_id, size)
        while self._waiting and self._total < BYTES_IN_FLIGHT:
            lease_id, size, turn = self._waiting.popleft()
            if not turn.cancelled():
                self._set(lease_id, size)
                turn.set_result(None)

    def release(self, lease_id: int) -> None:
        self.resize(lease_id, 0)

    def _set(self, lease_id: int, size: int) -> None:
        self._total += size - self._held.pop(lease_id, 0)
        if size:
            self._held[lease_id] = size
