"""Keeping one page of each group of copies and versions as the original."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from focuscrawl.extract.fingerprint import Fingerprint, near_duplicates
from focuscrawl.job.canonical import (
    PageIdentity,
    canonical_key,
    is_preferred,
    may_be_version,
    shares_name,
    shares_text,
)
from focuscrawl.job.database import Database
from focuscrawl.job.packing import unpack_ids
from focuscrawl.job.url_record import digest, key_number

# Pages of one template can share a hash by the thousand; only so many are compared.
_COMPARED_PER_HASH = 20
_COMPARED_CLAIMS = 100
# More pages than this, each with a text of its own, name one canonical URL only by mistake.
_MOST_REWRITES = 8


class Grouping(NamedTuple):
    original: int | None = None  # the page that this one is a copy of
    displaced: tuple[PageIdentity, ...] = ()  # originals that become copies of this one
    released: tuple[int, ...] = ()  # copies by a canonical link that is no longer believed


class Duplicates:
    """The index of originals. A copy always points at an original, never at another copy."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.absent: set[int] = set()  # marks and canonical keys that no page is known to have

    def grouping(self, page: PageIdentity) -> Grouping:
        """Where a page belongs. Nothing changes until `apply`."""
        displaced = {one.id: one for one in self._versions_of(page)}
        same = self._same_text(page)
        if same and same.id not in displaced:
            if not is_preferred(page, same) or self.is_labelled(same.id):
                return Grouping(same.id)
            displaced[same.id] = same
        released: tuple[int, ...] = ()
        if not displaced and may_be_version(page) and (article := self._article(page)):
            versions, doubted = self._believed(article, [page])
            if versions:
                original = self._original_of(article.id)
                return Grouping(None if original == page.id else original)
            released = tuple(one.id for one in doubted if one.id != page.id)
        return Grouping(None, tuple(displaced.values()), released)

    def apply(self, page: PageIdentity, grouping: Grouping, now: float) -> None:
        """For a page that is stored with `grouping.original`, and is not in the index."""
        database = self._database
        if page.canonical:
            self.absent.discard(digest(page.canonical))
            database.execute(
                "INSERT INTO canonicals VALUES (?, ?) ON CONFLICT (page) DO NOTHING",
                *(page.id, digest(page.canonical)),
            )
        if grouping.original is None:
            self._index(page.id, set(hashes_of(page.fingerprint)))
        for other in grouping.displaced:
            self._unindex(other.id)
            database.execute(
                "UPDATE pages SET duplicate_of = ?, changed_at = ? WHERE id = ?"
                " OR (duplicate_of = ? AND duplicate_of IS NOT NULL)",
                *(page.id, now, other.id, other.id),
            )
        if grouping.released:
            self._regroup("id = ANY(?) AND duplicate_of IS NOT NULL", list(grouping.released), now)

    def remove(self, page_id: int) -> None:
        """Take a page out of the index, while its contents are still stored."""
        self._unindex(page_id)
        self._database.execute("DELETE FROM canonicals WHERE page = ?", page_id)

    def regroup_copies(self, page_id: int, now: float) -> None:
        """Its copies look for an original again; the first to find none becomes one."""
        self._regroup("duplicate_of = ? AND duplicate_of IS NOT NULL", page_id, now)

    def add_stored(self, page_id: int, now: float) -> None:
        """Group a page that is stored and is not in the index."""
        self._regroup("id = ?", page_id, now)

    def recheck(self, page_id: int, now: float) -> None:
        """Group again a page whose like another worker stored at the same moment."""
        self._unindex(page_id)
        self._regroup("id = ? AND duplicate_of IS NULL", page_id, now)
        self.regroup_copies(page_id, now)

    def claims(self, canonical: str) -> int:
        sql = "SELECT count(*) FROM canonicals WHERE key = ?"
        return int(self._database.query(sql, digest(canonical))[0][0])

    def _regroup(self, where: str, value: object, now: float) -> None:
        for page in self._load(where, value):
            grouping = self.grouping(page)._replace(released=())
            self._database.execute(
                "UPDATE pages SET duplicate_of = ?, changed_at = ? WHERE id = ?"
                " AND coalesce(duplicate_of, 0) <> ?",
                *(grouping.original, now, page.id, grouping.original or 0),
            )
            self.apply(page, grouping, now)

    def _same_text(self, page: PageIdentity) -> PageIdentity | None:
        """The earliest original with this text, or nearly."""
        mine = page.fingerprint
        if not (codes := [code for code in hashes_of(mine) if code not in self.absent]):
            return None
        one = f"SELECT page FROM (SELECT page FROM marks WHERE mark = ? LIMIT {_COMPARED_PER_HASH})"
        rows = self._database.query(" UNION ".join([f"{one} AS few"] * len(codes)), *codes)
        ids = [row[0] for row in rows if row[0] != page.id]
        if not ids:
            return None
        for other, content_hash, sketch in self._database.query(
            "SELECT id, content_hash, sketch FROM pages JOIN contents USING (id)"
            " WHERE id = ANY(?) ORDER BY seq",
            ids,
        ):
            if content_hash == mine.content_hash or (
                mine.bands and sketch and near_duplicates(sketch, mine.sketch)
            ):
                return next(iter(self._load("id = ?", other)), None)
        return None

    def _article(self, page: PageIdentity) -> PageIdentity | None:
        """The stored page at its canonical URL, or where that redirects to."""
        at_key = "id = (SELECT coalesce(target, id) FROM urls WHERE key = ?)"
        found = self._load(at_key, digest(page.canonical))
        # Two pages that name each other say nothing, and neither does a chain.
        return found[0] if found and found[0].id != page.id and not found[0].canonical else None

    def _versions_of(self, article: PageIdentity) -> list[PageIdentity]:
        """The originals that named this page as their canonical before it was fetched."""
        if article.canonical or not (ids := self._claimants(article)):
            return []
        waiting = self._load("id = ANY(?) AND duplicate_of IS NULL", ids)
        versions, _ = self._believed(article, list(filter(may_be_version, waiting)))
        return [one for one in versions if not self.is_labelled(one.id)]

    def _believed(
        self, article: PageIdentity, pages: Iterable[PageIdentity]
    ) -> tuple[list[PageIdentity], list[PageIdentity]]:
        """Those of `pages` that are versions of the article, and all that are now in doubt."""
        pages = [one for one in pages if one.language == article.language]
        alike = [one for one in pages if shares_text(one, article)]
        renamed = [one for one in pages if one not in alike and shares_name(one, article)]
        if not renamed:
            return alike, []
        claimants = self._load("id = ANY(?)", self._claimants(article))
        rewrites = [one for one in claimants if not shares_text(one, article)]
        if len({one.id for one in rewrites + renamed}) > _MOST_REWRITES:
            return alike, rewrites if len(rewrites) <= _MOST_REWRITES else []
        return alike + renamed, []

    def _claimants(self, article: PageIdentity) -> list[int]:
        sql = f"SELECT page FROM canonicals WHERE key = ? LIMIT {_COMPARED_CLAIMS}"
        key = key_number(article.url)
        return [] if key in self.absent else [row[0] for row in self._database.query(sql, key)]

    def _original_of(self, page_id: int) -> int:
        sql = "SELECT coalesce(duplicate_of, id) FROM pages WHERE id = ?"
        return int(self._database.query(sql, page_id)[0][0])

    def is_labelled(self, page_id: int) -> bool:
        """Such a page keeps its place, or its label would be lost."""
        return bool(self._database.query("SELECT 1 FROM labels WHERE page = ?", page_id))

    def _load(self, where: str, value: object) -> list[PageIdentity]:
        rows = self._database.query(
            "SELECT id, seq, url, title, language, metadata, content_hash, sketch, marks"
            f" FROM pages JOIN contents USING (id) WHERE {where} AND gone = 0 AND noindex = 0"
            " ORDER BY seq",
            value,
        )
        return [
            PageIdentity(
                *(page_id, seq, url, title, language),
                canonical_key(url, json.loads(metadata).get("canonical_url", "")),
                Fingerprint(content_hash, sketch, unpack_ids(codes)[1:]),
            )
            for page_id, seq, url, title, language, metadata, content_hash, sketch, codes in rows
        ]

    def _index(self, page_id: int, codes: set[int]) -> None:
        self.absent -= codes
        if codes:
            values = ", ".join(["(?, ?)"] * len(codes))
            pairs = (value for code in codes for value in (code, page_id))
            self._database.execute(f"INSERT INTO marks VALUES {values}", *pairs)

    def _unindex(self, page_id: int) -> None:
        for (codes,) in self._database.query("SELECT marks FROM contents WHERE id = ?", page_id):
            self._database.execute(
                "DELETE FROM marks WHERE mark = ANY(?) AND page = ?",
                *(list(unpack_ids(codes)), page_id),
            )


def hashes_of(fingerprint: Fingerprint) -> list[int]:
    """The hash of the exact text, then its LSH bands."""
    if not fingerprint.content_hash:
        return []
    return [digest(fingerprint.content_hash), *fingerprint.bands]
