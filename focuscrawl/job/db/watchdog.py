"""A time limit on a PostgreSQL server's answer.

The kernel of a frozen server still acknowledges every packet, so no TCP timeout fires, and the
server's own timeouts are frozen with it.
"""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psycopg

_TICK_SECONDS = 0.25


@dataclass(slots=True, eq=False)
class _Wait:
    connection: "psycopg.Connection[Any]"
    seconds: float
    is_excused: Callable[[], bool]
    waited: float = 0.0  # in ticks' time, so that a suspension of this process does not count
    was_cut: bool = False


class _Watchdog:
    """One thread serves every wait: starting one for each would slow a crawl's steps."""

    def __init__(self) -> None:
        self._lock, self._waits = threading.Lock(), set[_Wait]()
        self._is_running = False

    def add(self, wait: _Wait) -> None:
        with self._lock:
            self._waits.add(wait)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    def remove(self, wait: _Wait) -> None:
        with self._lock:
            self._waits.remove(wait)

    def _run(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                for wait in self._waits:
                    was_due = wait.waited >= wait.seconds
                    wait.waited += _TICK_SECONDS
                    if wait.waited >= wait.seconds and not was_due:
                        # An excuse is asked of the server, and so has a time limit of its own.
                        threading.Thread(target=self._expire, args=(wait,), daemon=True).start()

    def _expire(self, wait: _Wait) -> None:
        is_excused = wait.is_excused()
        with self._lock, suppress(OSError, psycopg.Error):
            if is_excused:
                wait.waited = 0
            elif wait in self._waits:
                wait.was_cut = True
                with socket.socket(fileno=os.dup(wait.connection.fileno())) as wire:
                    wire.shutdown(socket.SHUT_RDWR)


_WATCHDOG = _Watchdog()


@contextmanager
def time_limit(
    connection: "psycopg.Connection[Any]",
    seconds: float | None,
    is_excused: Callable[[], bool] = lambda: False,
) -> Iterator[None]:
    """Past it, the connection is cut, and the block raises `psycopg.OperationalError`.

    `is_excused` is asked first, on another thread. If it is true, the time starts again.
    """
    if seconds is None:
        yield
        return
    wait = _Wait(connection, seconds, is_excused)
    _WATCHDOG.add(wait)
    try:
        yield
    except psycopg.Error:
        if not wait.was_cut:
            raise
        connection.close()
        raise psycopg.OperationalError(f"no answer for {seconds:.0f} s") from None
    finally:
        _WATCHDOG.remove(wait)
