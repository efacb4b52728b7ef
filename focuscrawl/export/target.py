"""Where an export goes, and the format that its name asks for."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.formats import JsonLinesWriter, ParquetWriter, WarcWriter, Writer
from focuscrawl.export.records import require
from focuscrawl.files import check_writable, replacing
from focuscrawl.job.sqlite import FILE_NAME

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


@dataclass(frozen=True, slots=True)
class Target:
    path: Path | None  # None for standard output
    writer: type[Writer] = JsonLinesWriter
    compressed: bool = False

    def check(self, inputs: Iterable[str | None] = ()) -> None:
        """Fail now if it could not be written, or if it is one of these inputs."""
        if self.path is None:
            return
        if self.writer.requires:
            require(*self.writer.requires, f"Writing {self.path}")
        real = os.path.realpath(self.path)
        taken = {os.path.realpath(name) for name in inputs if name}
        if real in taken or Path(real).name.startswith(FILE_NAME):
            raise FocusCrawlError(
                f"Cannot write {self.path}: this command uses it for something else."
                " Give -o another name."
            )
        check_writable(self.path)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A file is whole or untouched. WARC is left to compress itself."""
        try:
            with _replacement(self.path) if self.path else _standard_output() as file:
                if self.compressed and self.writer is not WarcWriter:
                    # With no name or time in its header, the same pages give the same bytes.
                    with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                        yield cast(BinaryIO, packed)
                else:
                    yield file
        except BrokenPipeError:
            raise
        except OSError as error:
            place = self.path or "to standard output"
            raise FocusCrawlError(f"Cannot write {place}: {error.strerror or error}.") from error


def target_named(name: str) -> Target:
    if name in _STANDARD_OUTPUT:
        return Target(None)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)
    if os.path.isdir(path) or name.endswith(("/", os.sep)):  # noqa: PTH112 (Path's can raise)
        raise FocusCrawlError(f"Cannot write {name}: it is a folder. Name a file.")
    lower = path.name.lower()
    compressed = lower.endswith(".gz")
    suffix, writers = Path(lower.removesuffix(".gz")).suffix, Writer.__subclasses__()
    found = next((writer for writer in writers if suffix in writer.suffixes), None)
    if found is None or (compressed and found is ParquetWriter):
        raise FocusCrawlError(
            f"Cannot tell a format from the name {name}. End it with one of"
            f" {', '.join(writer.suffixes[0] for writer in writers)}; all but Parquet may add .gz."
        )
    return Target(path, found, compressed)


@contextmanager
def _replacement(path: Path) -> Iterator[BinaryIO]:
    with replacing(path) as scratch, scratch.open("wb") as file:
        yield file


def _standard_output() -> BinaryIO:
    sys.stdout.flush()
    # A buffer of our own, so that a failed write is not tried again as Python exits.
    return open(sys.stdout.fileno(), "wb", closefd=False)
