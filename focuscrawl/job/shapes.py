"""How each origin's URL shapes have paid, and which URL stands for a page with session ids."""

from typing import NamedTuple

from focuscrawl.job.database import Database


class ShapeCount(NamedTuple):
    useful: int = 0
    wasted: int = 0


class Shapes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, keys: list[int], useful: int, wasted: int) -> None:
        self._database.execute_many(
            "INSERT INTO shapes VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
            " useful = shapes.useful + excluded.useful, wasted = shapes.wasted + excluded.wasted",
            [(key, useful, wasted) for key in keys],
        )

    def counts(self, keys: list[int]) -> dict[int, ShapeCount]:
        rows = self._database.query("SELECT * FROM shapes WHERE key = ANY(?)", keys)
        return {row[0]: ShapeCount(*row[1:]) for row in rows}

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
