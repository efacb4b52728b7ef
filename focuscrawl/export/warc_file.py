"""Stored responses as WARC."""

import re
from http.client import responses
from io import BytesIO
from typing import BinaryIO
from urllib.parse import quote

from focuscrawl import __version__
from focuscrawl.job.corpus import timestamp
from focuscrawl.job.pages import StoredResponse

# These describe the body as it travelled, and the job holds it decoded.
_TRANSPORT_HEADERS = frozenset(
    {"content-encoding", "transfer-encoding", "content-length", "trailer"}
    | {"content-md5", "digest", "content-digest", "repr-digest"}
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_NOT_PLAIN_ASCII = re.compile(r"[^\t -~]+")


class WarcFile:
    def __init__(self, file: BinaryIO, compressed: bool) -> None:
        from warcio.warcwriter import WARCWriter

        # It compresses each record by itself, so that an index can point into the file.
        self._writer = WARCWriter(file, gzip=compressed)
        about = {
            "software": f"focuscrawl/{__version__}",
            "format": "WARC File Format 1.0",
            "robots": "obey",
            "description": "Bodies are stored after content decoding, and cookies are left out.",
        }
        self._writer.write_record(self._writer.create_warcinfo_record("", about))

    def add_response(self, response: StoredResponse, fetched_at: float) -> None:
        from warcio.statusandheaders import StatusAndHeaders

        status = f"{response.status} {responses.get(response.status, 'OK')}"
        record = self._writer.create_warc_record(
            response.url,
            "response",
            payload=BytesIO(response.body),
            length=len(response.body),
            http_headers=StatusAndHeaders(status, _headers(response), protocol="HTTP/1.1"),
            warc_headers_dict={"WARC-Date": timestamp(fetched_at)},
        )
        self._writer.write_record(record)

    def add_deletion(self, url: str) -> None:
        fields = b"deleted: true\r\n"
        self._writer.write_record(
            self._writer.create_warc_record(url, "metadata", BytesIO(fields), len(fields))
        )


def _headers(response: StoredResponse) -> list[tuple[str, str]]:
    kept = [
        (name.title(), _NOT_PLAIN_ASCII.sub(lambda match: quote(match[0]), value))
        for name, values in response.headers.items()
        if name not in _TRANSPORT_HEADERS and _HEADER_NAME.fullmatch(name)
        for value in values.split("\n")
    ]
    return [*kept, ("Content-Length", str(len(response.body)))]
