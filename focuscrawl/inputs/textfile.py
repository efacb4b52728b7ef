"""A user's text file, whatever its encoding and line ends."""

import codecs
import gzip
import os
import re
import zlib
from pathlib import Path

from focuscrawl.errors import FocusCrawlError

MEGABYTE = 1024 * 1024
DEFAULT_LIMIT = 64 * MEGABYTE

# UTF-32's marks come first, because one of them starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OFFICE_FILES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_LEGACY_CHARSETS = [f"cp{number}" for number in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257)]
_LEGACY_CHARSETS += ["gb18030", "big5", "cp932", "cp949"]


def mistake_at(path: Path | str, line: int, problem: str) -> FocusCrawlError:
    return FocusCrawlError(f"{path}, line {line}: {problem}")


def quoted(value: str) -> str:
    """A value from a file, short enough for a message."""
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
    text = _decode(content)
    if text is None or text[:1000].count("\0") > 2:
        raise FocusCrawlError(f"{path} is not a text file. Save it as UTF-8 text.")
    # Files that were joined together have marks in the middle; DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").replace("\0", "").rstrip("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decode(content: bytes) -> str | None:
    try:
        return content.decode(_unicode_encoding(content))
    except UnicodeDecodeError:
        return None if b"\0" in content else _decode_legacy(content)


def _unicode_encoding(content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero byte beside each ASCII character.
    even, odd = content[0:400:2].count(0), content[1:400:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + 2:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _decode_legacy(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    lenient = content.decode(errors="replace")
    broken = lenient.count("\ufffd")
    if len(content) - len(lenient) > 4 * broken:  # UTF-8 with a stray byte or two
        return lenient
    sample = b"\n".join(line for line in content[:MEGABYTE].splitlines() if not line.isascii())
    matches = list(from_bytes(sample or content, cp_isolation=_LEGACY_CHARSETS))
    # A few accents say too little for a guess to beat the commonest charset.
    if not matches or any(
        "cp1252" in match.could_be_from_charset and match.chaos <= matches[0].chaos and broken < 20
        for match in matches
    ):
        western = sample.decode("latin-1")
        # Turkish differs in letters that only Icelandic would use, and then with á, í and ó.
        turkish = re.search("[ðýþÝÞ]", western) and not re.search("[áíó]", western)
        return content.decode("cp1254" if turkish else "cp1252", errors="replace")
    return content.decode(matches[0].encoding, errors="replace")
