"""Telling the user that a file will take a while."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from focuscrawl.inputs.textfile import MEGABYTE, exists, typed_path

_LARGE_MEGABYTES = 5
_LINE_SECONDS = 2.0
_Item = TypeVar("_Item")


def announce_if_large(name: Path | str | None, notify: Callable[[str], None]) -> None:
    path = typed_path(str(name or ""))
    if name and exists(path) and (size := path.stat().st_size // MEGABYTE) >= _LARGE_MEGABYTES:
        notify(f"Reading {name} ({size:,} MB)...")


class ReadingProgress:
    """A line now and then while a file is read. A quick one prints nothing."""

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        self._path, self._notify = path, notify
        self._line_at = time.monotonic() + _LINE_SECONDS

    def counting(self, items: Iterable[_Item], what: str) -> Iterator[_Item]:
        for done, item in enumerate(items):
            if time.monotonic() >= self._line_at:
                self._line_at = time.monotonic() + _LINE_SECONDS
                self._notify(f"Reading {self._path}: {done:,} {what} so far.")
            yield item
