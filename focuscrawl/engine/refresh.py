"""Choosing the pages that a refresh goes back to."""

import heapq
from itertools import chain

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import REVISIT_PRIORITY, State

_BATCH = 1000
_ANSWERED = (State.FETCHED, State.LISTING, State.DEAD)
_LEAST_HUBS = 20
_RELEVANT_PAGES_PER_HUB = 10


def queue_revisits(job: Job, everything: bool) -> None:
    """Queue the relevant pages, seeds, listings and best hubs that are due, or all of them."""
    where, parameters = condition(job, Selection())
    # A page that was gone may be back.
    sql = f"SELECT id FROM pages WHERE ({where}) OR (gone = 1 AND score >= ?)"
    relevant = {row[0] for row in job.database.query(sql, *parameters, job.metadata("threshold"))}
    yields = ((len(relevant.intersection(links)), page) for page, _, links in job.pages.links())
    hubs = heapq.nlargest(max(_LEAST_HUBS, len(relevant) // _RELEVANT_PAGES_PER_HUB), yields)
    starts = chain(job.seeds(given_only=False), *job.frontier.batches(State.LISTING))
    wanted = sorted(relevant.union(starts, (page for found, page in hubs if found)))
    now = job.database.now()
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
                if entry.state in _ANSWERED and entry.id not in resting
            ]
            for entry in entries:
                entry.revisit, entry.attempts, entry.hops = 1, 0, 0
                entry.become(State.WAITING)
            job.frontier.save(entries)


def count_revisits(job: Job) -> int:
    """Those that wait, also from a refresh that was cut short."""
    sql = "SELECT count(*) FROM urls WHERE state = 'waiting' AND priority >= ?"
    return int(job.database.query(sql, REVISIT_PRIORITY)[0][0])


def describe_changes(job: Job, since: float) -> str:
    kinds = job.database.query(
        "SELECT gone, CASE WHEN added_at >= ? THEN 1 ELSE 0 END, count(*) FROM pages"
        " WHERE changed_at >= ? GROUP BY 1, 2",
        since,
        since,
    )
    counts = dict.fromkeys(("changed", "gone", "new"), 0)
    for gone, is_new, count in kinds:
        counts["gone" if gone else "new" if is_new else "changed"] += count
    return f"Pages: {', '.join(f'{count:,} {kind}' for kind, count in counts.items())}."
