"""Bringing a job's frontier in line with the options of a new run."""

from focuscrawl.config.options import CrawlOptions
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.reopening import is_wall_url
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State
from focuscrawl.politeness.robots import Rules


def apply_scope(job: Job, queuer: LinkQueuer, options: CrawlOptions) -> None:
    seeds = len(job.seeds()) if options.scope != "web" else 0
    wanted = [options.scope, seeds, list(options.allow), list(options.deny), options.max_depth]
    if job.metadata("scope", wanted) != wanted:
        for ids in job.frontier.batches():
            with job.transaction():
                queuer.recheck(job.frontier.get_many(ids))
    with job.transaction():
        job.set_metadata("scope", wanted)


def queue_known_sitemaps(job: Job, queuer: LinkQueuer, options: CrawlOptions) -> None:
    """For the robots.txt files that were read before --sitemaps was given."""
    wanted = options.sitemaps and options.max_depth != 0
    with job.transaction():
        if wanted and not job.metadata("sitemaps"):
            for first in job.frontier.first_urls_with_robots():
                queuer.add_sitemaps(Rules(job.origins.rules(first.origin)).sitemaps, like=first)
        job.set_metadata("sitemaps", wanted)


def reopen_failed(job: Job) -> None:
    """What failed gets another try, and so does everything if the job has nothing to show."""
    batches = list(job.frontier.batches(State.FAILED))
    if not job.counters.read()["fetched"]:
        batches += [*job.frontier.batches(State.DEAD), *job.frontier.batches(State.DISALLOWED)]
        with job.transaction():
            job.frontier.expire_disallowing_robots()
    for ids in batches:
        with job.transaction():
            entries = [one for one in job.frontier.get_many(ids) if not is_wall_url(one)]
            for entry in entries:
                # One try is counted, so that a URL known to be broken is not held against its host.
                entry.attempts, entry.hops = min(entry.attempts, 1), 0
                entry.become(State.WAITING)
            job.frontier.save(entries)
