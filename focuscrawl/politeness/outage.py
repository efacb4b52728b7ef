"""Telling a network that has gone away from hosts that have."""

from collections import OrderedDict

from focuscrawl.job.origins import Origin

_HOSTS_FOR_AN_OUTAGE = 3
_REMEMBERED_ORIGINS = 1000


class NetworkWatch:
    """If hosts that answered in this run fall silent together, the fault is probably ours."""

    def __init__(self) -> None:
        self._answered: OrderedDict[int, None] = OrderedDict()
        self._silent: dict[int, str] = {}
        self._probes = 0
        self.ever_answered = False
        self.silent_since = 0.0
        self.outage: tuple[float, str] | None = None  # since when, and the cause

    def heard_from(self, origin: Origin) -> None:
        if self.outage:
            # They may be gone for good, and must not raise the alarm again.
            for silent in self._silent:
                self._answered.pop(silent, None)
        self._answered[origin.id] = None
        self._answered.move_to_end(origin.id)
        if len(self._answered) > _REMEMBERED_ORIGINS:
            self._answered.popitem(last=False)
        self._silent.clear()
        self.ever_answered, self.silent_since, self.outage = True, 0.0, None

    def missed(self, origin: Origin, cause: str, now: float, ours: bool) -> bool:
        """Note a request that got nothing back. True if that begins an outage."""
        self.silent_since = self.silent_since or now
        if origin.id in self._answered:
            self._silent[origin.id] = origin.host
        if self.outage or not (ours or len(set(self._silent.values())) >= _HOSTS_FOR_AN_OUTAGE):
            return False
        self.outage = (now, cause)
        return True

    def next_witness(self) -> int | None:
        """An origin that answered before, to ask again; every other time, None for any URL."""
        self._probes += 1
        if self._probes % 2 == 0 or not self._answered:
            return None
        unasked = (known for known in reversed(self._answered) if known not in self._silent)
        return next(unasked, list(self._answered)[self._probes // 2 % len(self._answered)])
