"""How pages or links with a given feature have turned out, in a table of fixed size."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from focuscrawl.topic.features import Floats, Ids

# Features are measured against the usual outcome, but never against more than this: where nearly
# everything is on the topic, what is common must still count in its favour.
_HIGHEST_USUAL = 0.4
_FIRST_GUESS = 0.3
_FORGOTTEN = 0.3  # a faded weight below this is dropped


class OutcomeCounts:
    """Outcomes run from 0 to 1. The id 0 stands for nothing, and is never counted."""

    def __init__(self, size: int) -> None:
        self._table = np.zeros(size, np.complex64)  # a weight and a sum side by side: one look-up
        self.weight = 0.0
        self._sum = 0.0

    @property
    def mean(self) -> float:
        return (self._sum + 2 * _FIRST_GUESS) / (self.weight + 2)

    @property
    def usual(self) -> float:
        return min(self.mean, _HIGHEST_USUAL)

    def add(self, ids: Ids, outcome: float, weight: float = 1.0) -> None:
        self.weight += weight
        self._sum += weight * outcome
        self._table[ids] += complex(weight, weight * outcome)
        self._table[0] = 0

    def amend(self, ids: Ids, change: float) -> None:
        """Move an outcome that was added earlier."""
        self._sum += change
        self._table[ids] += complex(0, change)
        self._table[0] = 0

    def copy(self) -> "OutcomeCounts":
        return deepcopy(self)

    def fade(self) -> None:
        """Halve the past, so that the table never fills up with what no longer matters."""
        self._table *= 0.5
        self._table[self._table.real < _FORGOTTEN] = 0
        self.weight /= 2
        self._sum /= 2

    def lift(self, ids: Ids, smoothing: float | Floats, without: Floats | None = None) -> Floats:
        """How far each id's outcomes lie above the usual, as if `smoothing` more had been usual.

        `without` leaves out one earlier outcome of each, so that a page is no evidence for itself.
        """
        found = self._table.take(ids)
        if without is not None:
            found = np.where(found.real >= 1, found - (1 + 1j * without), 0)
        lifts: Floats = (found.imag - self.usual * found.real) / (found.real + smoothing)
        return lifts

    def weights(self, ids: Ids) -> Floats:
        return self._table.take(ids).real

    def arrays(self, name: str) -> dict[str, Any]:
        ids = np.flatnonzero(self._table.real).astype(np.uint32)
        totals = [self.weight, self._sum]
        return {f"{name}_ids": ids, f"{name}_table": self._table[ids], f"{name}_totals": totals}

    def restore(self, name: str, arrays: Mapping[str, Any]) -> None:
        self._table[:] = 0
        self._table[arrays[f"{name}_ids"]] = arrays[f"{name}_table"]
        self.weight, self._sum = arrays[f"{name}_totals"].tolist()
