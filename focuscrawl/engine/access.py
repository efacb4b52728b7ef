"""What cookies and credentials change in a job. Only the fact of signing in is stored."""

from collections.abc import Callable, Mapping
from typing import Any

from focuscrawl.config.access import Access
from focuscrawl.engine.seed_lists import SeedLists
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import UrlRecord
from focuscrawl.records import FetchResponse

_HOPS_OF_A_COOKIE_CHECK = 4


def sign_in(
    job: Job,
    access: Access,
    seeds: SeedLists,
    settings: Mapping[str, Any],
    notify: Callable[[str], None],
) -> None:
    """Seeds given to this run get its secrets; the job's older ones, only if none is given."""
    access.bind(seeds or job.seed_store.urls(), settings)
    for line in access.notices(job.metadata("signed_in", False)):
        notify(line)
    if access.signs_in:
        with job.transaction():
            job.set_metadata("signed_in", True)


def is_cookie_check(job: Job, source: UrlRecord, url: str, response: FetchResponse) -> bool:
    """Whether a redirect closes a loop that may open now that we hold the site's cookies."""
    if not response.has_cookies or source.hops >= _HOPS_OF_A_COOKIE_CHECK:
        return False
    target = job.frontier.find(url)
    return target is not None and job.frontier.destination(target).id == source.id
