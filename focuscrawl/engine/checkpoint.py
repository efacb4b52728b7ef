"""Keeping what the ranker has learned in the job."""

from dataclasses import replace

from focuscrawl.job import models, scores
from focuscrawl.job.store import Job
from focuscrawl.ranking.interface import FocusOptions
from focuscrawl.ranking.ranker import LinkRanker
from focuscrawl.topic.model import TopicModel

_UPDATES_PER_SNAPSHOT = 1000
_RELOAD = b"reload"  # an update that tells the other workers to read the snapshot


class ModelCheckpoint:
    """Restores `ranker` from a snapshot and the updates since. Write inside a transaction."""

    def __init__(self, job: Job, topic: TopicModel, options: FocusOptions) -> None:
        self._job, self._topic = job, topic
        self._snapshot_at = self._learned = 0
        self.ranker = LinkRanker(topic, replace(options, layers=job.blob("layers") or b""))
        self._reload()
        self.catch_up()

    @staticmethod
    def erase(job: Job) -> None:
        scores.delete_updates(job, scores.last_update(job))
        job.set_blob("snapshot", b"")
        job.set_metadata("snapshot_at", 0)
        job.set_metadata("labelled_at", 0)

    def catch_up(self) -> None:
        """Learn what an earlier run, or another worker, has recorded."""
        for seq, update in scores.updates_after(self._job, self._learned):
            if seq > self._learned and (update == _RELOAD or seq > self._learned + 1):
                self._reload()
            if seq > self._learned:
                self.ranker.learn(update)
                self._learned = seq

    def rewind(self) -> None:
        """After a transaction that may or may not have been stored."""
        self.ranker.abandon()
        self._reload()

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

    def publish(self, labelled_at: int) -> None:
        """Labels have changed the ranker, at so many pages fetched. Every worker takes it up."""
        self._job.set_metadata("labelled_at", labelled_at)
        self.record(_RELOAD)
        self.snapshot(force=True)
        self._read_model()

    def _reload(self) -> None:
        job, state = self._job, None
        # Outside a transaction, another process may write a snapshot between two reads.
        while state is None or self._snapshot_at != job.metadata("snapshot_at", 0):
            self._snapshot_at = job.metadata("snapshot_at", 0)
            state = job.blob("snapshot") or b""
        if state:
            self.ranker.restore(state)
            self._learned = self._snapshot_at
        else:
            self._learned = min(self._learned, scores.last_update(job))
        self._read_model()

    def _read_model(self) -> None:
        self.model_name = models.model_name(self._topic.name, models.current_fingerprint(self._job))
        self.labelled_at: int = self._job.metadata("labelled_at", 0)
