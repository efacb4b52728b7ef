"""The ids and scores of a job's pages, without their contents."""

from focuscrawl.job.store import Job


def first_page_ids(job: Job, count: int) -> list[int]:
    """In order of fetching."""
    sql = "SELECT id FROM pages ORDER BY seq LIMIT ?"
    return [row[0] for row in job.database.query(sql, count)]


def original_scores(job: Job, ids: list[int]) -> list[tuple[int, float, str]]:
    """The id, score and language of each of these pages that is no duplicate."""
    sql = "SELECT id, score, language FROM pages WHERE id = ANY(?) AND duplicate_of IS NULL"
    return [(row[0], row[1], row[2]) for row in job.database.query(sql, ids)]
