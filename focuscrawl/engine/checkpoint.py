"""Keeping the navigator's knowledge in the job: a snapshot, and the lessons since."""

from dataclasses import replace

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
    def __init__(self, job: Job, topic: TopicModel, options: FocusOptions) -> None:
        self._job, self._topic = job, topic
        self._snapshot_at: int = job.metadata("snapshot_at", 0)
        self._learned = self._snapshot_at
        options = replace(options, layers=job.blob("layers") or b"")
        self.ranker = LinkRanker(topic, options, job.blob("snapshot") or None)
        self.catch_up()

    @staticmethod
    def erase(job: Job) -> None:
        job.database.execute("DELETE FROM lessons")
        job.set_blob("snapshot", b"")
        job.set_metadata("snapshot_at", 0)

    def catch_up(self) -> None:
        """Learn what an earlier run, or another worker, has recorded."""
        for seq, update in self._job.database.query(
            "SELECT seq, lesson FROM lessons WHERE seq > ? ORDER BY seq", self._learned
        ):
            self.ranker.learn(update)
            self._learned = seq

    def rewind(self) -> None:
        """After a transaction that may or may not have been stored."""
        self.ranker.abandon()
        highest = self._job.database.query("SELECT max(seq) FROM lessons")[0][0] or 0
        self._learned = min(self._learned, highest)

    def record(self, update: bytes) -> None:
        if update:
            self._learned += 1
            self._job.database.execute("INSERT INTO lessons VALUES (?, ?)", self._learned, update)

    def snapshot(self, force: bool = False) -> None:
        if self._learned - self._snapshot_at >= (1 if force else _UPDATES_PER_SNAPSHOT):
            self._job.set_blob("snapshot", self.ranker.state())
            self._job.set_metadata("snapshot_at", self._learned)
            self._snapshot_at = self._learned
            # Some stay, for workers that are a little behind.
            kept = _UPDATES_PER_SNAPSHOT if self._job.database.shared else 1
            self._job.database.execute("DELETE FROM lessons WHERE seq <= ?", self._learned - kept)

    def rescore(self) -> None:
        """Score the earliest pages again, with all that the crawl has learned since."""
        job = self._job
        rows = job.database.query(
            "SELECT id, features, first_score FROM pages JOIN contents USING (id)"
            " WHERE seq <= ? ORDER BY seq",
            RESCORED_PAGES,
        )
        if not rows:
            return
        ids = [row[0] for row in rows]
        entries = {entry.id: entry for entry in job.frontier.get_many(ids)}
        pages = [ScoredPage(entries[page], features, score) for page, features, score in rows]
        scores = dict(zip(ids, self.ranker.rescore(pages), strict=True))
        job.pages.rescore(
            scores, model_name(self._topic), job.metadata("threshold"), job.database.now()
        )
