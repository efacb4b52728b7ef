"""A job's seeds. A long list is stored packed at once, and joins the frontier bit by bit."""

from collections.abc import Iterable, Iterator

from focuscrawl.job.db.database import Database
from focuscrawl.job.db.packing import compress, decompress

PER_CHUNK = 1000
_ROWS_AT_ONCE = 20_000


def pack_urls(urls: Iterable[str]) -> bytes:
    return compress("\n".join(urls).encode())


def unpack_urls(chunk: bytes) -> list[str]:
    return decompress(chunk).decode().split("\n")


class SeedStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entry_id: int, url: str, given: bool) -> None:
        """One that is in the frontier. It is not `given` if a seed only redirects to it."""
        self._database.execute(
            "INSERT INTO seeds VALUES (?, ?, ?) ON CONFLICT (id)"
            " DO UPDATE SET given = 1 WHERE excluded.given = 1",
            *(entry_id, url, int(given)),
        )

    def add_directory(self, entry_id: int, url: str) -> None:
        """A seed that has turned out to be a directory, though no slash ends it."""
        sql = "INSERT INTO seed_directories VALUES (?, ?) ON CONFLICT DO NOTHING"
        self._database.execute(sql, entry_id, url)

    def directories(self) -> Iterator[str]:
        yield from (row[0] for row in self._database.query("SELECT url FROM seed_directories"))

    def add_chunks(self, chunks: Iterable[bytes]) -> None:
        last = self._database.query("SELECT max(seq) FROM seed_chunks")[0][0] or 0
        rows = enumerate(chunks, last + 1)
        self._database.execute_many("INSERT INTO seed_chunks VALUES (?, ?)", rows)

    def take_chunk(self) -> list[str]:
        """The next seeds that are not in the frontier yet, if there are any."""
        rows = self._database.query("SELECT seq, urls FROM seed_chunks ORDER BY seq LIMIT 1")
        if not rows:
            return []
        self._database.execute("DELETE FROM seed_chunks WHERE seq = ?", rows[0][0])
        return unpack_urls(rows[0][1])

    def count_chunks(self) -> int:
        return int(self._database.query("SELECT count(*) FROM seed_chunks")[0][0])

    def count_given(self) -> int:
        """Those in the frontier."""
        return int(self._database.query("SELECT count(*) FROM seeds WHERE given = 1")[0][0])

    def is_empty(self) -> bool:
        sql = "SELECT EXISTS (SELECT 1 FROM seeds) OR EXISTS (SELECT 1 FROM seed_chunks)"
        return not self._database.query(sql)[0][0]

    def given_urls(self) -> list[str]:
        """Those in the frontier. A job of any format has them."""
        return [row[1] for row in self._rows("id, url", given_only=True)]

    def ids(self) -> Iterator[int]:
        return (row[0] for row in self._rows("id", given_only=False))

    def urls(self, given_only: bool = True) -> Iterator[str]:
        """Also of those that have yet to join the frontier. One may come twice."""
        # First, as another worker may move them to the frontier meanwhile.
        for (chunk,) in self._database.query("SELECT urls FROM seed_chunks ORDER BY seq"):
            yield from unpack_urls(chunk)
        yield from (row[1] for row in self._rows("id, url", given_only))

    def _rows(self, columns: str, given_only: bool) -> Iterator[tuple[int, str]]:
        sql = f"SELECT {columns} FROM seeds WHERE id > ? AND given >= ? ORDER BY id LIMIT ?"
        last = 0
        while True:
            rows = self._database.query(sql, last, int(given_only), _ROWS_AT_ONCE)
            yield from rows
            if len(rows) < _ROWS_AT_ONCE:
                return
            last = rows[-1][0]
