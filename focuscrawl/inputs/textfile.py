"""A user's text file, whatever its encoding and line ends."""

import codecs
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from w3lib.encoding import html_encoding

from focuscrawl.errors import FocusCrawlError

MEGABYTE = 1024 * 1024
DEFAULT_LIMIT = 64 * MEGABYTE
LONGEST_ROW = 32 * MEGABYTE  # characters

_OFFICE_FILES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")


def mistake_at(path: Path | str, line: int, problem: str) -> FocusCrawlError:
    return FocusCrawlError(f"{path}, line {line}: {problem}")


def quoted(value: str) -> str:
    """A value from a file, short enough for a message, and without a URL's password."""
    value = re.sub(r"[^\s/:]*:(?!/).*@", "...@", value[:1000])
    return repr(value if len(value) <= 70 else f"{value[:67]}...")


def typed_path(name: str) -> Path:
    """With "~" expanded, which a shell leaves alone in `-a seeds=~/x` and in a file."""
    try:
        return Path(name).expanduser()
    except (RuntimeError, ValueError):
        return Path(name)


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, False rather than an error for a name that no file could have."""
    return os.path.exists(path)  # noqa: PTH110


def read_bytes(path: Path | str, limit: int = DEFAULT_LIMIT) -> bytes:
    """The file's content, unpacked if its name ends in .gz."""
    return b"".join(_byte_blocks(Path(path), limit))


def read_text(path: Path | str, limit: int = DEFAULT_LIMIT) -> str:
    """The file's text, without byte order marks and with "\\n" for every line end."""
    return "".join(stream_text(path, limit)[1])


def stream_text(path: Path | str, limit: int = DEFAULT_LIMIT) -> tuple[str, Iterator[str]]:
    """That text's first megabyte, and all of it in blocks. A pipe will do, as it is read once."""
    blocks = _tidied(_decoded(Path(path), limit))
    head = next(blocks, "")
    return head, chain([head], blocks)


def split_lines(path: Path | str, blocks: Iterable[str]) -> Iterator[str]:
    """Without their line ends."""
    rest, count = "", 0
    for block in blocks:
        *lines, rest = (rest + block).split("\n")
        if len(lines[0] if lines else rest) > LONGEST_ROW:
            raise row_too_long(path, count + 1)
        count += len(lines)
        yield from lines
    if rest:
        yield rest


def row_too_long(path: Path | str, line: int) -> FocusCrawlError:
    return mistake_at(path, line, f"this row is over the limit of {LONGEST_ROW // MEGABYTE} MB.")


def _byte_blocks(path: Path, limit: int) -> Iterator[bytes]:
    too_big = FocusCrawlError(f"{path} is over the limit of {limit / MEGABYTE:g} MB.")
    try:
        if path.stat().st_size > limit:
            raise too_big
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while block := file.read(MEGABYTE):
                if (limit := limit - len(block)) < 0:
                    raise too_big
                yield block
    except FileNotFoundError:
        raise FocusCrawlError(f"There is no file {path}.") from None
    except IsADirectoryError:
        raise FocusCrawlError(f"{path} is a folder. Name a file.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FocusCrawlError(f"Cannot read {path}: {cause}.") from error


def _decoded(path: Path, limit: int) -> Iterator[str]:
    """The first block that is not ASCII decides the encoding."""
    decoder = None
    for number, block in enumerate(_byte_blocks(path, limit)):
        if not (decoder or block.isascii()):
            # Markup that a cell quotes must not declare the encoding of the file.
            encoding = html_encoding(None, block.replace(b"<", b" "))
            decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        text = decoder.decode(block) if decoder else block.decode()
        if not number and block.startswith(_OFFICE_FILES):
            raise FocusCrawlError(
                f"{path} is a spreadsheet, document or archive. Save it as CSV or plain text."
            )
        if not number and text[:1000].count("\0") > 2:
            raise FocusCrawlError(f"{path} is not a text file. Save it as UTF-8 text.")
        yield text
    if decoder:
        yield decoder.decode(b"", final=True)


def _tidied(blocks: Iterable[str]) -> Iterator[str]:
    held = ""
    for block in blocks:
        # Files that were joined together have marks in the middle; DOS ends a file with Ctrl-Z.
        text = held + block.replace("\ufeff", "").replace("\0", "").replace("\x1a", "")
        # A line end may go on in the next block.
        whole = text.removesuffix("\r").removesuffix("\r")
        held = text[len(whole) :]
        yield whole.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    yield "\n" * len(held)
