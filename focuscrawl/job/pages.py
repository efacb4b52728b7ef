"""Storing fetched pages, and the index that finds their duplicates."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import NamedTuple

from focuscrawl.extract.fingerprint import Fingerprint, near_duplicates
from focuscrawl.job.counters import Counters
from focuscrawl.job.database import Database
from focuscrawl.job.packing import decompress, pack_ids, unpack_ids
from focuscrawl.job.url_record import digest
from focuscrawl.records import Metadata, Page
from focuscrawl.urls import site_of

_HOUR = 3600.0
FIRST_REVISIT, SOONEST_REVISIT, LATEST_REVISIT = 24 * _HOUR, _HOUR, 60 * 24 * _HOUR
# Pages of one template can share a hash by the thousand; only so many are compared.
_COMPARED_PER_HASH = 20
_METADATA = [field.name for field in fields(Metadata)]


class AnalysedPage(NamedTuple):
    """A response as it is stored. The page's texts and links are left out: they are large."""

    page: Page
    status: int
    headers: dict[str, str]
    fingerprint: Fingerprint
    word_count: int
    features: bytes
    category: str
    packed_text: bytes
    packed_body: bytes


class StoredResponse(NamedTuple):
    """What `extract` needs to read a page again. The body is after content decoding."""

    url: str
    body: bytes
    headers: dict[str, str]
    status: int


class Pages:
    """The stored pages, by their URL's id. Of pages with one text, all but one are duplicates."""

    def __init__(self, database: Database, counters: Counters) -> None:
        self._database, self._counters = database, counters

    def find_original(self, page_id: int, fingerprint: Fingerprint) -> int | None:
        """The earliest other page with the same text, or nearly."""
        marks = _hashes(fingerprint)
        if not marks:
            return None
        one_mark = "SELECT page FROM (SELECT page FROM marks WHERE mark = ? LIMIT {}) AS few"
        suspects = " UNION ".join([one_mark.format(_COMPARED_PER_HASH)] * len(marks))
        ids = [row[0] for row in self._database.query(suspects, *marks) if row[0] != page_id]
        if not ids:
            return None
        for other, content_hash, sketch in self._database.query(
            "SELECT id, content_hash, sketch FROM pages JOIN contents USING (id)"
            " WHERE id = ANY(?) ORDER BY seq",
            ids,
        ):
            if content_hash == fingerprint.content_hash or (
                fingerprint.bands and sketch and near_duplicates(sketch, fingerprint.sketch)
            ):
                return int(other)
        return None

    def store(
        self,
        page_id: int,
        document: AnalysedPage,
        *,
        score: float,
        model: str,
        duplicate_of: int | None,
        links: Sequence[int],
        now: float,
    ) -> None:
        """Add a page, or replace it with what a revisit found."""
        page, fingerprint = document.page, document.fingerprint
        values = {
            "url": page.url,
            "site": site_of(page.url),
            "title": page.title,
            "language": page.language,
            "content_type": page.content_type,
            "word_count": document.word_count,
            "content_hash": fingerprint.content_hash,
            "category": document.category,
            "note": page.note,
            "metadata": json.dumps(_declared(page.metadata)),
            "first_score": score,
            "score": score,
            "model": model,
            "noindex": int(page.noindex),
            "duplicate_of": duplicate_of,
            "gone": 0,
            "fetched_at": now,
            "changed_at": now,
            "checked_at": now,
            "links": pack_ids(links),
        }
        earlier = self._database.query(
            "SELECT seq, added_at, revisit_after FROM pages WHERE id = ?", page_id
        )
        if earlier:
            seq, added_at, interval = *earlier[0][:2], max(SOONEST_REVISIT, earlier[0][2] / 2)
            self._database.execute("DELETE FROM pages WHERE id = ?", page_id)
            self._unindex(page_id)
            self._database.execute("DELETE FROM contents WHERE id = ?", page_id)
        else:
            seq = (self._database.query("SELECT max(seq) FROM pages")[0][0] or 0) + 1
            added_at, interval = now, FIRST_REVISIT
            self._counters.add("fetched")
        self._database.execute(
            f"INSERT INTO pages (id, seq, added_at, revisit_after, {', '.join(values)})"
            f" VALUES (?, ?, ?, ?{', ?' * len(values)})",
            *(page_id, seq, added_at, interval, *values.values()),
        )
        marks = _hashes(fingerprint)
        self._database.execute(
            "INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(page_id, document.status, json.dumps(document.headers), pack_ids(marks)),
            *(fingerprint.sketch, document.features, document.packed_text, document.packed_body),
        )
        if duplicate_of is None and not page.noindex:
            self._index(page_id, marks)
        if earlier:
            self._regroup_copies(page_id, now)

    def is_unchanged(self, page_id: int, document: AnalysedPage) -> bool:
        """In its text, and in what it permits."""
        page = document.page
        rows = self._database.query(
            "SELECT metadata FROM pages WHERE id = ? AND content_hash = ? AND title = ?"
            " AND noindex = ? AND gone = 0",
            *(page_id, document.fingerprint.content_hash, page.title, int(page.noindex)),
        )
        if not rows:
            return False
        before = json.loads(rows[0][0])
        permits = (before.get("license", ""), tuple(before.get("opt_out", ())))
        return permits == (page.metadata.license, page.metadata.opt_out)

    def mark_unchanged(self, page_id: int, now: float) -> None:
        """A revisit found nothing new, so the next one can wait longer."""
        self._database.execute(
            "UPDATE pages SET checked_at = ?, revisit_after = CASE WHEN revisit_after < ?"
            " THEN revisit_after * 2 ELSE ? END WHERE id = ?",
            *(now, LATEST_REVISIT / 2, LATEST_REVISIT, page_id),
        )

    def update_response(self, page_id: int, document: AnalysedPage, links: Sequence[int]) -> None:
        """Keep the latest response and links of a page whose text is unchanged."""
        self._database.execute("UPDATE pages SET links = ? WHERE id = ?", pack_ids(links), page_id)
        self._database.execute(
            "UPDATE contents SET headers = ?, body = ? WHERE id = ?",
            *(json.dumps(document.headers), document.packed_body, page_id),
        )

    def link_ids(self, page_id: int) -> tuple[int, ...]:
        rows = self._database.query("SELECT links FROM pages WHERE id = ?", page_id)
        return unpack_ids(rows[0][0]) if rows else ()

    def mark_gone(self, page_id: int, now: float) -> bool:
        """True if it was there until now."""
        self.mark_unchanged(page_id, now)
        sql = "UPDATE pages SET gone = 1, changed_at = ? WHERE id = ? AND gone = 0"
        was_there = bool(self._database.execute(sql, now, page_id))
        self._unindex(page_id)
        self._regroup_copies(page_id, now)
        return was_there

    def retire_moved(self, new_id: int, now: float) -> int:
        """Signature as gone the pages whose URLs now redirect to this one, and count them."""
        passed, arrived, retired = {new_id}, [new_id], 0
        while arrived:
            rows = self._database.query(
                "SELECT id FROM urls WHERE target = ANY(?) AND target IS NOT NULL", arrived
            )
            arrived = [row[0] for row in rows if row[0] not in passed]
            passed.update(arrived)
            retired += sum(self.mark_gone(page_id, now) for page_id in arrived)
        return retired

    def _regroup_copies(self, page_id: int, now: float) -> None:
        """Its copies look for an original again; the first to find none becomes one."""
        for copy, content_hash, sketch, packed in self._database.query(
            "SELECT id, content_hash, sketch, marks FROM pages JOIN contents USING (id)"
            " WHERE duplicate_of = ? AND gone = 0 ORDER BY seq",
            page_id,
        ):
            marks = unpack_ids(packed)
            original = self.find_original(copy, Fingerprint(content_hash, sketch, marks[1:]))
            self._database.execute(
                "UPDATE pages SET duplicate_of = ?, changed_at = ? WHERE id = ?",
                *(original, now, copy),
            )
            if original is None:
                self._index(copy, marks)

    def _index(self, page_id: int, marks: Iterable[int]) -> None:
        rows = [(mark, page_id) for mark in set(marks)]
        self._database.execute_many("INSERT INTO marks VALUES (?, ?)", rows)

    def _unindex(self, page_id: int) -> None:
        for (marks,) in self._database.query("SELECT marks FROM contents WHERE id = ?", page_id):
            self._database.execute(
                "DELETE FROM marks WHERE mark = ANY(?) AND page = ?",
                *(list(unpack_ids(marks)), page_id),
            )

    def exists(self, page_id: int) -> bool:
        return bool(self._database.query("SELECT 1 FROM pages WHERE id = ?", page_id))

    def response(self, page_id: int) -> StoredResponse:
        ((url, body, headers, status),) = self._database.query(
            "SELECT url, body, headers, status FROM pages JOIN contents USING (id) WHERE id = ?",
            page_id,
        )
        return StoredResponse(url, decompress(body), json.loads(headers), status)

    def live_headers(self, page_id: int) -> dict[str, str]:
        """The response headers of a page that is stored and not gone."""
        rows = self._database.query(
            "SELECT headers FROM pages JOIN contents USING (id) WHERE id = ? AND gone = 0", page_id
        )
        return json.loads(rows[0][0]) if rows else {}

    def links(self) -> Iterator[tuple[int, float, tuple[int, ...]]]:
        """The link graph in order of fetching: each page's id and score, and its targets' ids."""
        last = 0
        while rows := self._database.query(
            "SELECT seq, id, score, links FROM pages WHERE seq > ? ORDER BY seq LIMIT 500", last
        ):
            last = rows[-1][0]
            yield from ((row[1], row[2], unpack_ids(row[3])) for row in rows)

    def rescore(self, scores: dict[int, float], model: str, threshold: float, now: float) -> None:
        """A page that crosses the threshold counts as changed."""
        self._database.execute_many(
            "UPDATE pages SET changed_at = CASE WHEN (score >= ?) = (? = 1) THEN changed_at"
            " ELSE ? END, score = ?, model = ? WHERE id = ?",
            [
                (threshold, int(score >= threshold), now, float(score), model, page_id)
                for page_id, score in scores.items()
            ],
        )


def _declared(metadata: Metadata) -> dict[str, object]:
    return {name: value for name in _METADATA if (value := getattr(metadata, name))}


def _hashes(fingerprint: Fingerprint) -> list[int]:
    """The hash of the exact text, then its LSH bands."""
    if not fingerprint.content_hash:
        return []
    return [digest(fingerprint.content_hash), *fingerprint.bands]
