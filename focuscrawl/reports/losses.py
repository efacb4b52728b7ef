"""What a crawl left out, and why."""

from collections import Counter
from typing import NamedTuple

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.store import Job

_REASONS_SHOWN = 3
_LEFT = {
    "waiting": "Still waiting",
    "leased": "In flight",
    "deferred": "To be tried again",
    "pruned": "Pruned: too far off topic",
    "out_of_scope": "Out of scope",
    "disallowed": "Disallowed by robots.txt",
    "trap": "In crawler traps",
    "dead": "Dead or unreadable",
    "failed": "Failed",
}
_WITH_REASONS = ("out_of_scope", "trap", "dead", "failed")


class Loss(NamedTuple):
    name: str
    size: int
    reasons: list[tuple[str, int]]


def urls_left(job: Job, by_state: dict[str, int]) -> list[Loss]:
    reasons: dict[str, Counter[str]] = {state: Counter() for state in _LEFT}
    if states := [state for state in _WITH_REASONS if state in by_state]:
        for state, reason, count in job.database.query(
            "SELECT state, reason, count(*) FROM urls WHERE state = ANY(?) GROUP BY state, reason",
            states,
        ):
            reasons[state][reason] = count
    return [
        Loss(_LEFT[state], count, reasons[state].most_common(_REASONS_SHOWN))
        for state, count in by_state.items()
        if state in _LEFT
    ]


def page_fates(job: Job) -> Counter[str]:
    """Each fetched page once, by the first reason that keeps it out of an export."""
    exported, parameters = condition(job, Selection())
    eligible, more = condition(job, Selection(threshold=0))
    rows = job.database.query(
        f"""SELECT CASE WHEN {exported} THEN 'Exported'
            WHEN gone = 1 THEN 'Gone since'
            WHEN noindex = 1 THEN 'Marked noindex'
            WHEN duplicate_of IS NOT NULL THEN 'Duplicates'
            WHEN NOT ({eligible}) THEN 'In another language'
            WHEN id IN (SELECT page FROM labels WHERE kind = 'review') THEN 'Labelled off topic'
            ELSE 'Off topic' END, count(*) FROM pages GROUP BY 1""",
        *(*parameters, *more),
    )
    return Counter({fate: count for fate, count in rows})  # noqa: C416
