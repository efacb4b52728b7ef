"""Which of a job's pages a spider has been given, so that it can be told what has changed."""

from collections.abc import Iterable
from typing import NamedTuple

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.packing import pack_ids, unpack_ids
from focuscrawl.job.store import Job


class Changes(NamedTuple):
    """Page ids, in order of fetching."""

    added: list[int]
    changed: list[int]
    removed: list[int]
    as_of: float


class DeliveryLog:
    """The pages that one spider holds, kept in the job under the spider's name.

    A worker stores them when it leaves. A killed one cannot, so the log also has the time since
    which pages have been given out `on_arrival`: those that arrived relevant count as given.
    """

    def __init__(self, job: Job, spider: str, on_arrival: bool) -> None:
        self._job, self._name = job, f"delivered:{spider}"
        self._arrived: set[int] = set()
        self._given: set[int] = set()  # in this run, in their present version
        self._owes_changes = False
        now = job.database.committed_time()
        with job.transaction():
            if job.metadata(self._name) is None:  # as in a job of release 1.0
                self._save(set(self._select(Selection())), None, now)
            self._held, since, checked_at = self._load()
            if on_arrival and since is None:
                job.set_metadata(self._name, (now, checked_at))
        self.held_before = len(self._held)

    def note_arrivals(self, pages: Iterable[int]) -> None:
        """This worker has stored these, relevant or not."""
        self._arrived.update(pages)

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
        self._held, _, checked_at = self._load()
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
            held, since, checked_at = self._load()
            if is_last and (told_changes or not (changes.changed or self._owes_changes)):
                checked_at = changes.as_of
            held = (held | self._given).difference(changes.removed if told_changes else ())
            self._save(held, None if is_last else since, checked_at)

    def _load(self) -> tuple[set[int], float | None, float]:
        job = self._job
        since, checked_at = job.metadata(self._name)
        held = set(unpack_ids(job.blob(f"{self._name}:ids") or b""))
        if since is not None:
            clause = "added_at >= ? AND first_score >= ?"
            found = self._select(Selection(0), clause, since, job.metadata("threshold"))
            held.update(page for page in found if page not in self._arrived)
        return held, since, checked_at

    def _save(self, held: set[int], since: float | None, checked_at: float) -> None:
        self._job.set_metadata(self._name, (since, checked_at))
        self._job.set_blob(f"{self._name}:ids", pack_ids(sorted(held)))

    def _select(self, among: Selection, clause: str = "1 = 1", *values: object) -> list[int]:
        where, parameters = condition(self._job, among)
        sql = f"SELECT id FROM pages WHERE {where} AND {clause} ORDER BY seq"
        return [row[0] for row in self._job.database.query(sql, *parameters, *values)]
