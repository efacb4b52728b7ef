"""Giving the URLs that met a wall another try, at the start of a run."""

from itertools import islice

from focuscrawl.engine.links import LinkQueuer
from focuscrawl.guards.missing import DeadLinks
from focuscrawl.job.frontier.reasons import Wall
from focuscrawl.job.frontier.url_record import Purpose, State, UrlRecord
from focuscrawl.job.pages.corpus import count_pages
from focuscrawl.job.store import Job

_ONCE_FINAL = tuple(f"HTTP {status}" for status in (401, 402, 403, 405, 406, 407, 412, 418, 451))
_MOST_SEEDS_ASKED_AGAIN = 100
_GUARDS_FORMAT = 3


def reopen_blocked(job: Job, queuer: LinkQueuer, refreshing: bool) -> None:
    with job.transaction():
        _undo_open_redirects(job)
        job.origins.reset_refusals()
        if not refreshing:
            _revisit_barren_seeds(job)
        if job.counters.read()["state:waiting"]:  # or else the run soon ends with a sample
            DeadLinks(job).sample()
    if job.metadata.guards_format < _GUARDS_FORMAT:
        _upgrade(job, queuer)
    for ids in () if refreshing else list(job.frontier.batches(State.BLOCKED)):
        with job.transaction():
            entries = job.frontier.get_many(ids)
            for entry in entries:
                entry.hops = 0
            queuer.readmit(entries)


def _revisit_barren_seeds(job: Job) -> None:
    """Seeds that led to nothing at all may have met a wall which no sign gave away."""
    totals = job.counters.read()
    if not 0 < totals["fetched"] <= _MOST_SEEDS_ASKED_AGAIN or totals["state:waiting"]:
        return
    seeds = job.frontier.get_many(islice(job.seed_store.ids(), _MOST_SEEDS_ASKED_AGAIN))
    ends = {job.frontier.destination(seed).id for seed in seeds}
    if sum(map(job.pages.exists, ends)) < totals["fetched"] or count_pages(job):
        return
    reached = {seed.target for seed in seeds}
    for seed in seeds:
        if seed.state in (State.FETCHED, State.REDIRECTED) and seed.id not in reached:
            seed.target = None
            seed.queue_for(Purpose.REVISIT if seed.state is State.FETCHED else Purpose.CRAWL)
            origin = job.origins.get(seed.origin)
            origin.rules_at = 0  # the wall would have hidden robots.txt too
            job.origins.save(origin)
    job.frontier.save(seeds)


def is_wall_url(entry: UrlRecord) -> bool:
    """Such as a consent page's. It is asked for again only if a redirect leads there again."""
    return entry.state is State.DEAD and entry.wall not in (None, Wall.SOFT_404)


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
    """Judge again the URLs that an earlier release closed by their wording or their shape.

    Format 1 also holds refused URLs as dead, and robots.txt with its agents misread.
    """
    is_format_1 = not job.metadata.knows_walls and job.counters.read()["fetched"]
    # These formats have only the words.
    reasons = ("a not-found page with status 200", "empty", *(_ONCE_FINAL if is_format_1 else ()))
    for state in (State.DEAD, State.TRAP, State.DISALLOWED):
        for ids in list(job.frontier.batches(state)):
            with job.transaction():
                entries = job.frontier.get_many(ids)
                queuer.readmit(
                    [o for o in entries if state is not State.DEAD or o.reason in reasons]
                )
    with job.transaction():
        if is_format_1:
            job.origins.expire_all_rules()
        job.metadata.guards_format = _GUARDS_FORMAT
