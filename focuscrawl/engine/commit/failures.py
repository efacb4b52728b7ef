"""Committing a fetch that gave no page: it is tried again, or its URL is dead."""

from focuscrawl.config.policy import Policy
from focuscrawl.engine.outcomes import Failure, Problem
from focuscrawl.guards.guards import Guards
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.reasons import Cause, Reason
from focuscrawl.job.frontier.url_record import Purpose, State, UrlRecord
from focuscrawl.job.pages.revisits import finish_url
from focuscrawl.job.store import Job
from focuscrawl.politeness.hosts import HostPolicy

_NO_DOCUMENT = (Problem.UNREADABLE, Problem.DOUBTFUL)
# The summary shows the others by their status.
COUNTED = (*_NO_DOCUMENT, Problem.REDIRECT)


class FailureCommitter:
    def __init__(self, job: Job, policy: Policy, hosts: HostPolicy, guards: Guards) -> None:
        self._job, self._policy, self._hosts, self._guards = job, policy, hosts, guards

    def failure(self, lease: Lease, origin: Origin, entry: UrlRecord, outcome: Failure) -> None:
        problem, is_first_fetch = outcome.problem, entry.purpose is Purpose.CRAWL
        reason: str | Reason = outcome.reason
        if problem is Problem.NOT_FOUND:
            reason = Reason(outcome.reason, Cause.MISSING)
        if problem is Problem.TRANSIENT:
            self._try_later(lease, origin, entry, outcome)
        elif problem is Problem.NOT_FOUND and entry.purpose.is_revisit:
            self._guards.missing.not_found(entry, reason)
        elif is_first_fetch:
            entry.become(State.FAILED if problem is Problem.DOUBTFUL else State.DEAD, reason)
            self._guards.waste.gave_no_page(origin, entry.url, is_file=problem in _NO_DOCUMENT)
        else:
            finish_url(self._job, entry, State.FAILED, reason)

    def _try_later(self, lease: Lease, origin: Origin, entry: UrlRecord, outcome: Failure) -> None:
        now, backoff = self._job.database.now(), self._policy.backoff
        if outcome.overload:
            self._guards.refusals.note(origin, entry.id, outcome.overload)
        # One broken URL that fails again says nothing new about its host.
        if outcome.overload or not entry.attempts:
            self._hosts.failed(origin, lease.leased_at, outcome.reason, now)
        entry.attempts += 1
        if entry.attempts > self._policy.retries:
            finish_url(self._job, entry, State.FAILED, outcome.reason)
        else:
            entry.retry_at = now + backoff[min(entry.attempts, len(backoff) - 1)]
            entry.become(State.DEFERRED, outcome.reason)
