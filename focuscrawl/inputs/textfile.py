"""A user's text file, whatever its encoding and line ends."""

import gzip
import os
import re
import zlib
from pathlib import Path

from w3lib.encoding import html_encoding

from focuscrawl.errors import FocusCrawlError

MEGABYTE = 1024 * 1024
DEFAULT_LIMIT = 64 * MEGABYTE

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
    path = Path(path)
    too_big = FocusCrawlError(f"{path} is over the limit of {limit / MEGABYTE:g} MB.")
    try:
        if path.stat().st_size > limit:
            raise too_big
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = bytearray()
            while len(content) <= limit and (chunk := file.read(MEGABYTE)):
                content += chunk
    except FileNotFoundError:
        raise FocusCrawlError(f"There is no file {path}.") from None
    except IsADirectoryError:
        raise FocusCrawlError(f"{path} is a folder. Name a file.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FocusCrawlError(f"Cannot read {path}: {cause}.") from error
    if len(content) > limit:
        raise too_big
    return bytes(content)


def read_text(path: Path | str, limit: int = DEFAULT_LIMIT) -> str:
    """The file's text, without byte order marks and with "\\n" for every line end."""
    content = read_bytes(path, limit)
    if content.startswith(_OFFICE_FILES):
        raise FocusCrawlError(
            f"{path} is a spreadsheet, document or archive. Save it as CSV or plain text."
        )
    # Markup that a cell quotes must not declare the encoding of the file.
    text = content.decode(html_encoding(None, content.replace(b"<", b" ")), errors="replace")
    if text[:1000].count("\0") > 2:
        raise FocusCrawlError(f"{path} is not a text file. Save it as UTF-8 text.")
    # Files that were joined together have marks in the middle; DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").replace("\0", "").rstrip("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
