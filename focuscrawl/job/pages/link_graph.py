"""The graph of a job's pages, for finding hubs."""

from focuscrawl.job.db.database import Row
from focuscrawl.job.db.packing import unpack_ids
from focuscrawl.job.store import Job


def most_relevant(job: Job, limit: int) -> list[Row]:
    """(id, site, relevance), where a review label outranks the score."""
    return job.database.query(
        "SELECT id, site, coalesce((SELECT CAST(relevant AS DOUBLE PRECISION) FROM labels"
        " WHERE page = pages.id AND kind = 'review'), score) AS relevance FROM pages"
        " WHERE gone = 0 AND duplicate_of IS NULL ORDER BY relevance DESC, id LIMIT ?",
        limit,
    )


def outlinks(job: Job, ids: list[int]) -> dict[int, tuple[int, ...]]:
    sql = "SELECT id, links FROM pages WHERE id = ANY(?) ORDER BY id"
    return {page: unpack_ids(links) for page, links in job.database.query(sql, ids)}


def aliases(job: Job, limit: int) -> dict[int, int]:
    """Each duplicate's original and each redirect's target; at most `limit` of either."""
    queries = (
        "SELECT id, duplicate_of FROM pages WHERE duplicate_of IS NOT NULL LIMIT ?",
        "SELECT id, target FROM urls WHERE target IS NOT NULL LIMIT ?",
    )
    return {row[0]: row[1] for sql in queries for row in job.database.query(sql, limit)}


def page_titles(job: Job, ids: list[int]) -> dict[int, tuple[str, str]]:
    """Each page's URL and title."""
    sql = "SELECT id, url, title FROM pages WHERE id = ANY(?)"
    return {page: (url, title) for page, url, title in job.database.query(sql, ids)}
