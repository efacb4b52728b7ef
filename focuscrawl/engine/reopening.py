"""Giving the URLs that met a wall another try, at the start of a run."""

from focuscrawl.engine.links import LinkQueuer
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord
from focuscrawl.job.walls import WALL_OF_REASON, Wall

_ONCE_FINAL = ("HTTP 401", "HTTP 402", "HTTP 403", "HTTP 405", "HTTP 407")


def reopen_blocked(job: Job, queuer: LinkQueuer, refreshing: bool) -> None:
    with job.transaction():
        _undo_open_redirects(job)
        job.origins.reset_refusals()
    if not job.metadata("knows_walls"):
        _upgrade(job, queuer)
    for ids in () if refreshing else list(job.frontier.batches(State.BLOCKED)):
        with job.transaction():
            entries = job.frontier.get_many(ids)
            for entry in entries:
                entry.hops = 0
            queuer.readmit(entries)


def is_wall_url(entry: UrlRecord) -> bool:
    """Such as a consent page's. It is asked for again only if a redirect leads there again."""
    is_dead_wall = entry.state is State.DEAD and entry.reason in WALL_OF_REASON
    return is_dead_wall and entry.reason != Wall.SOFT_404.reason


def _undo_open_redirects(job: Job) -> None:
    """Where the last run ended at a wall, a redirect that it had yet to follow may lead there."""
    sources = job.frontier.get_many(job.walls.redirects_of_refusing_origins())
    ends = {source.id: job.frontier.destination(source) for source in sources}
    sources = [source for source in sources if ends[source.id].waiting and ends[source.id].hops]
    on_the_way = {source.target for source in sources}
    changed = [*sources, *(ends[source.id] for source in sources)]
    for entry in changed:
        is_start = entry.target is not None and entry.id not in on_the_way
        entry.become(State.BLOCKED if is_start else State.DEAD, Wall.REDIRECT.reason)
        if job.pages.exists(entry.id):
            entry.become(State.FETCHED)
    for entry in changed:
        entry.target = None
    job.frontier.save(changed)


def _upgrade(job: Job, queuer: LinkQueuer) -> None:
    """A job of format 1 holds refused URLs as dead, and robots.txt with its agents misread."""
    for state in (State.DEAD, State.DISALLOWED):
        for ids in list(job.frontier.batches(state)):
            with job.transaction():
                entries = job.frontier.get_many(ids)
                queuer.readmit(
                    [
                        one
                        for one in entries
                        if state is State.DISALLOWED or one.reason in _ONCE_FINAL
                    ]
                )
    with job.transaction():
        job.origins.expire_all_rules()
        job.set_metadata("knows_walls", True)
