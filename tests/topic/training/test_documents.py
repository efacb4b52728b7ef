import gzip
import io
import os
from urllib.parse import quote_plus

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from focuscrawl.topic.training.documents import from_path
from tests.support.pages import bird_page, prose


def warc(compress):
    buffer = io.BytesIO()
    writer = WARCWriter(buffer, gzip=compress)
    for name, status, kind, body in [
        ("robots.txt", "200 OK", "text/plain", "User-agent: *"),
        ("a", "200 OK", "text/html", bird_page("a")),
        ("gone", "404 Not Found", "text/html", "No such page"),
        ("logo", "200 OK", "image/png", "..."),
        ("b", "200 OK", "text/plain", prose("b", words=2400)),
    ]:
        fields = [("Content-Type", kind), ("Content-Encoding", "gzip")]
        headers = StatusAndHeaders(status, fields, protocol="HTTP/1.1")
        packed = gzip.compress(body.encode())
        writer.write_record(
            writer.create_warc_record(
                f"http://a.test/{name}",
                "response",
                io.BytesIO(packed),
                len(packed),
                http_headers=headers,
            )
        )
    return buffer.getvalue()


def test_a_folder_is_read_to_any_depth_and_what_is_unusable_is_named(tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    (tmp_path / "page_files").mkdir()
    for name in ("page.html", "page_files/advert.html", ".hidden"):
        (tmp_path / name).write_text(bird_page("a"))
    (tmp_path / "deep/er/notes.txt").write_text(prose("b"), encoding="utf-16")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "absent")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "blank.html").write_text("<html><body> </body></html>")
    (tmp_path / "photo").write_bytes(b"\x89PNG" + bytes(100))
    found = {os.path.relpath(one.source, tmp_path): one.page for one in from_path(tmp_path)}
    assert found.pop("page.html").title == "Bird notes a"
    assert "feather" in found.pop("deep/er/notes.txt").text
    assert found == {
        "blank.html": "no text",
        "dangling": "no such file or directory",
        "photo": "binary data",
    }


def test_an_escaped_file_name_gives_the_url(tmp_path):
    url = "https://a.test/owls?kind=barn%20owl&as=.json"
    (tmp_path / quote_plus(url)).write_text(bird_page("a"))
    assert [one.page.url for one in from_path(tmp_path)] == [url]


@pytest.mark.parametrize(
    "content", [warc(False), warc(True), gzip.compress(warc(False))], ids=["plain", "gz", "whole"]
)
def test_an_archive_gives_its_pages_and_says_if_it_is_cut_short(tmp_path, content):
    path = tmp_path / "archive"
    path.write_bytes(content)
    found = list(from_path(path, True))
    assert [one.page.url for one in found] == ["http://a.test/a", "http://a.test/b"]
    assert all(one.label and "feather" in one.page.text for one in found)
    path.write_bytes(content[:-500])
    *before, last = from_path(path)
    assert [one.source for one in before] == ["http://a.test/a"]
    assert "cut short" in last.page
