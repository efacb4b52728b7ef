"""Writing a file so that it is whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from focuscrawl.errors import FocusCrawlError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path beside `path`, which takes its place if the block succeeds."""
    if _is_stream(path):
        yield path
        return
    target = path.resolve()
    scratch = _scratch_path(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("ab") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def check_writable(path: Path) -> None:
    """Fail now, rather than after the work whose result goes to `path`."""
    if _is_stream(path):
        return
    if path.is_dir():
        raise FocusCrawlError(f"Cannot write {path}: it is a folder. Name a file.")
    scratch = _scratch_path(path.resolve())
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        scratch.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


def _is_stream(path: Path) -> bool:
    try:
        return path.is_char_device() or path.is_fifo()
    except OSError as error:
        raise _unwritable(path, error) from error


def _scratch_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.part")


def _unwritable(path: Path, error: OSError) -> FocusCrawlError:
    cause = "part of that path is a file" if isinstance(error, FileExistsError) else error.strerror
    return FocusCrawlError(f"Cannot write {path}: {cause or error}. Choose another place.")
