"""The log of updates, when other workers add to it too."""

from focuscrawl.job.db.database import Row
from focuscrawl.job.db.postgres import PostgresDatabase, Statement
from focuscrawl.job.learning.updates import UpdateLog
from focuscrawl.job.shared.patches import as_json

_APPEND = """
INSERT INTO lessons
SELECT (SELECT coalesce(max(seq), 0) FROM lessons) + place, CAST(lesson AS BYTEA), ?
FROM json_array_elements_text(?) WITH ORDINALITY AS mine (lesson, place)"""
# Another process may have stored a later one meanwhile, with what labels have taught.
_SNAPSHOT = """
INSERT INTO facts SELECT * FROM (VALUES ('snapshot', ?), ('snapshot_at', ?)) AS mine
WHERE NOT EXISTS (
    SELECT 1 FROM facts WHERE name = 'snapshot_at' AND CAST(encode(value, 'escape') AS BIGINT) >= ?
)
ON CONFLICT (name) DO UPDATE SET value = excluded.value"""


class SharedUpdateLog(UpdateLog):
    """A batch's updates get their numbers when it commits. Every worker learns all of them."""

    def __init__(self, database: PostgresDatabase, worker: str) -> None:
        super().__init__(database)
        self._postgres, self._worker = database, worker
        self._held: list[bytes] = []
        self._snapshot: tuple[int, bytes] | None = None

    def news_query(self, seq: int) -> Statement:
        news = "CASE WHEN worker = ? THEN '' ELSE lesson END"
        return (f"SELECT seq, {news} FROM lessons WHERE seq > ? ORDER BY seq", self._worker, seq)

    def news_after(self, seq: int) -> list[Row]:
        return self._database.query(*self.news_query(seq))

    def append(self, seq: int, update: bytes) -> int:
        if not self._postgres.batching:
            return super().append(seq, update)
        self._held.append(update)
        return seq

    def store_snapshot(self, seq: int, state: bytes) -> None:
        if self._postgres.batching:
            self._snapshot = (seq, state)
        else:
            super().store_snapshot(seq, state)

    def merge(self) -> None:
        if self._snapshot:
            seq, state = self._snapshot
            self._database.execute(_SNAPSHOT, state, str(seq).encode(), seq)
            self.delete_up_to(seq - self._kept)
        if self._held:
            self._database.execute(_APPEND, self._worker, as_json(self._held))

    def end(self) -> None:
        self._held, self._snapshot = [], None
