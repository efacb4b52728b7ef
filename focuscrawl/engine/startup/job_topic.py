"""Matching the topic that a run names with the one that its job has."""

from collections.abc import Callable
from dataclasses import replace

from focuscrawl.config.options import CrawlOptions
from focuscrawl.engine.startup.restoring import describe_model, restore_named_model
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.store import Job
from focuscrawl.topic.lookup import as_keywords, exclusion_lines, with_excluded
from focuscrawl.topic.model import TopicModel


def adopt_topic(
    job: Job, topic: TopicModel, options: CrawlOptions, notify: Callable[[str], None]
) -> TopicModel:
    """The model to crawl with. Any that the job has had names it; exclusions may change."""
    with job.transaction():
        known = job.topic_fingerprints()
        if not known:
            job.add_topic(topic)
            job.metadata.first_topic = options.topic
            return job.topic()
        if restore_named_model(job, topic, options, notify):
            return job.topic()
        current, first = job.topic(), job.topic(0)
        if topic.fingerprint in known or _wanted(topic) in (_wanted(first), _wanted(current)):
            describe_model(job, notify)
            return _changed(job, current, replace(current, excluded=topic.excluded))
        if topic.description and as_keywords(topic).fingerprint in known:
            notify(
                "This job began with those words as exact keywords, and keeps to that. To have"
                " them read as above, use another --job."
            )
            return current
    which = f"another version of {first.name}" if first.name == topic.name else first.name
    raise FocusCrawlError(
        f"The job {job.name} was started with a different topic ({which})."
        " Give --job alone to resume it, or another --job for this topic."
    )


def stored_topic(job: Job, exclude: str | None, notify: Callable[[str], None]) -> TopicModel:
    """The job's own model, with any further exclusions."""
    with job.transaction():
        current = job.topic()
        topic = _changed(job, current, with_excluded(current, exclude))
    notify("\n".join([f"Topic: {topic.name}, as stored in the job.", *exclusion_lines(topic)]))
    describe_model(job, notify)
    return topic


def _wanted(topic: TopicModel) -> str:
    return replace(topic, excluded=()).fingerprint


def _changed(job: Job, current: TopicModel, topic: TopicModel) -> TopicModel:
    if topic.fingerprint != current.fingerprint:
        if job.other_workers():
            raise FocusCrawlError(
                f"The workers on {job.name} have other exclusions. Give --job alone to join them."
            )
        job.add_topic(topic)
    return topic
