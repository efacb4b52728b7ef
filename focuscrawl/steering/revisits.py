"""Choosing the pages that a refresh goes back to."""

import heapq

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.entry import State
from focuscrawl.job.store import Job

_BATCH = 1000
_LEAST_HUBS = 20
_RELEVANT_PAGES_PER_HUB = 10


def queue_revisits(job: Job, everything: bool) -> int:
    """Queue the relevant pages, seeds and best hubs that are due, or all of them."""
    where, parameters = condition(job, Selection())
    relevant = {
        row[0] for row in job.database.query(f"SELECT id FROM pages WHERE {where}", *parameters)
    }
    yields = ((len(relevant.intersection(links)), page) for page, _, links in job.pages.links())
    hubs = heapq.nlargest(max(_LEAST_HUBS, len(relevant) // _RELEVANT_PAGES_PER_HUB), yields)
    seeds = job.seeds(given_only=False)
    wanted = sorted(relevant | {page for found, page in hubs if found} | seeds.keys())
    now = job.database.now()
    queued = 0
    for start in range(0, len(wanted), _BATCH):
        with job.transaction():
            ids = wanted[start : start + _BATCH]
            resting = {
                row[0]
                for row in job.database.query(
                    "SELECT id FROM pages WHERE id = ANY(?) AND checked_at + revisit_after > ?",
                    *([] if everything else ids, now),
                )
            }
            entries = [
                entry
                for entry in job.frontier.get_many(ids)
                if entry.state in (State.FETCHED, State.LISTING) and entry.id not in resting
            ]
            for entry in entries:
                entry.revisit, entry.attempts, entry.hops = 1, 0, 0
                entry.become(State.WAITING)
            job.frontier.save(entries)
            queued += len(entries)
    return queued
