"""The chunk ids that exports have given out. The job keeps no earlier text to work them out."""

import json

from focuscrawl.job.store import Job

_Ids = dict[str, float | None]  # each with the time when an export first found it missing


class ChunkLog:
    """For one way of cutting, by each page's `seq`. Any number of readers may follow one log."""

    def __init__(self, job: Job, cut: str) -> None:
        self._database, self._cut = job.database, cut

    def alive_at(self, seq: int, moment: float) -> list[str]:
        """All but the ids that were known to be missing before then."""
        ids = self._read([seq]).get(seq, {})
        return [key for key, missing_at in ids.items() if (missing_at or moment) >= moment]

    def update(self, existing: dict[int, set[str]], exported: dict[int, set[str]]) -> None:
        """Call it before the chunks leave, so that a kill cannot lose an id."""
        if self._changes(existing, exported):  # An export that adds nothing takes no lock.
            with self._database.transaction():
                self._database.execute_many(
                    "INSERT INTO chunk_log VALUES (?, ?, ?)"
                    " ON CONFLICT (cut, seq) DO UPDATE SET ids = excluded.ids",
                    self._changes(existing, exported),
                )

    def _changes(
        self, existing: dict[int, set[str]], exported: dict[int, set[str]]
    ) -> list[tuple[str, int, str]]:
        logged, now = self._read(list(existing)), self._database.now()
        rows = []
        for seq, present in existing.items():
            old = logged.get(seq, {})
            new = {key: None if key in present else at or now for key, at in old.items()}
            new |= dict.fromkeys(sorted(exported[seq]))
            if new != old:
                rows.append((self._cut, seq, json.dumps(new)))
        return rows

    def _read(self, seqs: list[int]) -> dict[int, _Ids]:
        sql = "SELECT seq, ids FROM chunk_log WHERE cut = ? AND seq = ANY(?)"
        return {seq: json.loads(ids) for seq, ids in self._database.query(sql, self._cut, seqs)}
