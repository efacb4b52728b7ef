"""Responses that were fetched before, from earlier jobs and WARC files, for `--reuse`."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from focuscrawl.errors import FocusCrawlError
from focuscrawl.extract.errors import Unreadable
from focuscrawl.inputs.textfile import typed_path
from focuscrawl.job.packing import compress, decompress
from focuscrawl.job.pages import NO_TRAINING, StoredResponse
from focuscrawl.job.store import is_database_url, open_job
from focuscrawl.job.url_record import key_number
from focuscrawl.topic.training.warc import captures, is_warc
from focuscrawl.urls import resolve

_REDIRECTS = (301, 302, 303, 307, 308)
_GONE = (404, 410)
_PROGRESS_SECONDS = 2.0


class ArchivedResponse(NamedTuple):
    response: StoredResponse
    fetched_at: float
    no_training: bool = False  # which its robots.txt may have said


class Archive(Protocol):
    def get(self, key: int) -> ArchivedResponse | None:
        """A page, a redirect or a 404, by its URL's key. Other errors are not worth keeping."""

    def page_urls(self) -> Iterator[str]: ...

    def seeds(self) -> list[str]: ...

    def close(self) -> None: ...


class Archives:
    """Looks a URL up in all of them. A page beats any other answer, and a later one an earlier."""

    def __init__(self, sources: Sequence[str], max_bytes: int, notify: Callable[[str], None]):
        self._archives: list[Archive] = []
        try:
            for source in sources:
                is_file = not is_database_url(source) and typed_path(source).is_file()
                self._archives.append(
                    WarcArchive(typed_path(source), max_bytes, notify)
                    if is_file
                    else JobArchive(source)
                )
        except BaseException:
            self.close()
            raise

    def get(self, url: str) -> ArchivedResponse | None:
        key = key_number(url)
        found = filter(None, (archive.get(key) for archive in self._archives))
        best = max(found, key=lambda one: (one.response.status < 300, one.fetched_at), default=None)
        if best and best.response.url != url and best.response.status < 300:
            # Another spelling of the URL, against which its relative links must be read.
            return best._replace(response=_redirect(url, best.response.url))
        return best and best._replace(response=best.response._replace(url=url))

    def seeds(self, every_page: bool) -> list[str]:
        urls = (one.page_urls() if every_page else one.seeds() for one in self._archives)
        return list(dict.fromkeys(url for some in urls for url in some))

    def close(self) -> None:
        for archive in self._archives:
            archive.close()


class JobArchive:
    """It only reads, and only what every format has, so the job is not migrated."""

    def __init__(self, location: str) -> None:
        if "://" not in location and not typed_path(location).exists():
            raise FocusCrawlError(
                f"--reuse takes a job or a WARC file, and there is no {location}."
            )
        self._job = open_job(location, read_only=True)

    def get(self, key: int) -> ArchivedResponse | None:
        rows = self._job.database.query(
            "SELECT own.id, own.url, own.reason, target.url, fetched_at, gone, metadata"
            " FROM urls AS own LEFT JOIN urls AS target ON target.id = own.target"
            " LEFT JOIN pages ON pages.id = own.id WHERE own.key = ?",
            key,
        )
        for url_id, url, reason, target, fetched_at, gone, metadata in rows:
            if target:
                return ArchivedResponse(_redirect(url, target), 0)
            if fetched_at is not None and not gone:
                no_training = NO_TRAINING in json.loads(metadata).get("opt_out", ())
                return ArchivedResponse(self._job.pages.response(url_id), fetched_at, no_training)
            if reason in (f"HTTP {status}" for status in _GONE):
                return ArchivedResponse(StoredResponse(url, b"", {}, int(reason[-3:])), 0)
        return None

    def page_urls(self) -> Iterator[str]:
        sql = "SELECT url FROM pages WHERE gone = 0 ORDER BY seq"
        return (row[0] for row in self._job.database.query(sql))

    def seeds(self) -> list[str]:
        return list(self._job.seeds().values())

    def close(self) -> None:
        self._job.close()


class WarcArchive:
    """Its responses are copied to a temporary database: a WARC gzipped whole cannot be sought."""

    def __init__(self, path: Path, max_bytes: int, notify: Callable[[str], None]) -> None:
        self._index = sqlite3.connect("", check_same_thread=False)
        try:
            if not is_warc(path):
                raise FocusCrawlError(f"{path} is no WARC file. For a job, name its folder.")
            self._load(path, max_bytes, notify)
        except Unreadable as damage:
            notify(f"Reuse: in {path}, {damage}.")
        except (OSError, sqlite3.Error) as error:
            raise FocusCrawlError(
                f"Cannot read {path} ({error}). It needs as much room again in $TMPDIR."
            ) from error

    def _load(self, path: Path, max_bytes: int, notify: Callable[[str], None]) -> None:
        self._index.execute("CREATE TABLE responses (key, status, fetched_at, url, headers, body)")
        self._index.execute("CREATE INDEX by_key ON responses (key)")
        shown_at, undated = time.monotonic(), path.stat().st_mtime
        for count, one in enumerate(captures(path, max_bytes, (*_REDIRECTS, *_GONE)), 1):
            if (url := resolve(one.url)) and one.complete and len(one.body) <= max_bytes:
                head = (key_number(url), one.status, one.captured_at or undated, url)
                self._index.execute(
                    "INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?)",
                    (*head, json.dumps(one.headers), compress(one.body)),
                )
            if time.monotonic() - shown_at > _PROGRESS_SECONDS:
                shown_at = time.monotonic()
                notify(f"Reuse: {count:,} responses read from {path}.")

    def get(self, key: int) -> ArchivedResponse | None:
        for url, body, headers, status, fetched_at in self._index.execute(
            "SELECT url, body, headers, status, fetched_at FROM responses WHERE key = ?"
            " ORDER BY status < 300 DESC, fetched_at DESC, rowid LIMIT 1",
            [key],
        ):
            response = StoredResponse(url, decompress(body), json.loads(headers), status)
            return ArchivedResponse(response, fetched_at)
        return None

    def page_urls(self) -> Iterator[str]:
        return (
            row[0] for row in self._index.execute("SELECT url FROM responses WHERE status < 300")
        )

    def seeds(self) -> list[str]:
        return []

    def close(self) -> None:
        self._index.close()


def _redirect(url: str, target: str) -> StoredResponse:
    return StoredResponse(url, b"", {"location": target}, 302)
