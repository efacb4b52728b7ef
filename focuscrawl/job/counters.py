"""Running totals, so that no summary has to count a large table."""

from collections import Counter

from focuscrawl.job.db.database import Database, Row

SELECT_COUNTERS = "SELECT name, value FROM counters"


class Counters:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending: Counter[str] = Counter()

    def add(self, name: str, amount: int = 1) -> None:
        self._pending[name] += amount

    def read(self) -> Counter[str]:
        totals = as_totals(self._database.query(SELECT_COUNTERS))
        totals.update(self._pending)
        return totals

    def flush(self) -> None:
        self._database.execute_many(
            "INSERT INTO counters VALUES (?, ?)"
            " ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value",
            [change for change in self._pending.items() if change[1]],
        )
        self.forget()

    def forget(self) -> None:
        self._pending.clear()


def as_totals(rows: list[Row]) -> Counter[str]:
    return Counter({row[0]: row[1] for row in rows})


def with_prefix(totals: Counter[str], prefix: str) -> dict[str, int]:
    """The totals of one family, such as "status:", largest first."""
    return {
        name.removeprefix(prefix): value
        for name, value in totals.most_common()
        if value and name.startswith(prefix)
    }
