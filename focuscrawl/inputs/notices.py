"""Telling the user that a file will take a while."""

from collections.abc import Callable
from pathlib import Path

from focuscrawl.inputs.textfile import MEGABYTE, exists, typed_path

_LARGE_MEGABYTES = 5


def announce_if_large(name: Path | str | None, notify: Callable[[str], None]) -> None:
    path = typed_path(str(name or ""))
    if name and exists(path) and (size := path.stat().st_size // MEGABYTE) >= _LARGE_MEGABYTES:
        notify(f"Reading {name} ({size:,} MB)...")
