"""Which of a job's seeds the user typed. Only those get credentials, or may be private."""

from collections.abc import Iterable, Iterator

from focuscrawl.job.store import Job
from focuscrawl.urls import origin_of


def found_origins(job: Job) -> set[str]:
    """Of the seeds that a search or an archive gave, unless the user has typed one there too."""
    return set(job.metadata.found_origins or ())


def typed_seeds(job: Job) -> Iterator[str]:
    found = found_origins(job)
    return (url for url in job.seed_store.urls() if not (found and origin_of(url) in found))


def note_found_seeds(job: Job, found: Iterable[str], typed: Iterable[str]) -> None:
    """Call it before a run's seeds are stored."""
    origins = set(map(origin_of, found))
    # A job from before this was noted cannot tell which of its seeds were typed.
    if origins and job.metadata.found_origins is not None:
        origins.difference_update(map(origin_of, typed_seeds(job)))
    if (origins := origins | found_origins(job)) or job.seed_store.is_empty():
        job.metadata.found_origins = sorted(origins and origins.difference(map(origin_of, typed)))
