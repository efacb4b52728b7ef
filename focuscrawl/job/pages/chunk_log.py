"""The chunk ids that exports have given out. The job keeps no earlier text to work them out."""

import json

from focuscrawl.job.store import Job

_Ids = dict[str, float | None]  # each with the time when an export first found it missing


class ChunkLog:
    """For one way of cutting, by page id. Any number of readers may follow one log."""

    def __init__(self, job: Job, cut: str) -> None:
        self._database, self._cut = job.database, cut

    def alive_at(self, page: int, moment: float) -> list[str]:
        """All but the ids that were known to be missing before then."""
        ids = self._read([page]).get(page, {})
        return [key for key, missing_at in ids.items() if (missing_at or moment) >= moment]

    def update(self, existing: dict[int, set[str]], exported: dict[int, set[str]]) -> None:
        """Call it before the chunks leave, so that a kill cannot lose an id."""
        if self._changes(existing, exported):  # An export that adds nothing takes no lock.
            with self._database.transaction():
                self._database.execute_many(
                    "INSERT INTO chunk_log VALUES (?, ?, ?)"
                    " ON CONFLICT (cut, page) DO UPDATE SET ids = excluded.ids",
                    self._changes(existing, exported),
                )

    def _changes(
        self, existing: dict[int, set[str]], exported: dict[int, set[str]]
    ) -> list[tuple[str, int, str]]:
        logged, now = self._read(list(existing)), self._database.now()
        rows = []
        for page, present in existing.items():
            old = logged.get(page, {})
            new = {key: None if key in present else at or now for key, at in old.items()}
            new |= dict.fromkeys(sorted(exported[page]))
            if new != old:
                rows.append((self._cut, page, json.dumps(new)))
        return rows

    def _read(self, pages: list[int]) -> dict[int, _Ids]:
        sql = "SELECT page, ids FROM chunk_log WHERE cut = ? AND page = ANY(?)"
        return {page: json.loads(ids) for page, ids in self._database.query(sql, self._cut, pages)}
