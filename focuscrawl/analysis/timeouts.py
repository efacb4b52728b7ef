"""A timeout that does not count the time for which the crawl is suspended."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_LONGEST_TICK = 1.0
_LEAST_TICKS = 4


@asynccontextmanager
async def awake_timeout(seconds: float) -> AsyncIterator[None]:
    """`asyncio.timeout`, counted in ticks: an hour of Ctrl-Z or of sleep costs only one."""
    loop = asyncio.get_running_loop()
    ticks = max(math.ceil(seconds / _LONGEST_TICK), _LEAST_TICKS)
    timer: asyncio.TimerHandle

    def tick(left: int) -> None:
        nonlocal timer
        if left:
            timer = loop.call_later(seconds / ticks, tick, left - 1)
        else:
            timeout.reschedule(loop.time())

    async with asyncio.timeout(None) as timeout:
        timer = loop.call_later(seconds / ticks, tick, ticks - 1)
        try:
            yield
        finally:
            timer.cancel()
