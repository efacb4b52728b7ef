"""Keeping what the ranker has learned in the job."""

from dataclasses import replace

from focuscrawl.job import scores
from focuscrawl.job.store import Job
from focuscrawl.ranking.interface import FocusOptions, ScoredPage
from focuscrawl.ranking.ranker import LinkRanker
from focuscrawl.topic.model import TopicModel

_UPDATES_PER_SNAPSHOT = 1000
# Later pages were judged by a model that had already learned from these.
RESCORED_PAGES = 3000


def model_name(topic: TopicModel) -> str:
    return f"{topic.name}@{topic.fingerprint}"


class ModelCheckpoint:
    """Restores `ranker` from a snapshot and the updates since. Write inside a transaction."""

    def __init__(self, job: Job, topic: TopicModel, options: FocusOptions) -> None:
        self._job, self._topic = job, topic
        self._snapshot_at: int = job.metadata("snapshot_at", 0)
        self._learned = self._snapshot_at
        options = replace(options, layers=job.blob("layers") or b"")
        self.ranker = LinkRanker(topic, options, job.blob("snapshot") or None)
        self.catch_up()

    @staticmethod
    def erase(job: Job) -> None:
        scores.delete_updates(job, scores.last_update(job))
        job.set_blob("snapshot", b"")
        job.set_metadata("snapshot_at", 0)

    def catch_up(self) -> None:
        """Learn what an earlier run, or another worker, has recorded."""
        for seq, update in scores.updates_after(self._job, self._learned):
            self.ranker.learn(update)
            self._learned = seq

    def rewind(self) -> None:
        """After a transaction that may or may not have been stored."""
        self.ranker.abandon()
        self._learned = min(self._learned, scores.last_update(self._job))

    def record(self, update: bytes) -> None:
        if update:
            self._learned += 1
            scores.add_update(self._job, self._learned, update)

    def snapshot(self, force: bool = False) -> None:
        if self._learned - self._snapshot_at >= (1 if force else _UPDATES_PER_SNAPSHOT):
            self._job.set_blob("snapshot", self.ranker.state())
            self._job.set_metadata("snapshot_at", self._learned)
            self._snapshot_at = self._learned
            # Some stay, for workers that are a little behind.
            kept = _UPDATES_PER_SNAPSHOT if self._job.database.shared else 1
            scores.delete_updates(self._job, self._learned - kept)

    def rescore(self) -> None:
        """Score the earliest pages again, with all that the crawl has learned since."""
        job = self._job
        rows = scores.earliest_features(job, RESCORED_PAGES)
        if not rows:
            return
        ids = [row[0] for row in rows]
        entries = {entry.id: entry for entry in job.frontier.get_many(ids)}
        pages = [ScoredPage(entries[page], features, score) for page, features, score in rows]
        final = dict(zip(ids, self.ranker.rescore(pages), strict=True))
        threshold = job.metadata("threshold")
        job.pages.rescore(final, model_name(self._topic), threshold, job.database.now())
