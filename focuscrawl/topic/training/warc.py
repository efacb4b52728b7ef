"""The documents in a WARC file."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from focuscrawl.extract.errors import Unreadable
from focuscrawl.topic.training.http_body import decode_body


class Capture(NamedTuple):
    url: str
    body: bytes
    headers: dict[str, str]
    status: int = 200
    captured_at: float | None = None
    complete: bool = True  # False if the download broke off, or its crawler cut it short


class _Unpacked(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        # A plain `read` drops what it has unpacked when it then meets damage.
        return self.read1(-1 if size is None else size)


def is_warc(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    try:
        if start.startswith(b"\x1f\x8b"):
            start = zlib.decompressobj(wbits=31).decompress(start, 16)
    except zlib.error:
        return False
    return start.startswith((b"WARC/1.", b"WARC/0."))


def captures(path: Path, max_bytes: int, other_statuses: Collection[int] = ()) -> Iterator[Capture]:
    """Successful responses, resources and text conversions, each cut one byte past the limit.

    Raises `Unreadable` where the file is damaged, after yielding all that came before.
    """
    from warcio.archiveiterator import ArchiveIterator

    count = 0
    with path.open("rb") as file:
        # Unpacked here, as warcio refuses a file that was gzipped whole rather than by record.
        stream = _Unpacked(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        try:
            for record in ArchiveIterator(stream):
                capture = _capture(record, max_bytes, {200, 203, *other_statuses})
                while record.raw_stream.read(1 << 20):
                    pass
                if getattr(record.raw_stream, "limit", 0):
                    raise EOFError
                count += 1
                if capture:
                    yield capture
            stream.read(1)  # warcio takes gzip data that is cut short for the file's end
        except Exception as error:  # warcio's own errors derive from nothing narrower
            raise Unreadable(f"the rest is cut short or damaged, after {count} records") from error


def _capture(record: Any, max_bytes: int, statuses: Collection[int]) -> Capture | None:
    url = record.rec_headers.get_header("WARC-Target-URI", "").strip("<>")
    if not url.lower().startswith(("http://", "https://")) or url.endswith("/robots.txt"):
        return None
    headers: dict[str, str] = {}
    status, captured_at = 200, None
    if record.rec_type in ("resource", "conversion"):
        headers["content-type"] = record.content_type or ""
    elif record.rec_type == "response" and (status := _status(record.http_headers)) in statuses:
        for name, value in record.http_headers.headers:
            name = name.lower()
            headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    else:
        return None
    with suppress(ValueError):
        captured_at = datetime.fromisoformat(record.rec_headers.get("WARC-Date", "")).timestamp()
    most = 2 * max_bytes  # with room for the chunks' sizes
    stored = record.raw_stream.read(most + 1)
    body, complete = decode_body(stored, headers, max_bytes + 1)
    is_part = any(name in record.rec_headers for name in ("WARC-Truncated", "WARC-Segment-Number"))
    complete &= len(stored) <= most and not is_part
    return Capture(url, body, headers, status, captured_at, complete)


def _status(http_headers: Any) -> int:
    code = http_headers.get_statuscode() if http_headers else ""
    return int(code) if code.isdecimal() else 0
