"""How each origin's URL shapes have paid, and which URL stands for a page with session ids."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from focuscrawl.job.database import Database
from focuscrawl.job.origins import Origin

_TRAITS_PER_ORIGIN = 2000
_CACHED_TRAITS = 200_000
_ORIGIN_COST = 10  # in traits


class ShapeCount(NamedTuple):
    useful: int = 0
    wasted: int = 0


_UNSEEN = ShapeCount()


class ShapeCounts:
    """One origin's counts, by trait. The origin's id is the upper half of each stored key."""

    def __init__(self, database: Database, origin: Origin) -> None:
        self._database, self._base = database, origin.id << 32
        self._counts: dict[int, ShapeCount] = {}
        self._version = origin.wasted, origin.pages
        if origin.wasted or origin.pages > 1:
            self._load()

    def __len__(self) -> int:
        return len(self._counts)

    def __getitem__(self, trait: str) -> ShapeCount:
        return self._counts.get(self._base + crc32(trait.encode()), _UNSEEN)

    def update(self, origin: Origin, counts: Iterable[tuple[str, ShapeCount]]) -> None:
        """A trait that has wasted nothing is stored only as its count doubles."""
        rows = []
        for trait, count in counts:
            key = self._base + crc32(trait.encode())
            if count.wasted or self._counts.get(key, _UNSEEN).wasted or _is_round(count.useful):
                rows.append((key, *count))
            self._counts[key] = count
        if rows:
            self._database.execute_many(
                "INSERT INTO shapes VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
                " useful = excluded.useful, wasted = excluded.wasted",
                rows,
            )
        self._version = origin.wasted, origin.pages
        if len(self._counts) > _TRAITS_PER_ORIGIN:
            ranked = sorted(self._counts.items(), key=lambda item: -sum(item[1]))
            self._counts = dict(ranked[: _TRAITS_PER_ORIGIN // 2])

    def is_current(self, origin: Origin) -> bool:
        """Not after a rollback, or after another worker has had the origin."""
        wasted, pages = self._version
        return origin.wasted == wasted and origin.pages - pages in (0, 1)

    def _load(self) -> None:
        rows = self._database.query(
            "SELECT key, useful, wasted FROM shapes WHERE key >= ? AND key < ?"
            " ORDER BY useful + wasted DESC, key LIMIT ?",
            *(self._base, self._base + 2**32, _TRAITS_PER_ORIGIN // 2),
        )
        self._counts = {row[0]: ShapeCount(*row[1:]) for row in rows}


def _is_round(count: int) -> bool:
    return count > 1 and count.bit_count() == 1


class Shapes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: OrderedDict[int, tuple[ShapeCounts, int]] = OrderedDict()  # with their sizes
        self._size = 0

    def of(self, origin: Origin) -> ShapeCounts:
        counts, size = self._cached.pop(origin.id, (None, 0))
        if counts is None or not counts.is_current(origin):
            counts = ShapeCounts(self._database, origin)
        self._cached[origin.id] = counts, len(counts) + _ORIGIN_COST
        self._size += len(counts) + _ORIGIN_COST - size
        while self._size > _CACHED_TRAITS:
            self._size -= self._cached.popitem(last=False)[1][1]
        return counts

    def best_postponed(self, count: int) -> list[int]:
        sql = "SELECT id FROM urls WHERE state = 'postponed' ORDER BY priority DESC, id LIMIT ?"
        return [row[0] for row in self._database.query(sql, count)]

    def page_urls(self, origin_id: int, among_last: int) -> list[tuple[int, str, int]]:
        """The origin's pages among the latest: each one's id, URL and original's id."""
        rows = self._database.query(
            "SELECT id, pages.url, coalesce(duplicate_of, id) FROM pages JOIN urls USING (id)"
            " WHERE seq > (SELECT max(seq) FROM pages) - ? AND origin = ? ORDER BY seq",
            *(among_last, origin_id),
        )
        return [(row[0], row[1], row[2]) for row in rows]

    def claim(self, key: int, url_id: int) -> int:
        """The first URL to have claimed a key."""
        self._database.execute(
            "INSERT INTO sessionless VALUES (?, ?) ON CONFLICT (key) DO NOTHING", key, url_id
        )
        return int(self._database.query("SELECT url FROM sessionless WHERE key = ?", key)[0][0])
