"""A time limit on a PostgreSQL server's answer.

The kernel of a frozen server still acknowledges every packet, so no TCP timeout fires, and the
server's own timeouts are frozen with it.
"""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg


@contextmanager
def time_limit(connection: "psycopg.Connection[Any]", seconds: float | None) -> Iterator[None]:
    """Past it, the connection is cut, and the block raises `psycopg.OperationalError`."""
    if seconds is None:
        yield
        return
    expired = threading.Event()
    with socket.socket(fileno=os.dup(connection.fileno())) as wire:

        def cut() -> None:
            expired.set()
            with suppress(OSError):
                wire.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        except psycopg.Error:
            if not expired.is_set():
                raise
            connection.close()
            raise psycopg.OperationalError(f"no answer for {seconds:.0f} s") from None
        finally:
            timer.cancel()
            timer.join()
