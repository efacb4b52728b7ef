"""What a refresh asks of the job."""

from collections import Counter

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import REVISIT_PRIORITY
from focuscrawl.job.walls import WALL_OF_REASON


def relevant_or_gone(job: Job) -> set[int]:
    """The exported pages, and those that were until they went or changed: they may be back."""
    where, parameters = condition(job, Selection())
    sql = (
        f"SELECT id FROM pages WHERE ({where}) OR (gone = 1 AND score >= ?)"
        " OR id IN (SELECT id FROM previous_pages WHERE score >= ?)"
    )
    return {
        row[0] for row in job.database.query(sql, *parameters, *[job.metadata("threshold")] * 2)
    }


def merged_pages(job: Job) -> set[int]:
    """Gone pages whose URLs redirect to one place, which may have been a wall."""
    rows = job.database.query(
        "SELECT target, id FROM pages JOIN urls USING (id) WHERE gone = 1 AND target IS NOT NULL"
    )
    sources = Counter(target for target, _ in rows)
    return {page_id for target, page_id in rows if sources[target] > 1}


def not_yet_due(job: Job, ids: list[int]) -> set[int]:
    sql = "SELECT id FROM pages WHERE id = ANY(?) AND checked_at + revisit_after > ?"
    return {row[0] for row in job.database.query(sql, ids, job.database.now())}


def count_revisits(job: Job) -> int:
    """Those that wait for a first try or another, also from a refresh that was cut short."""
    sql = (
        "SELECT (SELECT count(*) FROM urls WHERE state = 'waiting' AND priority >= ?)"
        " + (SELECT count(*) FROM urls WHERE state = 'deferred' AND revisit > 0)"
    )
    return int(job.database.query(sql, REVISIT_PRIORITY)[0][0])


def failed_revisits(job: Job) -> list[tuple[str, str, int]]:
    """By host and reason, the pages whose last revisit failed, though it met no wall."""
    rows = job.database.query(
        "SELECT host, urls.reason, count(*) FROM pages JOIN urls USING (id)"
        " JOIN origins ON origins.id = urls.origin WHERE urls.state = 'fetched'"
        " AND urls.reason <> '' AND urls.id NOT IN (SELECT id FROM refusals)"
        " GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2"
    )
    return [(row[0], row[1], row[2]) for row in rows if not row[1].endswith(tuple(WALL_OF_REASON))]


def count_changes(job: Job, since: float) -> Counter[str]:
    """How many pages are "changed", "gone" and "new"."""
    rows = job.database.query(
        "SELECT CASE WHEN gone = 1 THEN 'gone' WHEN added_at >= ? THEN 'new' ELSE 'changed' END,"
        " count(*) FROM pages WHERE changed_at >= ? GROUP BY 1",
        *(since, since),
    )
    return Counter({row[0]: row[1] for row in rows})
