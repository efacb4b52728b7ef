"""Keeping the navigator's knowledge in the job: a snapshot, and the lessons since."""

from dataclasses import replace

from focuscrawl.focus.interface import FocusOptions, JudgedPage
from focuscrawl.focus.navigator import Navigator
from focuscrawl.job.store import Job
from focuscrawl.topic.model import Topic

_LESSONS_PER_SNAPSHOT = 1000
# Later pages were judged by a model that had already learned from these.
REJUDGED_PAGES = 3000


def model_name(topic: Topic) -> str:
    return f"{topic.name}@{topic.fingerprint}"


class Learning:
    def __init__(self, job: Job, topic: Topic, options: FocusOptions) -> None:
        self._job, self._topic = job, topic
        self._snapshot_at: int = job.fact("snapshot_at", 0)
        self._learned = self._snapshot_at
        options = replace(options, layers=job.blob("layers") or b"")
        self.navigator = Navigator(topic, options, job.blob("snapshot") or None)
        self.catch_up()

    @staticmethod
    def erase(job: Job) -> None:
        job.database.execute("DELETE FROM lessons")
        job.set_blob("snapshot", b"")
        job.set_fact("snapshot_at", 0)

    def catch_up(self) -> None:
        """Learn what an earlier run, or another worker, has recorded."""
        for seq, lesson in self._job.database.query(
            "SELECT seq, lesson FROM lessons WHERE seq > ? ORDER BY seq", self._learned
        ):
            self.navigator.learn(lesson)
            self._learned = seq

    def rewind(self) -> None:
        """After a transaction that may or may not have been stored."""
        self.navigator.abandon()
        highest = self._job.database.query("SELECT max(seq) FROM lessons")[0][0] or 0
        self._learned = min(self._learned, highest)

    def record(self, lesson: bytes) -> None:
        if lesson:
            self._learned += 1
            self._job.database.execute("INSERT INTO lessons VALUES (?, ?)", self._learned, lesson)

    def snapshot(self, force: bool = False) -> None:
        if self._learned - self._snapshot_at >= (1 if force else _LESSONS_PER_SNAPSHOT):
            self._job.set_blob("snapshot", self.navigator.state())
            self._job.set_fact("snapshot_at", self._learned)
            self._snapshot_at = self._learned
            # Some stay, for workers that are a little behind.
            kept = _LESSONS_PER_SNAPSHOT if self._job.database.shared else 1
            self._job.database.execute("DELETE FROM lessons WHERE seq <= ?", self._learned - kept)

    def rejudge(self) -> None:
        """Score the earliest pages again, with all that the crawl has learned since."""
        job = self._job
        rows = job.database.query(
            "SELECT id, features, first_score FROM pages JOIN contents USING (id)"
            " WHERE seq <= ? ORDER BY seq",
            REJUDGED_PAGES,
        )
        if not rows:
            return
        ids = [row[0] for row in rows]
        entries = {entry.id: entry for entry in job.frontier.get_many(ids)}
        pages = [JudgedPage(entries[page], features, score) for page, features, score in rows]
        scores = dict(zip(ids, self.navigator.rejudge(pages), strict=True))
        job.pages.rescore(
            scores, model_name(self._topic), job.fact("threshold"), job.database.now()
        )
