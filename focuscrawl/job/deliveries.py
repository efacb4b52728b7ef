"""Which of a job's pages a spider has been given, so that it can be told what has changed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from focuscrawl.job.corpus import Selection, condition
from focuscrawl.job.packing import pack_ids, unpack_ids
from focuscrawl.job.store import Job


class Changes(NamedTuple):
    """Page ids, in order of fetching."""

    added: list[int]
    changed: list[int]
    removed: list[int]


class DeliveryLog:
    """The pages that one spider holds, kept in the job under the spider's name.

    Pages are mostly given out as they arrive, so only the state at a run's start and end is
    stored: any relevant page fetched after that counts as given. With `on_arrival` false, none
    does, and a run that is killed leaves its pages to the next.
    """

    def __init__(self, job: Job, spider: str, on_arrival: bool) -> None:
        self._job, self._name = job, f"delivered:{spider}"
        self._arrived: set[int] = set()
        self._up_to_date: set[int] = set()
        with job.transaction():
            self._first_seq = self._last_seq()
            seq, self._checked_at = job.metadata(self._name, (0, job.database.now()))
            self._held = set(unpack_ids(job.blob(f"{self._name}:ids") or b""))
            if seq is not None:
                self._held.update(self._select("seq > ?", seq, among=Selection()))
            self._save(self._first_seq if on_arrival else None)

    def note_arrivals(self, pages: Iterable[int]) -> None:
        """This worker has stored these, relevant or not."""
        self._arrived.update(pages)

    def deliver(self, page: int) -> bool:
        """Note that the spider is given this page. False if it held an earlier version."""
        is_new = page not in self._held
        self._held.add(page)
        self._up_to_date.add(page)
        return is_new

    def changes(self, own_only: bool) -> Changes:
        """What the spider has yet to be told. `own_only` leaves the rest to another worker."""
        job = self._job
        if job.database.shared:
            # Other workers' spiders have been given what they fetched and found relevant.
            clause = "seq > ? AND first_score >= ?"
            found = self._select(
                clause, self._first_seq, job.metadata("threshold"), among=Selection(0)
            )
            self._held.update(page for page in found if page not in self._arrived)
        exported = list(self._select("1 = 1", among=Selection()))
        refetched = "fetched_at > added_at AND fetched_at > ?"
        changed = self._select(refetched, self._checked_at, among=Selection())
        changes = Changes(
            added=[page for page in exported if page not in self._held],
            changed=[p for p in changed if p in self._held and p not in self._up_to_date],
            removed=sorted(self._held.difference(exported)),
        )
        if own_only:
            return Changes(*([page for page in ids if page in self._arrived] for ids in changes))
        return changes

    def commit(self, delivered: Changes, complete: bool) -> None:
        """Unless `complete`, changed and removed pages were not given out, and stay owed."""
        self._held.update(delivered.added)
        with self._job.transaction():
            if complete:
                self._held.difference_update(delivered.removed)
                self._checked_at = self._job.database.now()
            self._save(self._last_seq())

    def _save(self, seq: int | None) -> None:
        self._job.set_metadata(self._name, (seq, self._checked_at))
        self._job.set_blob(f"{self._name}:ids", pack_ids(sorted(self._held)))

    def _last_seq(self) -> int:
        return self._job.database.query("SELECT max(seq) FROM pages")[0][0] or 0

    def _select(self, clause: str, *values: object, among: Selection) -> Iterator[int]:
        where, parameters = condition(self._job, among)
        sql = f"SELECT id FROM pages WHERE {where} AND {clause} ORDER BY seq"
        return (row[0] for row in self._job.database.query(sql, *parameters, *values))
