"""How each origin's URL shapes have paid, and which URL stands for a page with session ids."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from focuscrawl.job.db.database import Database
from focuscrawl.job.frontier.origins import Origin

_TRAITS_PER_ORIGIN = 2000
_FIRST_PAGES = 8
_CACHED_TRAITS = 200_000
_ORIGIN_COST = 10  # in traits


class ShapeCount(NamedTuple):
    useful: int = 0
    wasted: int = 0


_UNSEEN = ShapeCount()


class ShapeCounts:
    """One origin's counts, by trait. The origin's id is the upper half of each stored key.

    Until they are loaded, they hold only what this worker has added.
    """

    def __init__(self, database: Database, origin: Origin) -> None:
        self._database, self._base = database, origin.id << 32
        self._counts: dict[int, ShapeCount] = {}
        self._unstored: dict[int, int] = {}  # useful fetches
        self._seen: tuple[int, int] | None = None  # the origin's wasted fetches and pages

    def __len__(self) -> int:
        return len(self._counts)

    def __getitem__(self, trait: str) -> ShapeCount:
        return self._counts.get(self._base + crc32(trait.encode()), _UNSEEN)

    def update(self, origin: Origin, counts: Iterable[tuple[str, ShapeCount]]) -> None:
        """After an origin's first pages, a trait without waste is stored as its count doubles."""
        rows = []
        for trait, new in counts:
            key = self._base + crc32(trait.encode())
            old, self._counts[key] = self._counts.get(key, _UNSEEN), new
            useful = self._unstored.pop(key, 0) + new.useful - old.useful
            has_doubled = new.useful > 1 and new.useful.bit_count() == 1
            if old.wasted or new.wasted or has_doubled or origin.pages <= _FIRST_PAGES:
                rows.append((key, useful, new.wasted - old.wasted))
            else:
                self._unstored[key] = useful
        if rows:
            self._database.execute_many(
                "INSERT INTO shapes VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET useful ="
                " shapes.useful + excluded.useful, wasted = shapes.wasted + excluded.wasted",
                rows,
            )
        self._seen = self._seen and (origin.wasted, self._seen[1] + 1)
        if len(self._counts) > _TRAITS_PER_ORIGIN:
            ranked = sorted(self._counts.items(), key=lambda item: -sum(item[1]))
            self._counts = dict(ranked[: _TRAITS_PER_ORIGIN // 2])
            self._unstored = {k: n for k, n in self._unstored.items() if k in self._counts}

    def load(self, origin: Origin) -> None:
        """Again only after a rollback, or after other workers have added much."""
        seen = self._seen
        if seen and seen[0] == origin.wasted and origin.pages - seen[1] <= _FIRST_PAGES:
            return
        rows = self._database.query(
            "SELECT key, useful, wasted FROM shapes WHERE key >= ? AND key < ?"
            " ORDER BY useful + wasted DESC, key LIMIT ?",
            *(self._base, self._base + 2**32, _TRAITS_PER_ORIGIN // 2),
        )
        self._counts = {key: ShapeCount(useful) for key, useful in self._unstored.items()}
        for key, useful, wasted in rows:
            self._counts[key] = ShapeCount(useful + self._unstored.get(key, 0), wasted)
        self._seen = origin.wasted, origin.pages


class Shapes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: OrderedDict[int, tuple[ShapeCounts, int]] = OrderedDict()  # with their sizes
        self._size = 0

    def of(self, origin: Origin, whole: bool = True) -> ShapeCounts:
        """Without `whole` the job is not read, which will do for adding to them."""
        counts, size = self._cached.pop(origin.id, (None, 0))
        counts = ShapeCounts(self._database, origin) if counts is None else counts
        if whole:
            counts.load(origin)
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
