"""Bodies as crawlers archive them, read for training and for `--reuse`."""

import gzip
import io
import zlib
from contextlib import closing

import brotli
import pytest
from warcio.warcwriter import WARCWriter

from focuscrawl.job.db.packing import zstd
from focuscrawl.job.pages.archives import Archives
from focuscrawl.topic.training.documents import from_path
from tests.support.pages import bird_page

URL = "http://a.test/"
PAGE = bird_page("whole").encode()
GZIP, HALF = gzip.compress(PAGE), len(PAGE) // 2


def chunked(data, line_end=b"\r\n", extension=b"", trailer=b""):
    parts = [data[at : at + 99] for at in range(0, len(data), 99)]
    framed = (b"%X%s%s%s%s" % (len(one), extension, line_end, one, line_end) for one in parts)
    return b"".join(framed) + b"0" + line_end + trailer + line_end


def read(tmp_path, head, body, fields=None):
    """What training and what `--reuse` make of one response."""
    path = tmp_path / "a.warc"
    data = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{head}\r\n\r\n".encode() + body
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        writer.write_record(
            writer.create_warc_record(
                URL, "response", io.BytesIO(data), len(data), warc_headers_dict=fields
            )
        )
    (document,) = from_path(path)
    with closing(Archives([str(path)], 10**6, print)) as archives:
        return document.page, archives.get(URL)


WHOLE = {
    "exact length": (f"Content-Length: {len(PAGE)}", PAGE),
    "repeated length": (f"Content-Length: {len(PAGE)}\r\ncontent-length: {len(PAGE)}", PAGE),
    "no number": ("Content-Length: unknown", PAGE),
    "capitals": ("Transfer-Encoding: Chunked", chunked(PAGE)),
    "bare line ends": ("transfer-encoding: CHUNKED", chunked(PAGE, b"\n")),
    "trailer": ("Transfer-Encoding: chunked", chunked(PAGE, b"\r\n", b" ;a=b", b"Age: 1\r\n")),
    "chunks outrank a length": (
        "Transfer-Encoding: chunked\r\nContent-Length: 99999",
        chunked(PAGE),
    ),
    "two transfer codings": ("Transfer-Encoding: gzip, chunked", chunked(GZIP)),
    "chunked gzip": ("Transfer-Encoding: Chunked\r\nContent-Encoding: GZIP", chunked(GZIP)),
    "two codings": ("Content-Encoding: gzip, br", brotli.compress(GZIP)),
    "two members": ("Content-Encoding: gzip", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:])),
    "raw deflate": ("Content-Encoding: deflate", zlib.compress(PAGE, wbits=-15)),
    "stored joined": ("Transfer-Encoding: chunked", PAGE),
    **{
        f"stored without {name}": (f"Content-Encoding: {name}\r\nContent-Length: {HALF}", PAGE)
        for name in ("gzip", "deflate", "br", "zstd")
    },
}
CUT = {
    "under its length": (f"Content-Length: {len(PAGE)}", PAGE[:-40]),
    "empty": (f"Content-Length: {len(PAGE)}", b""),
    "in a chunk": ("Transfer-Encoding: chunked", chunked(PAGE)[:-40]),
    "no last chunk": ("Transfer-Encoding: chunked", chunked(PAGE)[:-5]),
    "gzip": ("Content-Encoding: gzip", GZIP[:-40]),
    "damaged gzip": ("Content-Encoding: gzip", GZIP[:99] + bytes(9) + GZIP[108:]),
    "deflate": ("Content-Encoding: deflate", zlib.compress(PAGE)[:-40]),
    "br": ("Content-Encoding: br", brotli.compress(PAGE)[:-40]),
    "zstd": ("Content-Encoding: zstd", zstd.compress(PAGE)[:-40]),
    "marked": ("Age: 1", PAGE, {"WARC-Truncated": "time"}),
    "a segment": ("Age: 1", PAGE, {"WARC-Segment-Number": "1"}),
}


@pytest.mark.parametrize("case", WHOLE)
def test_a_whole_body_is_read_as_it_was_served(tmp_path, case):
    page, reused = read(tmp_path, *WHOLE[case])
    assert page.title.startswith("Bird") and reused.response.body == PAGE


@pytest.mark.parametrize("case", CUT)
def test_a_part_of_a_page_is_named_and_left_out(tmp_path, capsys, case):
    assert read(tmp_path, *CUT[case]) == ("truncated in the archive", None)
    assert "1 truncated" in capsys.readouterr().out
