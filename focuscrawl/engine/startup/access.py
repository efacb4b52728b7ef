"""What cookies and credentials change in a job. It stores their kinds, and no value."""

from collections.abc import Callable, Mapping
from typing import Any

from focuscrawl.config.access import Access
from focuscrawl.config.options import CrawlOptions
from focuscrawl.engine.startup.seed_lists import SeedLists
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.db.privacy import make_private
from focuscrawl.job.frontier.typed_seeds import found_origins, note_found_seeds, typed_seeds
from focuscrawl.job.frontier.url_record import UrlRecord
from focuscrawl.job.store import Job
from focuscrawl.records import FetchResponse
from focuscrawl.urls import host_of

_HOPS_OF_A_COOKIE_CHECK = 4


def sign_in(
    job: Job,
    options: CrawlOptions,
    access: Access,
    seeds: SeedLists,
    settings: Mapping[str, Any],
    notify: Callable[[str], None],
) -> None:
    """Raises if the run lacks a credential that the job has used, as its pages would be lost.

    Seeds typed for this run get its secrets; the job's older ones, only if none is typed.
    """
    with job.transaction():
        note_found_seeds(job, seeds.found, seeds.typed())
    stays_signed_in = job.metadata.signed_in and not options.sign_out
    if not job.counters.read()["fetched"]:  # A first try at signing in may have failed.
        stays_signed_in = False
    earlier: dict[str, list[str]] = job.metadata.credentials if stays_signed_in else {}
    access.bind(
        seeds.typed() if any(seeds.typed()) else typed_seeds(job),
        settings,
        found=found_origins(job),
        earlier=earlier,
    )
    given = access.credentials()
    if given or job.is_private:
        make_private(job)
    if options.offline:
        return
    missing = [
        f"{kinds[0]} for {host_of(origin)}"
        for origin in earlier
        if (kinds := sorted(set(earlier[origin]) - access.credentials_for(origin)))
    ]
    # A job of an earlier release knows only that it was signed in.
    if missing or (stays_signed_in and not given):
        raise _signed_out(job, options, access, missing)
    for line in access.notices():
        notify(line)
    with job.transaction():
        job.metadata.credentials = earlier | given
        job.metadata.signed_in = bool(earlier or given)


def _signed_out(
    job: Job, options: CrawlOptions, access: Access, missing: list[str]
) -> FocusCrawlError:
    lacks = ", ".join(missing[:3]) + ", and more" * (len(missing) > 3) or "its credentials"
    advice = "A job keeps no secrets, so give your credentials again: --cookies, --header, or the"
    advice += " seed with its password."
    if options.cookies and all("cookie" in one for one in missing):
        advice = access.lack_of_cookies()
    elif options.header:
        advice += " -s FOCUS_HEADER_HOST=A,B sends a header to hosts other than this run's seeds."
    return FocusCrawlError(
        f"The job {job.name} is signed in, and this run lacks {lacks}. Nothing was fetched."
        f" {advice} To go on without, add --sign-out; pages that need the sign-in may then be lost."
    )


def is_cookie_check(job: Job, source: UrlRecord, url: str, response: FetchResponse) -> bool:
    """Whether a redirect closes a loop that may open now that we hold the site's cookies."""
    if not response.has_cookies or source.hops >= _HOPS_OF_A_COOKIE_CHECK:
        return False
    target = job.frontier.find(url)
    return target is not None and job.frontier.destination(target).id == source.id
