"""The stored pages' features and scores, and the log of the ranker's updates."""

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.database import Row
from focuscrawl.job.store import Job


def updates_after(job: Job, seq: int) -> list[Row]:
    return job.database.query("SELECT seq, lesson FROM lessons WHERE seq > ? ORDER BY seq", seq)


def last_update(job: Job) -> int:
    return job.database.query("SELECT max(seq) FROM lessons")[0][0] or 0


def add_update(job: Job, seq: int, update: bytes) -> None:
    job.database.execute("INSERT INTO lessons VALUES (?, ?)", seq, update)


def delete_updates(job: Job, up_to: int) -> None:
    job.database.execute("DELETE FROM lessons WHERE seq <= ?", up_to)


def earliest_features(job: Job, count: int) -> list[Row]:
    sql = "SELECT id, features, first_score FROM pages JOIN contents USING (id) WHERE seq <= ?"
    return job.database.query(f"{sql} ORDER BY seq", count)


def replace_features(job: Job, page: int, features: bytes, first_score: float) -> None:
    job.database.execute("UPDATE pages SET first_score = ? WHERE id = ?", first_score, page)
    job.database.execute("UPDATE contents SET features = ? WHERE id = ?", features, page)


def is_duplicate(job: Job, page: int) -> bool:
    return bool(job.database.query("SELECT duplicate_of FROM pages WHERE id = ?", page)[0][0])


def page_scores(job: Job, selection: Selection) -> dict[int, float]:
    """By page id, in order of fetching."""
    where, parameters = condition(job, selection)
    sql = f"SELECT id, score FROM pages WHERE {where} ORDER BY seq"
    return {row[0]: row[1] for row in job.database.query(sql, *parameters)}


def move_threshold(job: Job, threshold: float) -> None:
    """The pages that it passes over count as changed, for an export of changes."""
    low, high = sorted([threshold, job.metadata("threshold")])
    sql = "UPDATE pages SET changed_at = ? WHERE score >= ? AND score < ?"
    job.database.execute(sql, job.database.now(), low, high)
    job.set_metadata("threshold", threshold)
