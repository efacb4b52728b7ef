"""Suggesting a review at the end of a crawl."""

import shlex

from focuscrawl.job.learning.labels import get_labels
from focuscrawl.job.store import Job

WORTHWHILE_ANSWERS = 25
_FEWEST_PAGES = 5


def invitation(job: Job) -> str | None:
    """For a crawl's summary, unless the user has answered enough or there is too little to ask."""
    fetched = job.counters.read()["fetched"]
    if fetched < _FEWEST_PAGES or len(get_labels(job)) >= min(WORTHWHILE_ANSWERS, fetched):
        return None
    count = "up to " * (fetched < WORTHWHILE_ANSWERS) + str(WORTHWHILE_ANSWERS)
    command = f"focuscrawl review {shlex.quote(job.name)}"
    return f"answer {count} questions for a more precise corpus: `{command}`"
