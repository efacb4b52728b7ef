"""The links that a signed-in crawl did not follow, as they seemed to act on the account."""

from focuscrawl.job.frontier.reasons import Cause
from focuscrawl.job.store import Job

ACTION_REMEDY = "To fetch one that is only a page, run the crawl again with --seeds URL added."


def skipped_actions(job: Job) -> dict[int, str]:
    """Their URLs by id, in the order in which they were found."""
    if not job.is_private:  # which spares other jobs a scan of all their URLs
        return {}
    sql = "SELECT id, url FROM urls WHERE state = 'out_of_scope' AND cause = ? ORDER BY id"
    return {row[0]: row[1] for row in job.database.query(sql, Cause.ACTION.value)}
