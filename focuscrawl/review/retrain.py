"""A new model from the user's labels, and putting it to work in the job."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from focuscrawl.engine.plan import focus_options, stored_options
from focuscrawl.engine.rebuild import rebuild
from focuscrawl.errors import FocusCrawlError
from focuscrawl.extract.document import extract
from focuscrawl.extract.errors import Unreadable
from focuscrawl.job.corpus import Selection
from focuscrawl.job.labels import TEACHER, get_labels
from focuscrawl.job.scores import move_threshold, page_scores
from focuscrawl.job.store import Job, open_job
from focuscrawl.job.url_record import State
from focuscrawl.records import Page
from focuscrawl.review.label_corrector import LabelCorrector, keep_first_margins
from focuscrawl.topic.model import TopicModel
from focuscrawl.topic.training.fit import Example, train

RetrainProgress = Callable[[int, int], None]  # pages scored again so far, and in all


@dataclass(frozen=True, slots=True)
class Outcome:
    model: int  # its number in the job, from 1
    labels: int
    applied: bool  # False while a crawl has the job
    exported: int = 0
    added: int = 0
    dropped: int = 0
    revived: int = 0

    @property
    def message(self) -> str:
        labels = f"{self.labels:,} label{'s' * (self.labels != 1)}"
        trained = f"Trained model {self.model} with {labels}; the old one is kept."
        if not self.applied:
            return (
                f"{trained} The running crawl still uses the old one: stop it and resume it, and"
                " it judges its pages again."
            )
        return (
            f"{trained} Relevant pages: {self.exported:,} ({self.added:,} added,"
            f" {self.dropped:,} dropped). Pruned links revived: {self.revived:,}."
            " A resumed crawl uses the new model."
        )


def retrain(
    location: str | Path, on_progress: RetrainProgress = lambda done, total: None
) -> Outcome:
    """It opens the job for itself, as only closing a job gives up the claim on it."""
    with open_job(location) as job:
        return _retrain(job, on_progress)


def apply_labels(job: Job) -> None:
    """Retrain if a teacher's labels have changed."""
    taught = [list(pair) for pair in get_labels(job, TEACHER).items()]
    if taught and taught != job.metadata("taught") and _retrain(job, lambda *_: None).applied:
        with job.transaction():
            job.set_metadata("taught", taught)


def _retrain(job: Job, on_progress: RetrainProgress) -> Outcome:
    options, labels = stored_options(job), get_labels(job, TEACHER) | get_labels(job)
    focus = focus_options(options)
    topic = taught_topic(job, labels)
    worker = f"review-{uuid.uuid4().hex}"
    claimed = job.database.claim()
    with job.transaction():
        keep_first_margins(job)
        current = job.topic()
        if (topic.fingerprint, topic.threshold) != (current.fingerprint, current.threshold):
            job.add_topic(topic)
        number = len(job.topic_fingerprints())
        # A running crawl goes on writing the old model's scores, and they need its threshold.
        if not claimed or (job.database.shared and job.leases.live_workers()):
            return Outcome(number, len(labels), applied=False)
        # A worker that starts now finds the job in other hands.
        job.leases.report_alive(worker)
        job.set_metadata("basis", None)
    try:
        before, pruned = _exported(job), _pruned(job)
        if options.threshold is None:
            with job.transaction():
                move_threshold(job, topic.threshold)
        rebuild(job, options, focus, on_progress=partial(_report, job, worker, on_progress))
        after = _exported(job)
        changes = len(after - before), len(before - after), len(pruned - _pruned(job))
        return Outcome(number, len(labels), True, len(after), *changes)
    finally:
        with job.transaction():
            job.leases.keep_only(job.leases.live_workers() - {worker})


def taught_topic(job: Job, labels: Mapping[int, bool]) -> TopicModel:
    """From the labels, the other pages' corrected scores, and the first examples.

    The correction starts from the crawl's scores, so what the old model knew is passed on.
    """
    if not labels:
        raise FocusCrawlError("There are no labels to retrain with. Label some pages first.")
    old = job.topic()
    log_odds = LabelCorrector(job, labels).log_odds(labels)
    examples = [
        Example(replace(page, links=()), labels.get(page_id, value >= 0))
        for page_id, value in log_odds.items()
        if (page := stored_page(job, page_id))
    ]
    if not any(example.relevant for example in examples):
        raise FocusCrawlError(
            "No page of this job seems to be on the topic. Search for one and label it, or crawl"
            " on, then retrain."
        )
    # The first model's examples, as later ones carry pages that the corrector labelled.
    topic, _ = train(examples, old.name, old.keywords, base=job.topic(0))
    return replace(topic, link_weights=old.link_weights, taxonomy=old.taxonomy)


def stored_page(job: Job, page_id: int) -> Page | None:
    """The page as the crawl saw it."""
    url, body, headers, _ = job.pages.response(page_id)
    try:
        return extract(url, body, headers)
    except Unreadable:
        return None


def _report(job: Job, worker: str, on_progress: RetrainProgress, done: int) -> None:
    with job.transaction():
        job.leases.report_alive(worker)
    on_progress(done, job.counters.read()["fetched"])


def _exported(job: Job) -> set[int]:
    return set(page_scores(job, Selection()))


def _pruned(job: Job) -> set[int]:
    return {entry for ids in job.frontier.batches(State.PRUNED) for entry in ids}
