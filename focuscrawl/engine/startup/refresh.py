"""Choosing the pages that a refresh goes back to."""

import heapq
from itertools import chain

from focuscrawl.job.frontier.url_record import Purpose, State
from focuscrawl.job.pages.revisits import (
    count_changes,
    not_yet_due,
    redirected_pages,
    relevant_or_gone,
)
from focuscrawl.job.store import Job

_BATCH = 1000
_ANSWERED = (State.FETCHED, State.LISTING, State.DEAD)
_LEAST_HUBS = 20
_RELEVANT_PAGES_PER_HUB = 10


def queue_revisits(job: Job, everything: bool) -> None:
    """Queue the relevant pages, seeds, listings and best hubs that are due, or all of them."""
    relevant, redirected = relevant_or_gone(job), redirected_pages(job)
    yields = ((len(relevant.intersection(links)), page) for page, _, links in job.pages.links())
    hubs = heapq.nlargest(max(_LEAST_HUBS, len(relevant) // _RELEVANT_PAGES_PER_HUB), yields)
    starts = chain(job.seed_store.ids(), *job.frontier.batches(State.LISTING))
    wanted = sorted(relevant.union(starts, (page for found, page in hubs if found)))
    for start in range(0, len(wanted), _BATCH):
        with job.transaction():
            ids = wanted[start : start + _BATCH]
            resting = set() if everything else not_yet_due(job, ids)
            entries = [
                entry
                for entry in job.frontier.get_many(ids)
                if (entry.state in _ANSWERED or entry.id in redirected) and entry.id not in resting
            ]
            for entry in entries:
                entry.attempts, entry.target = 0, None
                entry.queue_for(Purpose.REVISIT)
            job.frontier.save(entries)


def describe_changes(job: Job, since: float) -> str:
    counts = count_changes(job, since)
    return f"Pages: {', '.join(f'{counts[kind]:,} {kind}' for kind in ('changed', 'gone', 'new'))}."
