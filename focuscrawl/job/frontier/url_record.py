"""A known URL, and the states that it passes through."""

from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b
from typing import Any

from focuscrawl.focus import Candidate
from focuscrawl.urls import key_of

# Above any strategy's priorities, so that a refresh can lease these alone.
REVISIT_PRIORITY = 1e18
# The anchors of URLs that no link led to. A link's own never ends in a space.
PROBE, SITEMAP = "probe ", "sitemap"
# A revisit's first request, and the one that follows once its site has proved to be sound.
DUE, CONFIRMING = 1, 2


class State(StrEnum):
    WAITING = "waiting"
    PRUNED = "pruned"
    LEASED = "leased"
    DEFERRED = "deferred"  # it failed, and waits for its next try
    FETCHED = "fetched"
    LISTING = "listing"  # a sitemap or feed that has been read
    REDIRECTED = "redirected"
    DEAD = "dead"  # a 404, an unreadable body: asking again would not help
    FAILED = "failed"  # out of tries; the next run tries again
    DISALLOWED = "disallowed"
    OUT_OF_SCOPE = "out_of_scope"
    TRAP = "trap"
    SKIPPED = "skipped"  # its like have proved to be files, or known pages under another URL
    BLOCKED = "blocked"  # it met a wall; the next run tries again
    POSTPONED = "postponed"  # its like have been wasted fetches; it waits until nothing else does
    PROBE = "probe"  # a probe or canary that has been answered


OPEN_STATES = (State.WAITING, State.PRUNED)


@dataclass(slots=True)
class UrlRecord(Candidate):
    origin: int = 0
    state: State = State.WAITING
    reason: str = ""  # why it is in that state
    parent: int | None = None  # the page that the shortest known path comes through
    anchor: str = ""
    target: int | None = None  # where it redirects
    hops: int = 0  # redirects followed to get here
    attempts: int = 0
    retry_at: float | None = None
    revisit: int = 0  # DUE or CONFIRMING while it is queued for a refresh
    stored: tuple[Any, ...] = ()  # its row as last read or written

    @property
    def is_probe(self) -> bool:
        return self.anchor == PROBE

    def become(self, state: State, reason: str = "") -> None:
        self.state, self.reason = state, reason
        self.waiting = state in OPEN_STATES and not self.revisit
        self.pruned = state is State.PRUNED


def digest(text: str) -> int:
    """64 stable bits, signed as databases want them."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def key_number(url: str) -> int:
    return digest(key_of(url))
