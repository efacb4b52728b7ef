"""Which of a job's pages a spider has been given, so that it can be told what has changed."""

from collections.abc import Iterable
from typing import NamedTuple

from focuscrawl.job.db.packing import pack_ids, unpack_ids
from focuscrawl.job.pages.corpus import Selection, condition
from focuscrawl.job.store import Job

_MOST_RECENT = 2000  # ids noted apart, so that a checkpoint need not rewrite them all


class Changes(NamedTuple):
    """Page ids, in order of fetching."""

    added: list[int]
    changed: list[int]
    removed: list[int]
    as_of: float


class DeliveryLog:
    """The pages that one spider holds, kept in the job under the spider's name.

    A worker stores them when it leaves, and at each `checkpoint`. What a killed one had given out
    since then is given again.
    """

    def __init__(self, job: Job, spider: str) -> None:
        self._job, self._stored = job, job.metadata.delivery(spider)
        self._given: set[int] = set()  # in this run, in their present version
        self._owes_changes = False
        now = job.database.committed_time()
        with job.transaction():
            if self._stored.checked is None:  # as in a job of release 1.0
                self._save(set(self._select(Selection())), now)
            self._held, _ = self._load()
        self.held_before = len(self._held)

    def checkpoint(self, pages: Iterable[int]) -> None:
        """These have passed the pipelines."""
        with self._job.transaction():
            recent = {*unpack_ids(self._stored.recent_ids), *pages}
            self._stored.recent_ids = pack_ids(sorted(recent))
            if len(recent) > _MOST_RECENT:
                self._save(*self._load())

    def deliver(self, page: int) -> bool:
        """Note that the spider is given this page. False if it held an earlier version."""
        is_new = page not in self._held and page not in self._given
        self._given.add(page)
        return is_new

    def take_back(self, url: str) -> None:
        """This page, or its change, did not reach the reader, and stays owed."""
        if entry := self._job.frontier.find(url):
            self._given.discard(entry.id)
            self._owes_changes |= entry.id in self._held

    def changes(self, is_last: bool) -> Changes:
        """What the spider has yet to be told. The last worker tells it, with the final scores."""
        now = self._job.database.committed_time()
        if not is_last:
            return Changes([], [], [], now)
        self._held, checked_at = self._load()
        held, exported = self._held | self._given, self._select(Selection())
        added = [page for page in exported if page not in held]
        altered = "changed_at > added_at AND changed_at >= ?"
        changed = self._select(Selection(), altered, checked_at)
        changed = [page for page in changed if page in held and page not in self._given]
        return Changes(added, changed, sorted(held.difference(exported)), now)

    def commit(self, changes: Changes, is_last: bool, told_changes: bool) -> None:
        """Without `told_changes`, the changed and removed pages stay owed."""
        told_changes = told_changes and not self._owes_changes
        with self._job.transaction():
            held, checked_at = self._load()
            if is_last and (told_changes or not (changes.changed or self._owes_changes)):
                checked_at = changes.as_of
            held = (held | self._given).difference(changes.removed if told_changes else ())
            self._save(held, checked_at)

    def _load(self) -> tuple[set[int], float]:
        stored = self._stored
        _, checked_at = stored.checked or (None, 0.0)
        return {*unpack_ids(stored.ids), *unpack_ids(stored.recent_ids)}, checked_at

    def _save(self, held: set[int], checked_at: float) -> None:
        self._stored.checked = (None, checked_at)  # the form that jobs have stored
        self._stored.ids, self._stored.recent_ids = pack_ids(sorted(held)), pack_ids([])

    def _select(self, among: Selection, clause: str = "1 = 1", *values: object) -> list[int]:
        where, parameters = condition(self._job, among)
        sql = f"SELECT id FROM pages WHERE {where} AND {clause} ORDER BY seq"
        return [row[0] for row in self._job.database.query(sql, *parameters, *values)]
